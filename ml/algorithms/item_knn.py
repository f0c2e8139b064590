"""Item-based neighbours, on what the factors miss (after Bell and Koren, 2007).

With e[j] the viewer's leave-one-out residual for each rated movie j, and s a similarity:

    mass(i) = sum_j |s[i, j]| + prior_mass
    signals(i) = sum_j s[i, j] e[j] / sqrt(mass(i)),  and  log mass(i)

`_similarities` gives the four kinds of s.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ml.algorithms.base import LikeComponent, TrainingData
from ml.algorithms.factorization.factors import Factors
from ml.algorithms.factorization.variational import Solved
from ml.algorithms.head import HeadIndex
from ml.algorithms.pairs import Pairs, joined, sparse_row
from ml.algorithms.viewer import Viewer
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import (
    Integer,
    Integers,
    Matrix,
    Matrix32,
    Packed,
    Real,
    Vector,
    Vector32,
    compiled_nogil,
)
from ml.numerics.linear_algebra import cross_products, ridge_inverse
from ml.numerics.parallel import in_blocks

KINDS = ("factor_cosine", "partial_correlation", "residual_covariance", "residual_overlap")


@dataclass(frozen=True)
class Settings:
    penalty: float = 500  # On the co-occurrences that partial correlations come from.
    # Each kind is scaled so that an average history's mass for an average movie is this.
    typical_mass: float = 2
    prior_mass: float = 0.5


@dataclass(frozen=True, eq=False)
class ItemKnn(LikeComponent):
    name = "item_knn"
    defaults = Settings()

    settings: Settings
    head: HeadIndex
    # (head + 1, head + 1, kinds). A pair's kinds lie together, so one memory read gets them all.
    similarities: Indices
    units: Floats  # What 1 stands for in each kind: 16-bit integers halve the table.

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        head, (factors, users) = data.head, data.workings.pop("residuals")
        both, agreement = users.sum(_co_occurrences, head)
        directions = factors.directions[head.movies]
        inverse = ridge_inverse(both.copy(), settings.penalty)
        scales = inverse.diagonal() ** -0.5, (both.diagonal() + 10) ** -0.5
        peaks, masses = np.zeros((2, len(head), len(KINDS)))

        def similarities(rows: slice) -> Floats:
            """Worked out once to measure and again to store, which spares four tables."""
            parts = directions[rows] @ directions.T, inverse[rows], agreement[rows], both[rows]
            return _similarities(*parts, rows.start, *scales)

        def measure(rows: slice) -> None:
            sizes = np.abs(similarities(rows))
            peaks[rows], masses[rows] = sizes.max(axis=2).T, np.vecdot(sizes, both[rows]).T

        in_blocks(measure, len(head), block_size=32)
        mass = masses.sum(axis=0) / data.counts.ratings.sum()
        steps = peaks.max(axis=0, initial=0) / np.iinfo(np.int16).max
        packed = np.zeros((len(head) + 1, len(head) + 1, len(KINDS)), dtype=np.int16)

        def store(rows: slice) -> None:
            values = similarities(rows)
            for kind in np.flatnonzero(mass):
                packed[:-1][rows, :-1, kind] = np.rint(values[kind] / float(steps[kind]))

        in_blocks(store, len(head), block_size=32)
        units = settings.typical_mass * steps / np.where(mass > 0, mass, np.inf)
        return cls(settings, head, packed, units)

    @property
    def signal_groups(self) -> dict[str, list[str]]:
        return {"neighbouring movies": [*KINDS, *(f"{kind}_mass" for kind in KINDS)]}

    def fold_in(self, viewer: Viewer) -> Floats:
        residuals = viewer.state(Factors.name).loo_residuals
        return sparse_row(self.head(viewer.history.movies), residuals)

    def signals(self, states: Sequence[Floats], pairs: Pairs) -> Floats:
        asked = joined(states), pairs.starts, pairs.viewers, self.head(pairs.movies)
        return _signals(*asked, self._packed, self.units, self.settings.prior_mass)

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        rated, residuals = viewer.state(self.name).T
        neighbours = self.similarities[self.head(movies)[:, None], rated.astype(np.intp)]
        return neighbours @ self.units * residuals

    @cached_property
    def _packed(self) -> Indices:
        """The four kinds as one number, the first in its lowest bits."""
        return self.similarities.view(np.int64)[:, :, 0]


def _co_occurrences(users: Solved, head: HeadIndex) -> tuple[Floats, ...]:
    """For each pair of movies: the users who rated both, and their residuals' summed products."""
    matrices = (users.ratings.sparse(values)[:, head.movies] for values in (1, users.residuals))
    return tuple(cross_products(matrix, matrix) for matrix in matrices)


@compiled_nogil
def _similarities(
    cosine: Matrix32,
    inverse: Matrix32,
    agreement: Matrix32,
    both: Matrix32,
    first_row: Integer,
    inverse_scale: Vector32,
    both_scale: Vector32,
) -> Floats:
    """Shape (kinds, rows, head), from some rows of each table."""
    kinds, single = np.empty((4, *both.shape), dtype=np.float32), np.float32
    for i in range(len(both)):
        own = first_row + i
        for j in range(both.shape[1]):
            # Powers keep only the closest neighbours; the factors already cover the broad likeness.
            kinds[0, i, j] = max(cosine[i, j], single(0)) ** 6
        for j in range(both.shape[1]):
            # Rated together more often than all other movies explain.
            partial = inverse[i, j] * inverse_scale[j] * inverse_scale[own]
            kinds[1, i, j] = min(partial, single(0)) ** 2
        for j in range(both.shape[1]):
            overlap = both[i, j] * both_scale[j] * both_scale[own]
            kinds[2, i, j] = agreement[i, j] / (both[i, j] + single(200))
            kinds[3, i, j] = agreement[i, j] / (both[i, j] + single(50)) * overlap
        kinds[:, i, own] = 0
    return kinds


@compiled_nogil
def _signals(
    entries: Matrix32,
    starts: Integers,
    viewers: Integers,
    rows: Integers,
    similarities: Packed,
    units: Vector,
    prior_mass: Real,
) -> Matrix:
    # Indices are unsigned, so that none is checked for wrapping.
    rated, residuals = entries[:, 0].astype(np.uint32), entries[:, 1].copy()
    signals, read = np.empty((len(rows), 2 * len(units))), np.empty(len(rated), dtype=np.int64)
    for pair, viewer in enumerate(viewers):
        first, end = np.uintp(starts[viewer]), np.uintp(starts[viewer + 1])
        neighbours = similarities[rows[pair]]
        for at in range(first, end):  # In a loop of their own, the waits for memory overlap.
            read[at] = neighbours[rated[at]]
        for kind in range(len(units)):
            total = steps = np.float32(0)
            for at in range(first, end):
                similarity = np.float32(np.int16(read[at] >> 16 * kind))
                total += similarity * residuals[at]
                steps += abs(similarity)
            mass = steps * units[kind] + prior_mass
            signals[pair, kind] = total * units[kind] / np.sqrt(mass)
            signals[pair, len(units) + kind] = np.log(mass)
    return signals
