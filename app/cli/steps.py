"""Steps that several commands take, each with what it tells the user."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app import importing
from app.access import OPERATOR
from app.cli.terminal import SYNTHETIC, progress_bar, say
from app.errors import NoHomeError, UnavailableError
from app.serving.service import Service
from app.settings import Settings
from app.store import sources
from app.store.database import Database
from ml.errors import ArtifactError

if TYPE_CHECKING:
    from app.training import Outcome


def open_home(settings: Settings) -> Service:
    """Open a home, creating it if need be."""
    return Service(settings, Database.open(settings))


def open_used_home(home: Path | None, **flags: Any) -> Service:
    """Open a home that holds data. A mistyped --home creates nothing."""
    settings = Settings.load(home=home, **flags)
    with suppress(NoHomeError):
        service = Service(settings, Database.open(settings, create=False))
        if not is_empty(service):
            return service
    advice = f"To fill it:\n  {settings.command('import', importing.DEFAULT_SOURCE)}"
    if (sample_home := settings.for_sample().home).is_dir():
        advice = f"For the sample, add --home {shlex.quote(str(sample_home))}"
    raise NoHomeError(f"The home {settings.home} holds no data. {advice}")


def open_trained_home(home: Path | None, **flags: Any) -> Service:
    service = open_used_home(home, **flags)
    if not load_active_model(service):
        raise UnavailableError(
            f"There is no model yet. Run:\n  {service.settings.command('train')}"
        )
    if service.state(OPERATOR).model.report["dataset"]["synthetic"]:
        say(SYNTHETIC)
    return service


def is_empty(service: Service) -> bool:
    with service.database.reading() as connection:
        return not sources.every(connection)


def load_active_model(service: Service) -> bool:
    try:
        return service.follow()
    except ArtifactError as error:
        command = service.settings.command
        raise ArtifactError(
            f"{error} To find another model:\n  {command('models', 'list')}\n"
            f"To train a new one:\n  {command('train')}"
        ) from error


def train(service: Service, **given: Any) -> "Outcome":
    from app.training import train_home

    with progress_bar() as progress:
        model, objection = outcome = train_home(service, progress, **given)
    if objection:
        anyway = service.settings.command("models", "activate", model.version)
        say(f"Model {model.version} is kept but not activated: {objection}. To use it:\n  {anyway}")
    else:
        say(f"Model {model.version} is active.")
    provide_published_model(service)
    return outcome


def provide_published_model(service: Service) -> None:
    if service.lacks_published_model():
        from app.training import train_on_published_data

        with progress_bar() as progress:
            train_on_published_data(service, progress)
