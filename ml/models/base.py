"""A classifier is a source of signals, which supplies the maths, and a final layer."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from ml.arrays import Floats, Indices
from ml.catalogue import Catalogue
from ml.history import History
from ml.models.layer import Layer


class SignalSource(Protocol):
    signal_names: ClassVar[tuple[str, ...]]

    def with_catalogue(self, catalogue: Catalogue, rating_counts: Indices) -> "SignalSource":
        """Take in movies that were added or changed after training."""

    def fold_in(self, history: History) -> Any:
        """Do the work that depends on the viewer alone. The result counts its `usable` ratings."""

    def signals(self, viewer: Any, movies: Indices) -> Floats:
        """Shape (movies, signals), for a folded-in viewer and movies that they have not rated."""

    def influence(self, viewer: Any, movies: Indices) -> Floats:
        """Shape (movies, ratings): a cheap estimate of how hard each rating pulls on each movie."""


@dataclass(frozen=True, eq=False)
class Classifier:
    source: SignalSource
    layer: Layer

    def score(self, viewer: Any, movies: Indices) -> Floats:
        """Shape (2, movies): a folded-in viewer's like probabilities, then expected ratings."""
        return self.layer(self.source.signals(viewer, movies))
