"""Train on all that a home stores, and decide whether the result should answer.

The libraries for training take seconds to load, so each function imports what it needs.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import ml
from app.service import borrowing, schedule
from app.service.service import Service
from app.store.registry import ACTIVE, PUBLISHED
from ml.data.records import MovieId
from ml.errors import ArtifactError, DataError, MatineeError, TooFewRatingsError
from ml.progress import Progress
from ml.recommender.model import Model

Say = Callable[[str], None]  # Tells the operator something.
BORROWED = "borrowed"  # Among a model's settings: the fingerprint of the data that it borrowed.


def train_home(
    service: Service, progress: Progress, say: Say, *, unasked: bool = False, **given: Any
) -> tuple[Model, bool]:
    """Return the new model, and whether it is active. Settings left as None stay as they are."""
    registry, runs = service.registry, service.registry.runs

    def noted(stage: str, done: float) -> None:
        progress(stage, done)
        runs.note(detail=stage, done=done)

    if registry.is_training():
        progress("Waiting for the training that is under way", 0)
    with registry.one_trainer():
        was_requested = runs.begin()
        try:
            ended = partial(runs.note, failures=0, learned=schedule.take_stock(service))
            model, held_back_because = _candidate(service, noted, given)
            noted("Saving the model", 0.95)
            registry.add(model)
            if unasked and not was_requested and registry.is_rolled_back():
                held_back_because = "the active model is a rollback"
            if not held_back_because:
                service.activate(model.version)
            registry.prune()
        except TooFewRatingsError as error:
            ended(outcome="too_little_data", detail=str(error))
            raise
        except Exception as error:
            with suppress(DataError):  # The disk may be full.
                runs.note(outcome="failed", detail=_as_cause(error))
            raise
        if held_back_because:
            anyway = service.settings.command("models", "activate", model.version)
            outcome = f"Model {model.version} is kept but not activated: {held_back_because}."
            ended(outcome="held_back", detail=outcome)
            say(f"{outcome} To use it:\n  {anyway}")
        else:
            ended(outcome="activated", detail=None)
            say(f"Model {model.version} is active.")
    provide_published_model(service, progress)
    return model, not held_back_because


def _candidate(
    service: Service, progress: Progress, given: dict[str, Any]
) -> tuple[Model, str | None]:
    """Return a new model, and why it should not replace the active one."""
    from app.store import datasets
    from ml.evaluation.comparison import Trial, objection

    settings, active, held_back_because = _settings(service, **given), _active_model(service), None
    progress("Reading the stored ratings", 0)
    with service.database.snapshot() as connection:
        dataset = datasets.load(connection)
        read_at = active.report["dataset"].get("read_at", 0) if active else dataset.read_at
        arrived = datasets.stored_since(connection, read_at)
    borrowed = borrowing.for_training(service)
    if borrowed and not dataset.movies:
        raise TooFewRatingsError(
            f"This home has no movies yet, so nothing links to {borrowed.name}. "
            "Add them with POST /movies or `matinee import --movies FILE`."
        )
    loan = {BORROWED: borrowed.fingerprint} if borrowed else {}
    # What to borrow is the owner's choice, which no figure overrules.
    is_rival = active and active.settings.get(BORROWED) == loan.get(BORROWED)

    def compare(trial: Trial) -> None:
        nonlocal held_back_because
        # With another meaning of a like, the figures do not compare.
        if active and is_rival and active.settings["like_above"] == trial.test.like_above:
            progress("Comparing with the active model", 0.72)
            held_back_because = objection(trial, active, arrived)

    model = ml.train(dataset, borrow=borrowed, progress=progress, on_trial=compare, **settings)
    return replace(model, settings=model.settings | loan), held_back_because


def _as_cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The training ran out of memory."
    return str(error) if isinstance(error, MatineeError | OSError) else f"A fault: {error!r}"


def provide_published_model(service: Service, progress: Progress) -> None:
    """Make the model that answers callers with no key, if the home needs one and has none."""
    if not service.lacks_published_model():
        return

    with service.registry.one_trainer():
        if service.lacks_published_model():  # Another trainer may have made it meanwhile.
            progress("Training on the published data alone, for callers with no key", 0)
            dataset = service.dataset(published_only=True)
            model = ml.train(dataset, progress=progress, **_settings(service))
            service.registry.add(model)
            service.registry.point(PUBLISHED, model.version)


def single_movie(service: Service, movie_id: MovieId, progress: Progress, **given: Any) -> Any:
    """Return the report of the textbook's experiment."""
    settings = _settings(service, **given)
    return ml.single_movie(service.dataset(), movie_id, progress=progress, **settings)


def _settings(service: Service, **given: Any) -> dict[str, Any]:
    """The active model's settings, but for those that are given and not None."""
    settings = {name: value for name, value in given.items() if value is not None}
    # Training anew is the remedy for a damaged model, so it must not be in the way.
    with suppress(ArtifactError):
        if version := service.registry.version(ACTIVE):
            settings = service.registry.describe(version)["settings"] | settings
    settings.pop(BORROWED, None)
    return settings


def _active_model(service: Service) -> Model | None:
    version = service.registry.version(ACTIVE)
    try:
        return service.load(version) if version else None
    except ArtifactError:
        return None
