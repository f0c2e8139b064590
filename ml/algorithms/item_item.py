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
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Integer, Integers, Matrix32, Real, Vector, Vector32, compiled
from ml.numerics.selection import largest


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
        activity, damping = viewer.activity, self.settings.damping
        entries = activity.movies, self.pulls(viewer), activity.ruled_out
        scaled = _scaled_sums(self.weights, self._rows, *entries, damping)
        np.arcsinh(scaled[0], out=scaled[0])
        return _by_movie(scaled, self.head.movies, self.movie_count)

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        rows = self._rows.take(viewer.activity.movies)
        return self.weights[rows, self._rows[movies, None]] * self.pulls(viewer)

    @cached_property
    def _rows(self) -> Indices:
        return self.head(np.arange(self.movie_count))


@compiled
def _sum_of_rows(table: Matrix32, rows: Integers, weights: Vector32) -> Vector32:
    """Four rows at a time, which reads memory almost twice as fast as one."""
    total, in_fours = np.zeros(table.shape[1], dtype=np.float32), len(rows) // 4 * 4
    for at in range(0, in_fours, 4):
        a, b, c, d = table[rows[at]], table[rows[at + 1]], table[rows[at + 2]], table[rows[at + 3]]
        of_a, of_b, of_c, of_d = weights[at : at + 4]
        for i in range(len(total)):
            total[i] += of_a * a[i] + of_b * b[i] + of_c * c[i] + of_d * d[i]
    for at in range(in_fours, len(rows)):
        for i in range(len(total)):
            total[i] += weights[at] * table[rows[at], i]
    return total


@compiled
def _scaled_sums(
    table: Matrix32,
    row_of: Integers,
    movies: Integers,
    pulls: Vector,
    closed: Integers,
    damping: Real,
) -> Matrix32:
    heard = np.flatnonzero(pulls)
    rows, weights = row_of[movies[heard]], pulls[heard].astype(np.float32)
    total = _sum_of_rows(table, rows, weights)
    for at, row in enumerate(rows):
        total[row] -= weights[at] * table[row, row]  # A click or a wish is no evidence against it.
    for movie in closed:
        total[row_of[movie]] = 0
    spread, most = np.float32(total.std() + 1e-9), np.float32(largest(total) + damping)
    sums = np.empty((2, len(total)), dtype=np.float32)
    for column in range(len(total)):
        sums[0, column], sums[1, column] = total[column] / spread, total[column] / most
    return sums


@compiled
def _by_movie(by_row: Matrix32, head: Integers, movie_count: Integer) -> Matrix32:
    signals = np.empty((len(by_row), movie_count), dtype=np.float32)
    for signal in range(len(signals)):
        signals[signal] = by_row[signal, -1]
        for row, movie in enumerate(head):
            signals[signal, np.uintp(movie)] = by_row[signal, row]
    return signals
