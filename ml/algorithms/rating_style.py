"""How a viewer rates, whatever the movie. Nothing is learned.

With n ratings, leave-one-out residuals e, and p = `prior_ratings` ordinary ratings as padding:

    log_length = log(n + p)     newcomer = p / (n + p)     log_variance = log((e.e + p) / (n + p))
    settled_variance = log_variance (1 - newcomer)^3
    share_of_k = (ratings of k stars + p ordinary_shares[k]) / (n + p)
    recent_residual_d = w.(e - mean e) / (1 + sum w),  where the k-th latest rating has w = d**k

The blend draws an erratic viewer's scores toward the middle, and goes by `settled_variance` for
that. By `log_variance`, a lone star would make a viewer erratic, and so lift every poor film.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ml.algorithms.base import LikeComponent, TrainingData
from ml.algorithms.factorization.factors import Factors
from ml.algorithms.pairs import Pairs, joined
from ml.algorithms.recency import recency_weights
from ml.algorithms.viewer import Viewer
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Matrix, Real, Vector, compiled


@dataclass(frozen=True)
class Settings:
    decays: tuple[float, ...] = (0.7, 0.9, 0.97)  # About the last 3, 10 and 30 ratings.
    prior_ratings: float = 5
    ordinary_shares: tuple[float, ...] = (0.05, 0.1, 0.25, 0.35, 0.25)


@dataclass(frozen=True, eq=False)
class RatingStyle(LikeComponent):
    name = "rating_style"
    defaults = Settings()

    settings: Settings

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        return cls(settings)

    @property
    def signal_groups(self) -> dict[str, list[str]]:
        shares = [f"share_of_{at + 1}" for at in range(len(self.settings.ordinary_shares))]
        spread = ["log_variance", "settled_variance"]
        return {
            "the viewer's use of the scale": ["log_length", "newcomer", *spread, *shares],
            "recent ratings": [f"recent_residual_{decay}" for decay in self.settings.decays],
        }

    def fold_in(self, viewer: Viewer) -> Floats:
        residuals, (decays, shares) = viewer.state(Factors.name).loo_residuals, self._arrays
        recency = recency_weights(viewer.history, decays)
        return _style(viewer.history.stars, residuals, recency, self.settings.prior_ratings, shares)

    def signals(self, states: Sequence[Floats], pairs: Pairs) -> Floats:
        return joined(states).take(pairs.viewers, axis=0)

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        recency = recency_weights(viewer.history, np.median(self.settings.decays, keepdims=True))
        above_average = recency - recency.sum() / max(len(viewer.history), 1)
        return (above_average * viewer.state(Factors.name).loo_residuals).repeat(len(movies), 0)

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.settings.decays), np.array(self.settings.ordinary_shares)


@compiled
def _style(
    stars: Vector, residuals: Vector, recency: Matrix, prior_ratings: Real, ordinary_shares: Vector
) -> Matrix:
    padded = len(stars) + prior_ratings
    style = np.zeros((1, 4 + len(ordinary_shares) + len(recency)))
    shares, recent = style[0, 4 : -len(recency)], style[0, -len(recency) :]
    squares = mean_residual = 0.0
    for rating, residual in enumerate(residuals):
        shares[math.ceil(stars[rating]) - 1] += 1 / padded
        squares += residual**2
        mean_residual += residual / len(stars)
    newcomer, log_variance = prior_ratings / padded, np.log((squares + prior_ratings) / padded)
    style[0, :4] = np.log(padded), newcomer, log_variance, log_variance * (1 - newcomer) ** 3
    for at, ordinary in enumerate(ordinary_shares):
        shares[at] += ordinary * prior_ratings / padded
    # The latest ratings compared with all of them, so that with no times this is zero.
    for at in range(len(recency)):
        total, weight = 0.0, 1.0
        for rating, residual in enumerate(residuals):
            total += recency[at, rating] * (residual - mean_residual)
            weight += recency[at, rating]
        recent[at] = total / weight
    return style
