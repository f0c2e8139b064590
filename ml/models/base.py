"""A classifier is a source of signals, which supplies the maths, and a final layer."""

from collections.abc import Sequence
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

    def signals(self, queries: Sequence[tuple[Any, Indices]]) -> Floats:
        """Shape (pairs, signals), for folded-in viewers and movies that they have not rated."""

    def influence(self, viewer: Any, movie: int) -> Floats:
        """Estimate cheaply how hard each of the viewer's ratings pulls on this movie."""


@dataclass(frozen=True, eq=False)
class Classifier:
    source: SignalSource
    layer: Layer

    def score(self, queries: Sequence[tuple[Any, Indices]]) -> Floats:
        """Shape (2, pairs): like probabilities, then expected ratings, query after query."""
        return self.layer(self.source.signals(queries))
