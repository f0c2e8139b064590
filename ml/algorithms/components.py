"""Every component that a model is trained with, and that a saved one may name."""

from collections.abc import Collection, Mapping
from typing import Any

from ml.algorithms.base import Component, TrainingData
from ml.algorithms.detail_taste import DetailTaste
from ml.algorithms.ease import Ease
from ml.algorithms.factorization.factors import Factors
from ml.algorithms.genre_taste import GenreTaste
from ml.algorithms.item_knn import ItemKnn
from ml.algorithms.naive_bayes import NaiveBayes
from ml.algorithms.popularity import Popularity
from ml.algorithms.rating_style import RatingStyle
from ml.algorithms.sequence import Sequence
from ml.numerics.memory import release_freed

# They are fitted in this order, so each can build on those above it.
COMPONENTS: list[type[Component]] = [
    NaiveBayes,
    Factors,
    ItemKnn,
    RatingStyle,
    Sequence,  # Before Ease, so that its two tables are solved beside one fewer.
    Ease,
    Popularity,
    GenreTaste,
    DetailTaste,
]


def fit_components(
    data: TrainingData, settings: Mapping[str, Any], role: type, only: Collection[str] = ()
) -> dict[str, Any]:
    """`settings` is by component, where they are not its defaults."""
    kinds = (k for k in COMPONENTS if issubclass(k, role) and (not only or k.name in only))
    fitted = {}
    for kind in kinds:
        release_freed()
        fitted[kind.name] = kind.fit(data, settings.get(kind.name, kind.defaults))
    return fitted
