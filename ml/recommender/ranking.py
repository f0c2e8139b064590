"""Rank the movies that are open to one viewer, or to a group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ml.algorithms.ranker import Interest
from ml.algorithms.stacking import Classifier
from ml.algorithms.viewer import Viewer
from ml.numerics.arrays import Floats, Indices, Mask
from ml.numerics.compiled import Real, Vector, compiled
from ml.numerics.selection import greatest

SPARE = 30  # The first movies to be predicted are as many as the list holds, and this many more.
# Among movies about equally like the focus, the viewer's taste decides.
FOCUSED_INTEREST_POWER = 0.1
DISLIKE_POWER = 1.5  # Below even odds, the caution grows by this many times itself.


class Ranked(NamedTuple):
    movies: Indices
    probabilities: Floats  # (viewers, movies)
    stars: Floats  # (viewers, movies)


class Scorer(NamedTuple):
    """A movie's score is interest x the `appeal` of the least keen viewer's probability."""

    interest: Interest
    classifier: Classifier | None  # With none, every probability counts as 1.
    focus: Floats | None = None  # By movie, what to rank by in place of the viewers' interest.

    def bounds(self, viewers: Sequence[Viewer]) -> tuple[Floats, float]:
        """The interest in each movie, which no score exceeds, and the caution."""
        interest, caution = self.interest(viewers[0])
        if len(viewers) > 1:
            # Each member has the same say, however peaked their interest.
            each = (interest, *(self.interest(viewer)[0] for viewer in viewers[1:]))
            interest = np.sum([one / one.max() for one in each], axis=0)
            caution = self.interest.ranker.settings.group_caution
        if self.focus is not None:
            interest = self.focus * interest**FOCUSED_INTEREST_POWER
        return interest, caution

    def predict(self, viewer: Viewer, movies: Indices) -> Floats:
        return (
            self.classifier.score(viewer, movies) if self.classifier else np.ones((2, len(movies)))
        )

    def scores(self, viewers: Sequence[Viewer], movies: Indices) -> Floats:
        interest, caution = self.bounds(viewers)
        chances = np.min([self.predict(viewer, movies)[0] for viewer in viewers], axis=0)
        return interest[movies] * appeal(chances, caution)


def appeal(chances: Floats, caution: float) -> Floats:
    return _appeal(chances, caution, DISLIKE_POWER)


@compiled
def _appeal(chances: Vector, caution: Real, dislike_power: Real) -> Vector:
    values = np.empty(len(chances))
    for at, chance in enumerate(chances):
        penalty = (2 * chance) ** dislike_power if chance < 0.5 else 1
        values[at] = (chance * penalty) ** caution
    return values


def rank(
    scorer: Scorer, viewers: Sequence[Viewer], allowed: Mask, count: int, min_probability: float = 0
) -> Ranked:
    """Return exactly the best `count` movies, while predicting only a few more than that.

    Movies are predicted in order of interest until the next one's cannot reach the list. In a
    group, a movie that one member puts out of reach is not predicted for the others.
    """
    interest, caution = scorer.bounds(viewers)
    interest = np.where(allowed, interest, -1)
    for viewer in viewers:
        interest[viewer.activity.ruled_out] = -1

    def scores_of(movies: Indices, predicted: Floats) -> Floats:
        """`predicted` has two rows for each viewer so far: the probabilities, and the stars."""
        chances = predicted[0] if len(predicted) == 2 else predicted[::2].min(axis=0)
        scores = interest.take(movies) * appeal(chances, caution)
        return np.where(chances >= min_probability, scores, -1) if min_probability else scores

    best, scores = np.empty(0, dtype=np.intp), np.empty(0)
    table, size, bar = np.empty((2 * len(viewers), 0)), count + SPARE, -1.0
    while len(batch := greatest(interest, size, bar)):
        movies, predicted = batch, scorer.predict(viewers[0], batch)
        for viewer in viewers[1:]:
            hopeful = scores_of(movies, predicted) > bar
            movies = movies[hopeful]
            predicted = np.vstack([predicted[:, hopeful], scorer.predict(viewer, movies)])
        scores = np.concatenate([scores, scores_of(movies, predicted)])
        # Of equal scores the first met stays ahead, so every page is cut from one ranking.
        kept = greatest(scores, count, -1)
        best, scores = np.concatenate([best, movies]).take(kept), scores.take(kept)
        table = np.concatenate([table, predicted], axis=1).take(kept, axis=1)
        if len(batch) < size:
            break
        interest[batch] = -1
        size, bar = 2 * size, scores[-1] if len(best) == count else -1
    return Ranked(best, table[::2], table[1::2])
