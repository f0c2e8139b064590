"""Train on all that a home stores, and keep the result."""

from typing import Any

from app.serving.registry import Registry
from app.store import datasets
from app.store.database import Database
from ml.errors import ArtifactError
from ml.model import Model
from ml.pipeline import train
from ml.progress import Progress


def train_home(database: Database, registry: Registry, progress: Progress, **given: Any) -> Model:
    """Settings that are None are the active model's."""
    settings = active_settings(registry) | {k: v for k, v in given.items() if v is not None}
    progress("Reading the stored ratings", 0)
    with database.snapshot() as connection:
        dataset = datasets.load(connection)
    model = train(dataset, progress=progress, **settings)
    progress("Saving the model", 0.95)
    registry.add(model)
    registry.activate(model.version, dataset.fingerprint)
    return model


def active_settings(registry: Registry) -> dict[str, Any]:
    version = registry.active_version()
    try:
        return dict(registry.describe(version)["settings"]) if version else {}
    except ArtifactError:
        return {}  # Training anew is the remedy for a damaged model, so it must not be in the way.
