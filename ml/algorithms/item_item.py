"""Linear item-item models of interest: x, a weighted sum of the viewer's movies' rows in a table.

standard = asinh(x / sd(x))        relative = x / (max x + damping)
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ml.algorithms.base import InterestComponent
from ml.algorithms.head import HeadIndex
from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue
from ml.data.history import rules_out
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Integers, Matrix32, Real, Vector, compiled


@dataclass(frozen=True, eq=False)
class ItemItem(InterestComponent):
    signal_names = ("standard", "relative")

    settings: Any
    like_above: float
    head: HeadIndex
    weights: Floats  # (head + 1, head + 1), and zero for the tail.
    movie_count: int

    @abstractmethod
    def pulls(self, viewer: Viewer) -> Floats:
        """The weight of each of the viewer's movies."""

    def with_catalogue(self, catalogue: Catalogue, changed: Indices) -> Self:
        return replace(self, movie_count=len(catalogue))

    def signals(self, viewer: Viewer) -> Floats:
        rows = self._rows.take(viewer.activity.movies)
        pulls, closed = self.pulls(viewer), rows[rules_out(viewer.activity.kinds)]
        scaled = _scaled_sums(self.weights, rows, pulls, closed, self.settings.damping)
        np.arcsinh(scaled[0], out=scaled[0])
        return scaled.take(self._rows, axis=1)

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        rows = self._rows.take(viewer.activity.movies)
        return self.weights[rows, self._rows[movies, None]] * self.pulls(viewer)

    @cached_property
    def _rows(self) -> Indices:
        return self.head(np.arange(self.movie_count))


@compiled
def _scaled_sums(
    table: Matrix32, rows: Integers, weights: Vector, closed: Integers, damping: Real
) -> Matrix32:
    sums = np.zeros((2, table.shape[1]), dtype=np.float32)
    total = sums[0]
    for at, row in enumerate(rows):
        if weights[at]:
            weight = np.float32(weights[at])
            for column in range(len(total)):
                total[column] += weight * table[row, column]
            total[row] -= weight * table[row, row]  # A click or a wish is no evidence against it.
    for row in closed:
        total[row] = 0
    spread, most = np.float32(total.std() + 1e-9), np.float32(total.max() + damping)
    for column in range(len(total)):
        sums[1, column] = total[column] / most
        total[column] /= spread
    return sums
