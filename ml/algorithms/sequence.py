"""What people rate soon after a movie, by ridge regression (Hoerl and Kennard, 1970).

Every few ratings, a history is cut in two. A row of X holds the movies just before a cut, the k-th
latest weighing decay**k, and its row of Y those just after. The weights are
(X'X + penalty I)^-1 X'Y.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ml.algorithms.base import Pulls, TrainingData, pulls_of
from ml.algorithms.head import HeadIndex
from ml.algorithms.item_item import ItemItem
from ml.algorithms.recency import recency_weights
from ml.algorithms.viewer import Viewer
from ml.data.matrix import RatingMatrix
from ml.data.splits import places_in_time
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import (
    IndexMatrix,
    Integer,
    Integers,
    Integers32,
    Real,
    Vector,
    Vector32,
    compiled,
    compiled_nogil,
)
from ml.numerics.linear_algebra import cross_products, ridge_solve


@dataclass(frozen=True)
class Settings:
    pulls: Pulls = (0, 0.5, 1.3, 1.3, 1.3)
    damping: float = 0.02
    decay: float = 0.9
    smallest_weight: float = 0.01  # Older ratings are not worth reading.
    penalty: float = 300
    cut_every: int = 10
    ratings_before: int = 40
    ratings_after: int = 20
    max_cuts: int = 200_000  # Larger data is sampled.


@dataclass(frozen=True, eq=False)
class Sequence(ItemItem):
    name = "sequence"
    defaults = Settings()

    settings: Settings

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        share = settings.max_cuts * settings.cut_every / max(data.counts.ratings.sum(), 1)
        gram, cross = data.partitions.sum(_windows, data.head, settings, share, data.seed)
        weights = ridge_solve(gram, cross, settings.penalty)
        return cls(settings, data.like_above, data.head, weights, len(data.catalogue))

    def pulls(self, viewer: Viewer) -> Floats:
        recency = recency_weights(viewer.activity, np.array([self.settings.decay]))[0]
        pulls = pulls_of(viewer.activity.stars, self.like_above, self.settings.pulls)
        return _faded(pulls, recency, self.settings.smallest_weight)


@compiled
def _faded(pulls: Vector, recency: Vector, smallest_weight: Real) -> Vector:
    least = min(smallest_weight, recency.max() / 2) if len(recency) else 0
    return pulls * recency * (recency >= least)


def _windows(
    ratings: RatingMatrix, head: HeadIndex, settings: Settings, share: float, seed: int
) -> tuple[Floats, Floats]:
    """X'X and X'Y, for this share of the cuts."""
    places = places_in_time(ratings, ratings.draws(seed))
    in_order = np.empty(len(ratings), dtype=np.int32)
    in_order[ratings.starts[ratings.users] + places] = head(ratings.movies)
    lengths = ratings.user_counts[ratings.users]
    is_cut = ((places + 1) % settings.cut_every == 0) & (places < lengths - 1)
    cuts = np.flatnonzero(is_cut & ~np.isnan(ratings.rated_at) & (ratings.draws(seed + 1) < share))
    # Heavy raters supply most cuts, and would otherwise drown everyone else out.
    say = (lengths[cuts] / 100) ** -0.5
    firsts = ratings.starts[ratings.users[cuts]]
    spans = np.column_stack([firsts, firsts + places[cuts], firsts + lengths[cuts]])

    def window(offsets: Indices, weights: Floats) -> sparse.csr_array:
        entries = _window(in_order, spans, say, offsets, weights, len(head))
        return sparse.csr_array(entries, shape=(len(cuts), len(head) + 1))  # The tail's is empty.

    back, ahead = np.arange(settings.ratings_before), np.arange(settings.ratings_after)
    before = window(-back, settings.decay**back)
    gram = cross_products(before, before)
    return gram, cross_products(before, window(1 + ahead, np.ones(len(ahead))))


@compiled_nogil
def _window(
    rows: Integers32,
    spans: IndexMatrix,
    say: Vector,
    offsets: Integers,
    weights: Vector,
    tail: Integer,
) -> tuple[Vector32, Integers32, Integers32]:
    """X or Y, as CSR arrays. A span is where in `rows` a history starts, is cut, and ends."""
    values = np.empty(len(spans) * len(offsets), dtype=np.float32)
    columns, starts = np.empty(len(values), np.int32), np.zeros(len(spans) + 1, np.int32)
    count = 0
    for number, (first, cut, end) in enumerate(spans):
        for at, offset in enumerate(offsets):
            if first <= cut + offset < end and rows[cut + offset] < tail:
                values[count], columns[count] = say[number] * weights[at], rows[cut + offset]
                count += 1
        starts[number + 1] = count
    return values[:count], columns[:count], starts
