"""What a viewer is likely to watch. Like probability alone would surface obscure films."""

from dataclasses import dataclass

import numpy as np

from ml.algorithms.head import Slots
from ml.data.history import History
from ml.models.recency import recency_weights
from ml.numerics.arrays import Floats
from ml.numerics.compiled import Integers, Matrix32, Vector, compiled

RECENCY_DECAY = 0.9
SMALLEST_RECENCY_WEIGHT = 0.01
# How much a rating draws in its movie's company, by its distance from the like boundary.
DISTANCES = (-2, -1, 0, 1, 2)
TASTE_PULLS = (-0.4, -0.1, 0.3, 0.8, 1.2)
RECENT_PULLS = (0, 0.5, 1.3, 1.3, 1.3)
# Popularity orders what the history leaves open, and keeps every interest above zero.
POPULARITY_WEIGHT = 0.02
# In a history this short, each liked movie gets its turn among the first picks.
SHORT_HISTORY, TURNS, FATIGUE = 15, 20, 0.6


@dataclass(frozen=True, eq=False)
class NextWatch:
    like_above: float
    slots: Slots
    # Shape (2, slots + 1, slots + 1): what goes with a movie in people's tastes, and what they
    # rate soon after it. The first is EASE (Steck, 2019); both are ridge regressions.
    follows: Floats
    popularity: Floats  # By slot, from 0 to 1.

    def fold_in(self, history: History) -> Floats:
        """The viewer's interest in each slot's movie: positive, on no particular scale."""
        slots, distance = self.slots(history.movies), history.stars - self.like_above
        recency = recency_weights(history, np.array([RECENCY_DECAY]))[0]
        recency[recency < min(SMALLEST_RECENCY_WEIGHT, recency.max(initial=0) / 2)] = 0
        taste_pulls = np.interp(distance, DISTANCES, TASTE_PULLS)
        recent_pulls = np.interp(distance, DISTANCES, RECENT_PULLS) * recency

        if len(history) <= SHORT_HISTORY:
            pulls = np.array([taste_pulls, recent_pulls], dtype=np.float32)
            by_rating = np.einsum("tr,trs->rs", pulls, self.follows[:, slots])
            by_rating[:, slots] = 0
            drawn = _taking_turns(by_rating[distance > 0]) + by_rating[distance <= 0].sum(axis=0)
        else:
            drawn = _weighted_sum(self.follows[0], slots, taste_pulls)
            drawn += _weighted_sum(self.follows[1], slots, recent_pulls)
        floor = POPULARITY_WEIGHT * self.popularity
        return np.maximum(drawn + floor, floor / 100)


@compiled
def _weighted_sum(table: Matrix32, rows: Integers, weights: Vector) -> Vector:
    total = np.zeros(table.shape[1], dtype=np.float32)
    for at, row in enumerate(rows):
        if weights[at]:
            weight = np.float32(weights[at])
            for column in range(len(total)):
                total[column] += weight * table[row, column]
    return total


def _taking_turns(by_rating: Floats) -> Floats:
    """Sum the ratings' pulls so that one strong taste cannot drown out another.

    Movies are picked one by one, and the ratings behind each pick count less for the next.
    """
    drawn, say = by_rating.sum(axis=0), np.ones(len(by_rating), dtype=np.float32)
    if len(by_rating) < 2:
        return drawn
    picked: dict[int, float] = {}
    for _ in range(TURNS):
        drawn[list(picked)] = 0
        pick = int(drawn.argmax())
        if drawn[pick] <= 0:
            break
        picked[pick] = drawn[pick]
        credit = np.maximum(by_rating[:, pick] * say, 0)
        say *= 1 - FATIGUE * credit / credit.sum()
        drawn = (say / say.mean()) @ by_rating
    drawn[list(picked)] = list(picked.values())
    return drawn
