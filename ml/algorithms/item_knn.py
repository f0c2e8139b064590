"""What factors miss: a viewer surprised by one film is surprised by its close neighbours."""

from dataclasses import dataclass

import numpy as np

from ml.algorithms.factorization.factors import Factors
from ml.algorithms.head import MAX_TABLE_MOVIES, Slots
from ml.data.matrix import RatingMatrix
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Cube16, Integers, Matrix, Vector, compiled
from ml.numerics.linear_algebra import cross_products, ridge_inverse
from ml.numerics.parallel import in_blocks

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
        directions = factors.directions[slots.movies]
        # Each of these turns into one kind of closeness, in place.
        appeal, audience = directions @ directions.T, ridge_inverse(both, AUDIENCE_PENALTY)
        surprise = cross_products(surprised, surprised)
        tables = appeal, audience, surprise, np.empty_like(surprise)
        scales = audience.diagonal() ** -0.5, (both.diagonal() + 10) ** -0.5
        peaks, masses = np.zeros((2, len(slots), len(KINDS)))

        def measure(rows: slice) -> None:
            kinds = _kinds(appeal[rows], audience[rows], surprise[rows], both[rows], rows, *scales)
            for kind, (table, values) in enumerate(zip(tables, kinds, strict=True)):
                np.fill_diagonal(values[:, rows], 0)
                table[rows], size = values, np.abs(values)
                peaks[rows, kind] = size.max(axis=1)
                masses[rows, kind] = np.vecdot(size, both[rows])

        in_blocks(measure, len(slots), block_size=32)
        mass = masses.sum(axis=0) / len(ratings)
        steps = peaks.max(axis=0, initial=0) / np.iinfo(np.int16).max
        closeness = np.zeros((len(slots) + 1, len(slots) + 1, len(KINDS)), dtype=np.int16)

        def store(rows: slice) -> None:
            for kind in np.flatnonzero(mass):
                closeness[:-1][rows, :-1, kind] = np.rint(tables[kind][rows] / float(steps[kind]))

        in_blocks(store, len(slots), block_size=32)
        units = np.divide(steps * TYPICAL_MASS, mass, out=np.zeros(len(KINDS)), where=mass > 0)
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


def _kinds(
    likeness: Floats,
    inverse: Floats,
    agreement: Floats,
    both: Floats,
    rows: slice,
    inverse_scale: Floats,
    both_scale: Floats,
) -> list[Floats]:
    """Work out some rows of each kind.

    `both` counts the users who rated a pair, and `agreement` sums their residuals' products.
    """
    # Powers keep only the closest neighbours; the factors already cover the broad likeness.
    squared = np.square(np.maximum(likeness, 0))
    return [
        squared * squared * squared,
        # Partial correlation: rated together more often than all other movies explain.
        np.square(np.minimum(inverse * inverse_scale * inverse_scale[rows, None], 0)),
        agreement / (both + 200),
        agreement / (both + 50) * both * both_scale * both_scale[rows, None],
    ]
