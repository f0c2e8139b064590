"""Rebuild a model from what was saved."""

import os
from pathlib import Path
from typing import Any

from ml.algorithms.base import BORROWED
from ml.algorithms.components import COMPONENTS
from ml.algorithms.ranker import Ranker
from ml.algorithms.stacking import Stacker
from ml.data.catalogue import Catalogue
from ml.data.records import Movie
from ml.recommender import artifact
from ml.recommender.artifact import as_type
from ml.recommender.model import Model


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. Raises ArtifactError, naming the file, if any part is not sound."""
    return artifact.read(Path(path), _build)


def _build(saved: dict[str, Any]) -> Model:
    kinds = {prefix + kind.name: kind for kind in COMPONENTS for prefix in ("", BORROWED)}
    components = saved["components"].items()
    parts = {
        "catalogue": Catalogue(as_type(list[Movie], saved["catalogue"])),
        "components": {name: as_type(kinds[name], fields) for name, fields in components},
        "stackers": as_type(dict[str, Stacker], saved["stackers"]),
        "ranker": as_type(Ranker, saved["ranker"]),
    }
    model = Model(**saved | parts)
    model.scorer()  # Binds every feature to its signals, or fails.
    return model
