"""Open a home for a command, or get it ready to serve. Each refusal names the remedy."""

import shlex
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from app.access import OPERATOR, api_key
from app.errors import ConflictError, NoHomeError, UnavailableError
from app.service import borrowing, importing, training
from app.service.service import Service
from app.service.training import Say
from app.settings import Settings
from app.store.sources import NONE
from ml.errors import ArtifactError, DownloadError, TooFewRatingsError
from ml.progress import Progress


def open_used(home: Path | None, model: str | None = None) -> Service:
    """Open a home that holds data. A mistyped --home creates nothing."""
    settings = Settings.load(home=home, model=model)
    with suppress(NoHomeError):
        if not (service := Service(settings, create=False)).is_empty():
            return service
    advice = f"To fill it:\n  {settings.command('import', importing.DEFAULT_SOURCE)}"
    if (sample_home := settings.for_sample().home).is_dir():
        advice = f"For the sample, add --home {shlex.quote(str(sample_home))}"
    raise NoHomeError(f"The home {settings.home} holds no data. {advice}")


def open_trained(home: Path | None, model: str | None, say: Say) -> Service:
    service = open_used(home, model)
    if not _load_active_model(service):
        train = service.settings.command("train")
        raise UnavailableError(f"There is no model yet. Run:\n  {train}")
    if service.state(OPERATOR).model.report["dataset"]["synthetic"]:
        say(importing.SYNTHETIC)
    return service


def open_to_train(
    home: Path | None, data: str | None, cluster: str | None, progress: Progress, say: Say
) -> Service:
    """Import `data` first. MATINEE_DATA, unlike that, is for an empty database only."""
    settings = Settings.load(home=home, data=data)
    service = Service(settings) if settings.data else open_used(home)
    service.settings.cluster = cluster or settings.cluster
    if settings.data and (data or service.is_empty()):
        say(importing.import_source(settings, service.database, settings.data, progress))
    return service


def open_to_serve(settings: Settings, or_sample: bool, progress: Progress, say: Say) -> Service:
    """Import and train, as far as the home needs it. `or_sample` is for when a download fails."""
    try:
        return _prepare(settings, progress, say)
    except DownloadError as error:
        # With a database configured, ratings must not end up in a file beside it.
        if not or_sample or settings.database_url or settings.borrow not in (None, NONE):
            raise
        say(f"{error}\nStarting on the sample instead.\n")
        return _prepare(settings.for_sample(), progress, say)


def find_key(home: Path | None, say: Say) -> str:
    """The API key, which is generated only for a home that exists."""
    settings = Settings.load(home=home)
    if not (settings.api_key or settings.uses_postgresql):
        try:
            open_used(home)
        except NoHomeError:
            if (sample := settings.for_sample()).sqlite_file.exists():
                say(f"This home holds no data. This is the key of the sample, in {sample.home}.")
                return api_key(sample)
            if not settings.key_file.exists():  # A first start writes it before its import.
                raise
    return api_key(settings)


def _prepare(settings: Settings, progress: Progress, say: Say) -> Service:
    api_key(settings)
    settings.models_folder.mkdir(parents=True, exist_ok=True)
    # Replicas share the models folder, so those that start together do this work once.
    with FileLock(settings.models_folder / ".start.lock"):
        service, source = Service(settings), settings.data
        if service.is_empty():
            # A home that borrows is a site's, and waits for data of its own.
            is_site = settings.borrow not in (None, NONE)
            source = source or (NONE if is_site else importing.DEFAULT_SOURCE)
            say(importing.import_source(settings, service.database, source, progress))
        elif source and not importing.holds(settings, service.database, source):
            advice = importing.another_home(settings, source)
            raise ConflictError(
                f"The home {settings.home} holds other data than {source}. {advice}"
            )
        if settings.borrow == NONE:
            borrowing.end(service)
        elif settings.borrow and not borrowing.borrows(service, settings.borrow):
            say(borrowing.start(service, settings.borrow, progress))
        _provide_model(service, progress, say)
        training.provide_published_model(service, progress)
    return service


def _provide_model(service: Service, progress: Progress, say: Say) -> None:
    """Train if there is no model, or if it did not borrow what the settings name."""
    _load_active_model(service)
    settings, model = service.settings, service.model_for(has_key=True)
    if model and (
        not settings.borrow
        or model.settings.get(training.BORROWED) == borrowing.fingerprint(service)
    ):
        return
    if settings.retrain == "auto" and service.registry.runs.latest().failures > 1:
        say("Training has failed more than once, so it is left to a process of its own.")
        return
    try:
        training.train_home(service, progress, say)
    except TooFewRatingsError as error:
        serving = f"model {model.version} as before" if model else "no model"
        later = "it trains by itself."
        if settings.retrain == "off":
            later = f"run:\n  {settings.command('train')}"
        say(f"{error}\nServing with {serving}. When there is more to learn from, {later}")
    _load_active_model(service)


def _load_active_model(service: Service) -> bool:
    try:
        return service.follow()
    except ArtifactError as error:
        command = service.settings.command
        raise ArtifactError(
            f"{error} To find another model:\n  {command('models', 'list')}\n"
            f"To train a new one:\n  {command('train')}"
        ) from error
