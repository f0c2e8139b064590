"""Matinee's models, usable with no database or server.

dataset = ml.read_dataset("ml-1m")
model = ml.train(dataset)
model.predict({260: 5, 1: 2}, movie_id=2858)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ml.data.dataset import Dataset as Dataset
    from ml.data.filters import Filters as Filters
    from ml.data.records import Movie as Movie
    from ml.data.splits import split as split
    from ml.errors import MatineeError as MatineeError
    from ml.evaluation.reporting import evaluate as evaluate
    from ml.recommender.loading import load_model as load_model
    from ml.recommender.model import Model as Model
    from ml.sources.reader import read_dataset as read_dataset
    from ml.sources.sample import sample_dataset as sample_dataset
    from ml.training.experiment import single_movie as single_movie
    from ml.training.pipeline import train as train

# Imported on first use: serving needs neither pandas nor scikit-learn, which take seconds to load.
_MODULE_OF = {
    "Dataset": "data.dataset",
    "Filters": "data.filters",
    "MatineeError": "errors",
    "Model": "recommender.model",
    "Movie": "data.records",
    "evaluate": "evaluation.reporting",
    "load_model": "recommender.loading",
    "read_dataset": "sources.reader",
    "sample_dataset": "sources.sample",
    "single_movie": "training.experiment",
    "split": "data.splits",
    "train": "training.pipeline",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'ml' has no attribute {name!r}")
    return getattr(import_module(f"ml.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__  # So that a notebook can complete them.
