"""Linear item-item models of interest: x, a weighted sum of the viewer's movies' rows in a table.

standard = asinh(x / sd(x))        relative = x / (max x + damping)
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ml.algorithms.base import InterestComponent
from ml.algorithms.head import HeadIndex
from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Integer, Integers, Matrix32, Real, Vector, compiled, compiled_nogil


class Sum(NamedTuple):
    """In double precision, so the way by which it was reached is lost in rounding it to single."""

    movies: Indices
    pulls: Floats
    total: Floats


@dataclass(frozen=True, eq=False)
class ItemItem(InterestComponent):
    signal_names = ("standard", "relative")
    # Whether an entry keeps its pull as others come, so that a sum is worth carrying on from.
    has_steady_pulls: ClassVar[bool] = False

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
        activity, table, rows = viewer.activity, self.weights, self._rows
        last = viewer.sums.get(id(table), self._no_sum)
        own = activity.movies, self.pulls(viewer)
        total = _carried_on(table, rows, last.movies, last.pulls, last.total, *own)
        if self.has_steady_pulls:
            viewer.sums[id(table)] = Sum(*own, total)
        scaled = _scaled(total, rows, activity.ruled_out, self.settings.damping)
        np.arcsinh(scaled[0], out=scaled[0])
        return _by_movie(scaled, self.head.movies, self.movie_count)

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        rows = self._rows.take(viewer.activity.movies)
        return self.weights[rows, self._rows[movies, None]] * self.pulls(viewer)

    @cached_property
    def _no_sum(self) -> Sum:
        return Sum(np.empty(0, dtype=np.intp), np.empty(0), np.zeros(len(self.weights)))

    @cached_property
    def _rows(self) -> Indices:
        return self.head(np.arange(self.movie_count))


@compiled_nogil
def _carried_on(
    table: Matrix32,
    row_of: Integers,
    last_movies: Integers,
    last_pulls: Vector,
    last_total: Vector,
    movies: Integers,
    pulls: Vector,
) -> Vector:
    """Only the rows whose weights differ are read: a long history's are most of a list's cost."""
    changes, total = np.zeros(len(table)), last_total.copy()
    for at, movie in enumerate(last_movies):
        changes[row_of[movie]] -= last_pulls[at]
    for at, movie in enumerate(movies):
        changes[row_of[movie]] += pulls[at]
    rows = np.flatnonzero(changes[:-1])
    # Four rows at a time, which reads memory almost twice as fast as one.
    rows = np.append(rows, np.full(-len(rows) % 4, len(table) - 1))  # The tail's row is zero.
    for at in range(0, len(rows), 4):
        a, b, c, d = table[rows[at]], table[rows[at + 1]], table[rows[at + 2]], table[rows[at + 3]]
        of_a, of_b, of_c, of_d = changes[rows[at : at + 4]]
        for i in range(len(total)):
            total[i] += of_a * a[i] + of_b * b[i] + of_c * c[i] + of_d * d[i]
    for row in rows:
        total[row] -= changes[row] * table[row, row]  # A click or a wish is no evidence against it.
    return total


@compiled
def _scaled(sums: Vector, row_of: Integers, closed: Integers, damping: Real) -> Matrix32:
    total = sums.astype(np.float32)
    for movie in closed:
        total[row_of[movie]] = 0
    spread, most = np.float32(total.std() + 1e-9), np.float32(total.max() + damping)
    scaled = np.empty((2, len(total)), dtype=np.float32)
    for column in range(len(total)):
        scaled[0, column], scaled[1, column] = total[column] / spread, total[column] / most
    return scaled


@compiled_nogil
def _by_movie(by_row: Matrix32, head: Integers, movie_count: Integer) -> Matrix32:
    signals = np.empty((len(by_row), movie_count), dtype=np.float32)
    for signal in range(len(signals)):
        signals[signal] = by_row[signal, -1]
        for row, movie in enumerate(head):
            signals[signal, np.uintp(movie)] = by_row[signal, row]
    return signals
