"""A classifier is a source of signals, which supplies the maths, and a final layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from ml.arrays import Floats, Indices
from ml.catalogue import Catalogue
from ml.history import History
from ml.models.layer import Layer

MAX_TABLE_READS = 50_000


class SignalSource(Protocol):
    signal_names: ClassVar[tuple[str, ...]]

    def with_catalogue(self, catalogue: Catalogue, rating_counts: Indices) -> "SignalSource":
        """Take in movies that were added or changed after training."""

    def fold_in(self, history: History) -> Any:
        """Do the work that depends on the viewer alone. The result counts its `usable` ratings."""

    def signals(self, queries: Sequence[tuple[Any, Indices]]) -> Floats:
        """Shape (signals, pairs), for folded-in viewers and movies that they have not rated."""

    def influence(self, viewer: Any, movie: int) -> Floats:
        """Estimate cheaply how hard each of the viewer's ratings pulls on this movie."""


@dataclass(frozen=True, eq=False)
class Classifier:
    source: SignalSource
    layer: Layer

    def score(self, queries: Sequence[tuple[Any, Indices]]) -> tuple[Floats, Floats]:
        """Return each pair's like probability and expected rating, query after query."""
        return self.layer(signals_of(self.source, queries))


def signals_of(source: SignalSource, queries: Sequence[tuple[Any, Indices]]) -> Floats:
    """Split any query that would read so much of a table at once that memory suffers."""
    parts = []
    for viewer, movies in queries:
        size = MAX_TABLE_READS // (viewer.usable + 1) + 1
        parts += [(viewer, movies[at : at + size]) for at in range(0, len(movies), size)]
    return source.signals(parts)
