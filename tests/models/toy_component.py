"""A whole component: how near a movie's year is to the years of the viewer's likes."""

from dataclasses import dataclass, replace

import numpy as np

from ml.algorithms.base import LikeComponent
from ml.numerics.arrays import Floats


@dataclass(frozen=True)
class Settings:
    prior_likes: float = 2


@dataclass(frozen=True, eq=False)
class Era(LikeComponent):
    name = "era"
    defaults = Settings()
    signal_groups = {"the era": ["distance"]}  # noqa: RUF012

    settings: Settings
    like_above: float
    usual_year: float
    years: Floats

    @classmethod
    def fit(cls, data, settings):
        years = np.nan_to_num(data.catalogue.years, nan=2000)
        total, count = data.partitions.sum(lambda part: (years[part.movies].sum(), len(part)))
        return cls(settings, data.like_above, total / count, years)

    def with_catalogue(self, catalogue, rating_counts):
        return replace(self, years=np.nan_to_num(catalogue.years, nan=self.usual_year))

    def fold_in(self, viewer):
        liked = self.years[viewer.history.movies[viewer.history.stars > self.like_above]]
        prior = self.settings.prior_likes
        return (liked.sum() + prior * self.usual_year) / (len(liked) + prior)

    def signals(self, states, pairs):
        return np.abs(self.years[pairs.movies] - np.array(states)[pairs.viewers])[:, None]
