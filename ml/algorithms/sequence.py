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
from ml.numerics.compiled import Real, Vector, compiled
from ml.numerics.linear_algebra import cross_products, ridge_inverse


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
        weights = ridge_inverse(gram, settings.penalty) @ cross
        return cls(
            settings, data.like_above, data.head, np.pad(weights, (0, 1)), len(data.catalogue)
        )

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
    say = (lengths[cuts, None] / 100) ** -0.5

    def window(offsets: Indices, weights: Floats) -> sparse.csr_array:
        place = places[cuts, None] + offsets
        row = in_order.take(ratings.starts[ratings.users[cuts], None] + place, mode="clip")
        usable = (place >= 0) & (place < lengths[cuts, None]) & (row < len(head))
        entries = (say * weights)[usable].astype(np.float32), (usable.nonzero()[0], row[usable])
        return sparse.csr_array(entries, shape=(len(cuts), len(head)))

    back, ahead = np.arange(settings.ratings_before), np.arange(settings.ratings_after)
    before, after = window(-back, settings.decay**back), window(1 + ahead, np.ones(len(ahead)))
    return cross_products(before, before), cross_products(before, after)
