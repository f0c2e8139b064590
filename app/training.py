"""Train on all that a home stores, and decide whether the result should answer."""

from typing import Any, NamedTuple

from app.serving.registry import Registry
from app.store import datasets
from app.store.database import Database
from ml.errors import ArtifactError
from ml.model import Model
from ml.pipeline import train
from ml.progress import Progress

MAX_AUC_DROP = 0.01


class Outcome(NamedTuple):
    model: Model
    held_back_because: str | None


def train_home(database: Database, registry: Registry, progress: Progress, **given: Any) -> Outcome:
    """Settings that are None are the active model's."""
    with registry.one_trainer():
        settings = active_settings(registry) | {k: v for k, v in given.items() if v is not None}
        progress("Reading the stored ratings", 0)
        with database.snapshot() as connection:
            dataset = datasets.load(connection)
        model = train(dataset, progress=progress, **settings)
        progress("Saving the model", 0.95)
        registry.add(model)
        objection = _objection(model, registry)
        if not objection:
            registry.activate(model.version, dataset.fingerprint)
        registry.prune()
    return Outcome(model, objection)


def active_settings(registry: Registry) -> dict[str, Any]:
    version = registry.active_version()
    try:
        return dict(registry.describe(version)["settings"]) if version else {}
    except ArtifactError:
        return {}  # Training anew is the remedy for a damaged model, so it must not be in the way.


def _objection(model: Model, registry: Registry) -> str | None:
    """Say why the model is clearly worse than the active one, if it is.

    Each is judged by its own held-out ratings, since the active one has learned most of the new
    one's. Small data is noisy, so the intervals must not overlap either.
    """
    version = registry.active_version()
    try:
        active = registry.load(version, model.data_fingerprint) if version else None
    except ArtifactError:
        return None
    if not active or active.settings["like_above"] != model.settings["like_above"]:
        return None
    old, new = (each.report["models"]["blend"] for each in (active, model))
    if None in (old["auc"], new["auc"]):
        return None
    if new["auc"] < old["auc"] - MAX_AUC_DROP and new["auc_interval"][1] < old["auc_interval"][0]:
        return f"its AUC, {new['auc']:.3f}, is clearly below the active model's {old['auc']:.3f}"
    return None
