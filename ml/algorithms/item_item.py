"""Linear item-item models of interest: a weighted sum of the rated movies' rows in one table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ml.algorithms.base import Component
from ml.algorithms.head import HeadIndex
from ml.algorithms.viewer import Viewer
from ml.numerics.arrays import Floats
from ml.numerics.compiled import Integers, Matrix32, Vector, compiled

# How much a rating draws in its movie's company, at 2 and 1 stars below the like boundary, at it,
# and at 1 and 2 above.
Pulls = tuple[float, float, float, float, float]


@dataclass(frozen=True, eq=False)
class ItemItem(Component):
    """Its state is each rating's pull, and its one signal has the component's own name."""

    settings: Any
    like_above: float
    head: HeadIndex
    weights: Floats  # (head + 1, head + 1), and zero for the tail.

    def interest(self, viewer: Viewer) -> Floats:
        """By row of the head."""
        return _weighted_sum(self.weights, self.head(viewer.history.movies), self.fold_in(viewer))

    def interest_by_rating(self, viewer: Viewer) -> Floats:
        pulls = self.fold_in(viewer).astype(np.float32)
        return pulls[:, None] * self.weights[self.head(viewer.history.movies)]


def pulls_of(stars: Floats, like_above: float, pulls: Pulls) -> Floats:
    return np.interp(stars - like_above, (-2, -1, 0, 1, 2), pulls)


@compiled
def _weighted_sum(table: Matrix32, rows: Integers, weights: Vector) -> Vector:
    total = np.zeros(table.shape[1], dtype=np.float32)
    for at, row in enumerate(rows):
        if weights[at]:
            weight = np.float32(weights[at])
            for column in range(len(total)):
                total[column] += weight * table[row, column]
    return total
