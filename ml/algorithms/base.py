"""A classifier is a source of signals, which supplies the maths, and a final layer."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from ml.algorithms.stacking import Layer
from ml.data.catalogue import Catalogue
from ml.data.history import History
from ml.numerics.arrays import Floats, Indices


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

    def fold_in(self, viewer: Any) -> None:
        viewer.folded(self.source)

    def score(self, viewer: Any, movies: Indices) -> Floats:
        """Shape (2, movies): a folded-in viewer's like probabilities, then expected ratings."""
        return self.layer(self.source.signals(viewer, movies))
