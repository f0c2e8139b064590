"""Matinee's models, usable with no database or server.

dataset = ml.read_dataset("ml-1m")
model = ml.train(dataset)
model.predict({260: 5, 1: 2}, movie_id=2858)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ml.data.dataset import Dataset
    from ml.data.filters import Filters
    from ml.data.records import Movie
    from ml.errors import MatineeError
    from ml.recommender.model import Model, load_model
    from ml.sources.reader import read_dataset
    from ml.sources.sample import sample_dataset
    from ml.training.pipeline import train

__all__ = [
    "Dataset",
    "Filters",
    "MatineeError",
    "Model",
    "Movie",
    "load_model",
    "read_dataset",
    "sample_dataset",
    "train",
]

# Imported on first use: serving needs neither pandas nor scikit-learn, which take seconds to load.
_MODULE_OF = {
    "Dataset": "data.dataset",
    "Filters": "data.filters",
    "MatineeError": "errors",
    "Model": "recommender.model",
    "Movie": "data.records",
    "load_model": "recommender.model",
    "read_dataset": "sources.reader",
    "sample_dataset": "sources.sample",
    "train": "training.pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'ml' has no attribute {name!r}")
    return getattr(import_module(f"ml.{_MODULE_OF[name]}"), name)
