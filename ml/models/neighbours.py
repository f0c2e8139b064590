"""What factors miss: a viewer surprised by one film is surprised by its close neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats, Indices
from ml.compiled import Cube16, Integers, Matrix, Vector, compiled
from ml.matrix import RatingMatrix
from ml.models.factors import Factors
from ml.models.slots import MAX_TABLE_MOVIES, Slots
from ml.models.tables import cross_products, ridge_inverse

KINDS = ("same_appeal", "same_audience", "same_surprise", "same_audience_and_surprise")
_KIND_COUNT = len(KINDS)
AUDIENCE_PENALTY = 500
# Each kind is scaled so that an average history's closeness to an average movie sums to this.
TYPICAL_MASS = 2.0


@dataclass(frozen=True, eq=False)
class Neighbours:
    slots: Slots
    # (slots + 1, slots + 1, kinds). A pair's kinds lie together, so one memory read gets them all.
    closeness: Indices
    units: Floats  # What 1 stands for in each kind: 16-bit integers halve the table.

    @classmethod
    def fit(cls, ratings: RatingMatrix, factors: Factors, residuals: Floats) -> "Neighbours":
        slots = Slots.most_rated(ratings, MAX_TABLE_MOVIES)
        rated, surprised = (ratings.sparse(values)[:, slots.movies] for values in (1, residuals))
        both = cross_products(rated, rated)
        tables = _kinds(
            both, cross_products(surprised, surprised), factors.directions[slots.movies]
        )

        closeness = np.zeros((len(slots) + 1, len(slots) + 1, len(KINDS)), dtype=np.int16)
        units = np.zeros(len(KINDS))
        for kind, table in enumerate(tables):
            np.fill_diagonal(table, 0)
            size = np.abs(table)
            if mass := np.vdot(size, both) / len(ratings):
                step = size.max() / np.iinfo(np.int16).max
                closeness[:-1, :-1, kind] = np.rint(table / step, out=size)
                units[kind] = step * TYPICAL_MASS / mass
        return cls(slots, closeness, units)

    def signals(self, rated_slots: Indices, surprises: Floats, movies: Indices) -> Floats:
        """Shape (movies, 2 * kinds): each kind's weighted surprise, then the weight behind it."""
        return _signals(
            rated_slots, surprises, self.closeness, self.units, self.slots.of_movie, movies
        )

    def closeness_to(self, movies: Indices, rated_slots: Indices) -> Floats:
        return self.closeness[self.slots(movies)[:, None], rated_slots] @ self.units


@compiled
def _signals(
    rated_slots: Integers,
    surprises: Vector,
    closeness: Cube16,
    units: Vector,
    slot_of: Integers,
    movies: Integers,
) -> Matrix:
    signals = np.empty((len(movies), 2 * _KIND_COUNT))
    for at, movie in enumerate(movies):
        row = closeness[slot_of[movie]]
        for kind in range(_KIND_COUNT):
            total, mass = 0.0, 0
            for rating in range(len(rated_slots)):
                close = row[np.uintp(rated_slots[rating]), kind]  # Unsigned: no wrapping.
                total += close * surprises[rating]
                mass += abs(close)
            weight = mass * units[kind] + 0.5
            signals[at, kind] = total * units[kind] / np.sqrt(weight)
            signals[at, _KIND_COUNT + kind] = np.log(weight)
    return signals


def _kinds(both: Floats, agreement: Floats, directions: Floats) -> Iterator[Floats]:
    """`both` counts the users who rated a pair, and `agreement` sums their residuals' products."""
    # Powers keep only the closest neighbours; the factors already cover the broad likeness.
    squared = np.square(np.maximum(directions @ directions.T, 0))
    yield squared * squared * squared

    # Partial correlation: rated together more often than all other movies explain.
    inverse = ridge_inverse(both, AUDIENCE_PENALTY)
    scale = inverse.diagonal() ** -0.5
    yield np.square(np.minimum(inverse * scale * scale[:, None], 0))

    yield agreement / (both + 200)

    scale = (both.diagonal() + 10) ** -0.5
    yield agreement / (both + 50) * both * scale * scale[:, None]
