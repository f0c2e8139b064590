"""How much, and how lately, each movie is watched and liked, and how old it is.

Time is counted in entries, not days, so that it stands still for a frozen data set and runs as
fast as a site is busy. A like or a watch that n entries have followed weighs w = 2**(-n/half-life).

    trend = sqrt((sum w)**2 - sum w**2)

That is the root of the products of different users' weights: about their sum, but 0 for one user.
A momentum is one trend over a much slower one.
"""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ml.algorithms.base import InterestComponent, TrainingData
from ml.algorithms.head import MIN_RATERS
from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue
from ml.data.matrix import RatingMatrix, like_rates
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Integers, Matrix32, Real, Vector, compiled

_HOUR, _WEEK_HOURS = 3600, 168
_LUCK = 3  # So many users may choose the same movie in a week by chance.


@dataclass(frozen=True)
class Settings:
    # In weeks' worth of entries. The second is that of the trending list.
    half_lives: tuple[float, ...] = (0.3, 1, 4, 16)
    # A week is taken to hold at least this many entries, and this share of them all.
    quietest_week: float = 100
    smallest_week_share: float = 0.005
    # Beyond this many entries, a user's say grows only with the root of their number.
    full_say_entries: float = 20


@dataclass(frozen=True, eq=False)
class Popularity(InterestComponent):
    name = "popularity"
    defaults = Settings()

    settings: Settings
    counts: Indices  # By movie, of all entries.
    likes: Indices  # Of those that show interest.
    years: Floats  # 0 if unknown.
    week: float
    moments: Floats  # (2, half-lives and then none, movies): sum w, and sum w**2.
    times: Floats  # The percentiles of the entries' times, which end with the latest.
    latest_arrival: float = 0  # The time of the latest entry since training.

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        by_hour = data.partitions.sum(_say_by_hour, settings, int(time.time() // _HOUR))
        so_far, last = by_hour.cumsum(), int(np.flatnonzero(by_hour).max(initial=0))
        if not last:
            return cls.without_times(data.catalogue, data.counts.ratings, data.counts.likes)
        lately = by_hour[max(last - 4 * _WEEK_HOURS, 0) + 1 :].sum() / 4
        week = max(settings.quietest_week, settings.smallest_week_share * so_far[-1], lately)
        ages = so_far[-1] - so_far + by_hour / 2
        moments = data.partitions.sum(_moments_by_hour, ages, week, settings)
        # Exact sums would tell which rare movies one user chose, and when. A rough trend cannot.
        is_rare = data.counts.ratings < MIN_RATERS
        moments[0][:, is_rare] = np.round(2 * _trend(moments)[:, is_rare]) / 2
        moments[1][:, is_rare] = 0
        hours = so_far.searchsorted(np.linspace(0.01, 1, 100) * so_far[-1]).clip(max=last)
        counts, years = data.counts, np.nan_to_num(data.catalogue.years)
        times = (hours + 1.0) * _HOUR
        return cls(settings, counts.ratings, counts.likes, years, float(week), moments, times)

    @classmethod
    def without_times(cls, catalogue: Catalogue, counts: Indices, likes: Indices) -> Self:
        """As if each like's time were anyone's guess, so that the trend is the usual share."""
        settings, total = cls.defaults, max(counts.sum(), 1)
        week = max(settings.quietest_week, settings.smallest_week_share * total)
        shares = (week * np.array([*settings.half_lives, np.inf]) / total).clip(max=1)[:, None]
        moments, years = (
            np.array([shares * likes, shares**2 * likes]),
            np.nan_to_num(catalogue.years),
        )
        return cls(settings, counts, likes, years, float(week), moments, np.zeros(1))

    def with_catalogue(self, catalogue: Catalogue, changed: Indices) -> Self:
        added = (0, len(catalogue) - len(self.counts))
        return replace(
            self,
            counts=np.pad(self.counts, added),
            likes=np.pad(self.likes, added),
            years=np.nan_to_num(catalogue.years),
            moments=np.pad(self.moments, ((0, 0), (0, 0), added)),
        )

    def with_arrivals(self, arrivals: RatingMatrix) -> Self:
        """Count what came after training. Old entries that only arrived late are no trend."""
        say = _say(arrivals, self.settings)
        say[arrivals.rated_at < self.times[-1] - _WEEK_HOURS * _HOUR] = 0
        latest_first, ages = np.argsort(-np.fmax(arrivals.rated_at, 0)), np.empty(len(say))
        ages[latest_first] = say[latest_first].cumsum()
        faded = _weights(np.array([say.sum()]), self.week, self.settings) ** [[[1]], [[2]]]
        return replace(
            self,
            counts=self.counts + arrivals.movie_counts,
            likes=self.likes + arrivals.like_counts,
            latest_arrival=min(np.fmax.reduce(arrivals.rated_at, initial=0), time.time()),
            moments=self.moments * faded + _moments(arrivals, say, ages, self.week, self.settings),
        )

    @cached_property
    def trend(self) -> Floats:
        """(half-lives and then none, movies)"""
        return _trend(self.moments)

    @cached_property
    def surges(self) -> Floats:
        """By movie, the share of a week's entries that its slow trend and luck do not explain."""
        current, slow = self.trend[1], self.trend[-2]
        usual = slow * current.sum() / (slow.sum() + 1e-9)
        return (current - 2 * usual - _LUCK).clip(0) / self.week

    @property
    def signal_names(self) -> list[str]:
        trends = [f"trend_{weeks:g}" for weeks in self.settings.half_lives]
        momenta = [f"momentum_{weeks:g}" for weeks in self.settings.half_lives[:-1]]
        return [*trends, *momenta, "log_likes", "log_count", "like_rate", *_FLAGS, "age"]

    def signals(self, viewer: Viewer) -> Floats:
        return self._signals

    def traits(self, viewer: Viewer) -> dict[str, float]:
        """Whether the viewer goes for better-known, or older, movies than most do."""
        popular, old = _leanings(viewer.activity.movies, *self._fame_and_age)
        return {"to_popular": popular, "to_old": old}

    @cached_property
    def _signals(self) -> Floats:
        rates, unseen = like_rates(self.likes, self.counts), self.counts == 0
        # The site's present year is that of the newest movies among what is watched lately.
        dated, recent = self.years > 0, self.moments[0, -2] + 1e-6 * (self.counts + 1e-6)
        years = self.years[dated] if dated.any() else np.zeros(1)
        weights = recent[dated] if dated.any() else None
        usual, present = np.quantile(years, [0.5, 0.99], weights=weights, method="inverted_cdf")
        age = (present - np.where(dated, self.years, usual)).clip(0)
        is_new = dated & (age == 0)
        return np.array(
            [
                *np.log1p(self.trend[:-1]),
                *self.trend[:-2] / (self.trend[2:] + 1),
                np.log1p(self.likes),
                np.log1p(self.counts),
                np.log(rates / (1 - rates)),
                *(unseen, self.counts < MIN_RATERS, is_new, unseen & is_new),
                np.log1p(age),
            ],
            dtype=np.float32,
        )

    @cached_property
    def _fame_and_age(self) -> tuple[Floats, Floats]:
        values = self._signals[[self.signal_names.index(name) for name in ("log_count", "age")]]
        return values, np.average(values, axis=1, weights=self.counts + 1e-9)


_FLAGS = ("unseen", "rare", "new", "unseen_and_new")


@compiled
def _leanings(movies: Integers, values: Matrix32, usual: Vector) -> tuple[Real, Real]:
    fame = age = 0.0
    for movie in movies:
        fame += values[0, movie] - usual[0]
        age += values[1, movie] - usual[1]
    return fame / (len(movies) + 2), age / (len(movies) + 2)


def _trend(moments: Floats) -> Floats:
    gap = moments[0] ** 2 - moments[1]
    return np.sqrt(gap * (gap > 1e-9 * moments[1]))  # Rounding is no second user.


def _say(ratings: RatingMatrix, settings: Settings) -> Floats:
    """So that one long sitting, or one imported diary, does not take the trend over."""
    return np.sqrt((settings.full_say_entries / ratings.user_counts[ratings.users]).clip(max=1))


def _hours(ratings: RatingMatrix, now: int) -> Indices:
    """Those with no time count as the oldest, as do those more than a day ahead of the clock."""
    hours = np.nan_to_num(ratings.rated_at) // _HOUR
    return np.where(hours > now + 24, 0, hours).clip(0, now).astype(np.intp)


def _say_by_hour(ratings: RatingMatrix, settings: Settings, now: int) -> Floats:
    return np.bincount(_hours(ratings, now), _say(ratings, settings), now + 1)


def _moments_by_hour(
    ratings: RatingMatrix, ages: Floats, week: float, settings: Settings
) -> Floats:
    own_ages = ages[_hours(ratings, len(ages) - 1)]
    return _moments(ratings, _say(ratings, settings), own_ages, week, settings)


def _weights(ages: Floats, week: float, settings: Settings) -> Floats:
    return np.exp2(-ages / (week * np.array([*settings.half_lives, np.inf]))[:, None])


def _moments(
    ratings: RatingMatrix, say: Floats, ages: Floats, week: float, settings: Settings
) -> Floats:
    liked, size = ratings.liked, len(ratings.catalogue)
    movies, weights = ratings.movies[liked], say[liked] * _weights(ages[liked], week, settings)
    return np.array(
        [[np.bincount(movies, w**power, size) for w in weights] for power in (1, 2)], float
    )
