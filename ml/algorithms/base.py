"""What a component supplies, and what it is given to learn from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from ml.algorithms.head import MAX_HEAD_MOVIES, HeadIndex
from ml.algorithms.pairs import Pairs
from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue
from ml.data.matrix import NO_OTHERS, Counts, RatingMatrix
from ml.data.partitions import Partitioned
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Real, Vector, compiled

BORROWED = "borrowed_"  # Before the name of a component that was fitted on borrowed data alone.

# How much an entry draws in its movie's company, at 2 and 1 stars below the like boundary, at it,
# and at 1 and 2 above.
Pulls = tuple[float, float, float, float, float]


@dataclass(frozen=True, eq=False)
class TrainingData:
    partitions: Partitioned[RatingMatrix]
    catalogue: Catalogue
    counts: Counts
    head: HeadIndex
    like_above: float
    seed: int
    # What a fit leaves for later components, or for its own refit. It is never saved.
    workings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, ratings: RatingMatrix, seed: int = 0, others: Partitioned[RatingMatrix] = NO_OTHERS
    ) -> Self:
        partitions = ratings.partitioned(others)
        counts = partitions.sum(Counts.of)
        head = HeadIndex.most_rated(counts.ratings, MAX_HEAD_MOVIES)
        return cls(partitions, ratings.catalogue, counts, head, ratings.like_above, seed)


class Component(ABC):
    """A frozen dataclass of `settings` and of parameters for movies, with none for users.

    Its fields are what is saved, and must hold every number that its answers depend on.
    """

    name: ClassVar[str]
    defaults: ClassVar[Any]  # A frozen dataclass of settings.

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingData, settings: Any) -> Self:
        """Sum statistics over `data.partitions`, and solve."""

    def with_catalogue(self, catalogue: Catalogue, changed: Indices) -> Self:
        """Take in the movies at these indices, which were added or changed after training."""
        return self


class LikeComponent(Component):
    """Its signals are evidence of whether a viewer would like a movie. It learns from verdicts."""

    @abstractmethod
    def fold_in(self, viewer: Viewer) -> Any:
        """Do the work that depends on the viewer alone. The result is the viewer's state."""

    @property
    @abstractmethod
    def signal_groups(self) -> dict[str, list[str]]:
        """The names of the signals, in their order, under the headings that the report shows."""

    @abstractmethod
    def signals(self, states: Sequence[Any], pairs: Pairs) -> Floats:
        """Shape (pairs, signals), for movies that their viewers have not rated."""

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        """Shape (movies, ratings): a cheap estimate of how hard each rating pulls on each movie."""
        return np.zeros((len(movies), len(viewer.history)))

    def knows(self, viewer: Viewer) -> bool:
        """Whether any of the viewer's ratings is of use."""
        return len(viewer.history.movies) > 0


class InterestComponent(Component):
    """Its signals are evidence of what a viewer would choose. It learns from events too."""

    @property
    @abstractmethod
    def signal_names(self) -> Sequence[str]: ...

    @abstractmethod
    def signals(self, viewer: Viewer) -> Floats:
        """Shape (signals, every movie), in single precision."""

    def traits(self, viewer: Viewer) -> dict[str, float]:
        """Numbers about the viewer, by which the ranker may weigh any signal."""
        return {}

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        """Shape (movies, entries): a cheap estimate of how hard each entry draws each movie in."""
        return np.zeros((len(movies), len(viewer.activity)))


def pulls_of(stars: Floats, like_above: float, pulls: Pulls) -> Floats:
    return _interpolated(np.ascontiguousarray(stars, float), like_above, np.array(pulls, float))


@compiled
def _interpolated(stars: Vector, like_above: Real, pulls: Vector) -> Vector:
    values = np.empty(len(stars))
    for at, given in enumerate(stars):
        place = min(max(given - like_above + 2, 0), 4)
        below = int(place) if place < 4 else 3
        values[at] = pulls[below] * (below + 1 - place) + pulls[below + 1] * (place - below)
    return values
