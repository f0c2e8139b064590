"""Steps that several commands take, each with what it tells the user."""

from pathlib import Path
from typing import Any

from app import importing
from app.cli.terminal import progress_bar, say
from app.errors import UnavailableError
from app.serving.service import Service
from app.settings import Settings
from app.store import sources
from app.store.database import Database
from ml.errors import ArtifactError, DownloadError
from ml.model import Model
from ml.sources.editions import EDITIONS, LICENCE, SAMPLE

SYNTHETIC = "The sample is SYNTHETIC: real films, generated viewers. Its figures prove nothing."


def open_home(settings: Settings) -> Service:
    """Open a home, creating it if need be."""
    return Service(settings, Database.open(settings))


def open_used_home(home: Path | None, **flags: Any) -> Service:
    """Open a home that holds data. A mistyped --home creates nothing."""
    settings = Settings.load(home=home, **flags)
    if settings.database_url or settings.sqlite_file.exists():
        service = open_home(settings)
        if not is_empty(service):
            return service
    advice = f"To fill it:\n  {settings.command('import', importing.DEFAULT_SOURCE)}"
    if (sample_home := settings.for_sample().home).is_dir():
        advice = f"For the sample, add --home {sample_home}"
    raise UnavailableError(f"The home {settings.home} holds no data. {advice}")


def open_trained_home(home: Path | None, **flags: Any) -> Service:
    service = open_used_home(home, **flags)
    if not load_active_model(service):
        raise UnavailableError(
            f"There is no model yet. Run:\n  {service.settings.command('train')}"
        )
    if service.state().model.report["dataset"]["synthetic"]:
        say(SYNTHETIC)
    return service


def is_empty(service: Service) -> bool:
    with service.database.reading() as connection:
        return not sources.every(connection)


def load_active_model(service: Service) -> bool:
    try:
        return service.follow_active_model()
    except ArtifactError as error:
        command = service.settings.command
        raise ArtifactError(
            f"{error} To find another model:\n  {command('models', 'list')}\n"
            f"To train a new one:\n  {command('train')}"
        ) from error


def import_source(service: Service, source: str, **options: Any) -> str:
    """Return the summary."""
    try:
        with progress_bar() as progress:
            dataset = importing.import_source(
                service.settings, service.database, source, progress, **options
            )
    except DownloadError as error:
        raise DownloadError(
            f"{error}\n{_ways_round_a_download(service.settings, source)}"
        ) from error
    if dataset is None:
        return (
            "The home starts empty." if source == sources.NONE else f"{source} is already imported."
        )
    notices = [LICENCE] * (dataset.name in EDITIONS) + [SYNTHETIC] * dataset.synthetic
    return "\n  ".join([f"Imported {dataset.name}: {dataset.sizes}.", *dataset.notes, *notices])


def train(service: Service, **given: Any) -> Model:
    from app.training import train_home

    with progress_bar() as progress:
        model, objection = train_home(service.database, service.registry, progress, **given)
    if objection:
        anyway = service.settings.command("models", "activate", model.version)
        say(f"Model {model.version} is kept but not activated: {objection}. To use it:\n  {anyway}")
    else:
        say(f"Model {model.version} is active.")
    return model


def _ways_round_a_download(settings: Settings, edition: str) -> str:
    if settings.in_container:
        run = "docker run -p 8000:8000 -v matinee:/data"
        local = f'{run} -v "$PWD/{edition}:/source:ro" matinee serve --data /source'
        sample = f"{run} matinee serve --data {SAMPLE}"
        place = f"./{edition}"
    else:
        local = settings.command("serve", "--data", edition)
        sample = settings.command("serve", "--data", SAMPLE, home=settings.for_sample().home)
        place = str(settings.home / edition)
    return (
        f"For real data, get {edition}.zip from https://grouplens.org/datasets/movielens/, "
        f"unpack it as {place}, and run:\n  {local}\nFor the synthetic sample:\n  {sample}"
    )
