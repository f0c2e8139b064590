"""EASE (Steck, 2019): what goes with a movie in people's tastes.

Each column of the user-movie matrix X is regressed on all the others, for which one inverse is
enough. With P = (X'X + penalty I)^-1, the weights are B[i, j] = -P[i, j] / P[j, j], B[j, j] = 0.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.algorithms.base import Pulls, TrainingData, pulls_of
from ml.algorithms.head import HeadIndex
from ml.algorithms.item_item import ItemItem
from ml.algorithms.viewer import Viewer
from ml.data.matrix import RatingMatrix
from ml.numerics.arrays import Floats
from ml.numerics.linear_algebra import cross_products, ridge_inverse


@dataclass(frozen=True)
class Settings:
    pulls: Pulls = (-0.4, -0.1, 0.3, 0.8, 1.2)
    damping: float = 0.02
    penalty_per_root_user: float = 19  # 1,500 for ml-1m.


@dataclass(frozen=True, eq=False)
class Ease(ItemItem):
    name = "ease"
    defaults = Settings()
    has_steady_pulls = True

    settings: Settings

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        gram = data.partitions.sum(_gram, data.head, settings)
        weights = ridge_inverse(
            gram, settings.penalty_per_root_user * max(data.counts.users, 1) ** 0.5
        )
        weights /= -weights.diagonal()
        np.fill_diagonal(weights, 0)
        return cls(settings, data.like_above, data.head, weights, len(data.catalogue))

    def pulls(self, viewer: Viewer) -> Floats:
        return pulls_of(viewer.activity.stars, self.like_above, self.settings.pulls)


def _gram(ratings: RatingMatrix, head: HeadIndex, settings: Settings) -> Floats:
    pulls = pulls_of(ratings.stars, ratings.like_above, settings.pulls).clip(0)
    tastes = ratings.sparse(pulls)[:, head.movies]
    tastes.resize(ratings.user_count, len(head) + 1)  # An empty column, for the tail.
    return cross_products(tastes, tastes)
