"""Train on all that a home stores, and decide whether the result should answer."""

from typing import Any, NamedTuple

from app.serving.registry import ACTIVE, PUBLISHED, Registry
from app.serving.service import Service
from app.store import datasets
from ml.errors import ArtifactError
from ml.evaluation.comparison import Trial, objection
from ml.progress import Progress
from ml.recommender.model import Model
from ml.training.pipeline import train


class Outcome(NamedTuple):
    model: Model
    held_back_because: str | None


def train_home(service: Service, progress: Progress, **given: Any) -> Outcome:
    """Settings that are None are the active model's."""
    registry, held_back_because = service.registry, None
    with registry.one_trainer():
        settings = active_settings(registry) | {k: v for k, v in given.items() if v is not None}
        active = _active_model(service)
        progress("Reading the stored ratings", 0)
        with service.database.snapshot() as connection:
            dataset = datasets.load(connection)
            read_at = active.report["dataset"].get("read_at", 0) if active else dataset.read_at
            arrived = datasets.stored_since(connection, read_at)

        def compare(trial: Trial) -> None:
            nonlocal held_back_because
            # With another meaning of a like, the figures do not compare.
            if active and active.settings["like_above"] == trial.test.like_above:
                progress("Comparing with the active model", 0.72)
                held_back_because = objection(trial, active, arrived)

        model = train(dataset, progress=progress, on_trial=compare, **settings)
        progress("Saving the model", 0.95)
        registry.add(model)
        if not held_back_because:
            service.activate(model.version)
        registry.prune()
    return Outcome(model, held_back_because)


def train_on_published_data(service: Service, progress: Progress) -> None:
    """Make the model that answers callers with no key, if the home needs one and has none."""
    with service.registry.one_trainer():
        if service.lacks_published_model():
            progress("Training on the published data alone, for callers with no key", 0)
            with service.database.snapshot() as connection:
                dataset = datasets.load(connection, published_only=True)
            model = train(dataset, progress=progress, **active_settings(service.registry))
            service.registry.add(model)
            service.registry.point(PUBLISHED, model.version)


def active_settings(registry: Registry) -> dict[str, Any]:
    version = registry.version(ACTIVE)
    try:
        return dict(registry.describe(version)["settings"]) if version else {}
    except ArtifactError:
        return {}  # Training anew is the remedy for a damaged model, so it must not be in the way.


def _active_model(service: Service) -> Model | None:
    version = service.registry.version(ACTIVE)
    try:
        return service.registry.load(version, service.data_fingerprint()) if version else None
    except ArtifactError:
        return None
