"""Train on all that a home stores, and decide whether the result should answer.

The libraries for training take seconds to load, so each function imports what it needs.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import ml
from app.service import borrowing, schedule
from app.service.service import Service
from app.store import deletions
from app.store.registry import ACTIVE, PUBLISHED
from ml.data.dataset import Dataset
from ml.data.records import MovieId
from ml.errors import ArtifactError, DataError, MatineeError, TooFewRatingsError
from ml.progress import Progress
from ml.recommender.model import Model

if TYPE_CHECKING:
    from ml.training.corpus import Corpus

Say = Callable[[str], None]  # Tells the operator something.
# Among a model's settings: the fingerprint of the data that it borrowed, and who had been deleted.
BORROWED, DELETIONS = "borrowed", "deletions"
_DEFAULTS = {"like_above": 3, "seed": 0}


def train_home(
    service: Service,
    progress: Progress,
    say: Say,
    *,
    unasked: bool = False,
    full: bool = False,
    **given: Any,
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
            model, held_back_because = _candidate(service, noted, full, given)
            noted("Saving the model", 0.95)
            registry.add(model)
            if unasked and not was_requested and registry.is_rolled_back():
                held_back_because = "the active model is a rollback"
            if not held_back_because:
                version = model.version
                del model  # So that it is not in memory twice, once it is loaded.
                model = service.activate(version)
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
    if registry.version(PUBLISHED) != model.version:
        provide_published_model(service, progress)
    return model, not held_back_because


def _candidate(
    service: Service, progress: Progress, full: bool, given: dict[str, Any]
) -> tuple[Model, str | None]:
    """Return a new model, and why it should not replace the active one."""
    from ml.training.refit import can_refit, full_training, refit

    active, borrowed = _active_model(service), borrowing.for_training(service)
    settings = _settings(service, **given)
    if borrowed:
        settings[BORROWED] = borrowed.fingerprint
    # A refit would carry a trace of a deleted user on.
    settings[DELETIONS] = service.database.read(deletions.mark_of_users)
    since = full_training(active)["read_at"] if active else math.inf
    with _corpus(service, settings["like_above"], progress, arrived_after=since) as corpus:
        if borrowed and not corpus.facts["movies"]:
            raise TooFewRatingsError(
                f"This home has no movies yet, so nothing links to {borrowed.name}. "
                "Add them with POST /movies or `matinee import --movies FILE`."
            )
        if not full and active and active.settings == settings and can_refit(active, corpus):
            progress(f"Refitting model {active.version} on all ratings", 0.2)
            model, objection = refit(active, corpus, borrowed), None
        else:
            # What to borrow is the owner's choice, and other likes give other figures.
            alike = (BORROWED, "like_above")
            is_rival = active and all(active.settings.get(k) == settings.get(k) for k in alike)
            rival = active.version if active and is_rival else None
            del active  # It is loaded again for the comparison, and takes no memory till then.
            model, objection = _from_scratch(service, corpus, settings, borrowed, rival, progress)
    return replace(model, settings=settings), objection


def _from_scratch(
    service: Service,
    corpus: "Corpus",
    settings: dict[str, Any],
    borrowed: Dataset | None,
    rival: str | None,
    progress: Progress,
) -> tuple[Model, str | None]:
    from ml.evaluation.comparison import Trial, objection
    from ml.training.pipeline import train_on

    held_back_because = None

    def compare(trial: Trial) -> None:
        nonlocal held_back_because
        if rival:
            progress("Comparing with the active model", 0.72)
            held_back_because = objection(trial, service.load(rival))

    return train_on(corpus, settings["seed"], borrowed, progress, compare), held_back_because


@contextmanager
def _corpus(
    service: Service, like_above: float, progress: Progress, **options: Any
) -> Iterator["Corpus"]:
    from app.store import corpus
    from ml.training.enough import check_like_above

    check_like_above(like_above)
    progress("Reading the stored ratings", 0)
    with service.database.snapshot() as connection:
        stored = corpus.read(connection, like_above, service.registry.folder, **options)
    with stored.on(service.settings.cluster) as placed:
        yield placed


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
            settings = _settings(service)
            with _corpus(service, settings["like_above"], progress, published_only=True) as corpus:
                model, _ = _from_scratch(service, corpus, settings, None, None, progress)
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
    return {name: settings.get(name, default) for name, default in _DEFAULTS.items()}


def _active_model(service: Service) -> Model | None:
    version = service.registry.version(ACTIVE)
    try:
        return service.load(version) if version else None
    except ArtifactError:
        return None
