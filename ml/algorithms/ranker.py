"""What a viewer is likely to watch. Like probability alone would surface obscure films.

interest = sum of the weighted signals + popularity_weight * likes / most likes
score = interest * probability ** caution
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.algorithms.base import TrainingData
from ml.algorithms.head import HeadIndex
from ml.algorithms.viewer import Viewer
from ml.numerics.arrays import Floats


@dataclass(frozen=True)
class Settings:
    # Popularity orders what the history leaves open, and keeps every interest above zero.
    popularity_weight: float = 0.02
    caution: float = 1.5
    group_caution: float = 4  # A group has more people to disappoint.
    # In a history this short, each liked movie gets its turn among the first picks.
    short_history: int = 15
    turns: int = 20
    fatigue: float = 0.6


@dataclass(frozen=True, eq=False)
class Ranker:
    settings: Settings
    weights: dict[str, float]  # By the name of a signal.
    like_above: float
    head: HeadIndex
    popularity: Floats  # By row of the head, from 0 to 1.

    @classmethod
    def fit(cls, data: TrainingData, signals: Iterable[str]) -> Self:
        likes = np.append(data.counts.likes[data.head.movies], 0) + 1
        popularity = (likes / likes.max()).astype(np.float32)
        return cls(Settings(), dict.fromkeys(signals, 1), data.like_above, data.head, popularity)

    def interest(self, viewer: Viewer) -> Floats:
        """By row of the head: positive, on no particular scale."""
        weighted = [(weight, viewer.components[name]) for name, weight in self.weights.items()]
        if len(viewer.history) <= self.settings.short_history:
            by_rating = np.sum([w * one.interest_by_rating(viewer) for w, one in weighted], axis=0)
            by_rating[:, self.head(viewer.history.movies)] = 0
            liked = viewer.history.stars > self.like_above
            drawn = self._taking_turns(by_rating[liked]) + by_rating[~liked].sum(axis=0)
        else:
            drawn = sum(weight * component.interest(viewer) for weight, component in weighted)
        floor = self.settings.popularity_weight * self.popularity
        return np.maximum(drawn + floor, floor / 100)

    def _taking_turns(self, by_rating: Floats) -> Floats:
        """Sum the ratings' pulls so that one strong taste cannot drown out another.

        Movies are picked one by one, and the ratings behind each pick count less for the next.
        """
        drawn, say = by_rating.sum(axis=0), np.ones(len(by_rating), dtype=np.float32)
        if len(by_rating) < 2:
            return drawn
        picked: dict[int, float] = {}
        for _ in range(self.settings.turns):
            drawn[list(picked)] = 0
            pick = int(drawn.argmax())
            if drawn[pick] <= 0:
                break
            picked[pick] = drawn[pick]
            credit = np.maximum(by_rating[:, pick] * say, 0)
            say *= 1 - self.settings.fatigue * credit / credit.sum()
            drawn = (say / say.mean()) @ by_rating
        drawn[list(picked)] = list(picked.values())
        return drawn
