"""Rank the movies that are open to one viewer, or to a group."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ml.algorithms.ranker import Interest
from ml.algorithms.stacking import Classifier
from ml.algorithms.viewer import Viewer
from ml.data.history import rules_out
from ml.numerics.arrays import Floats, Indices, Mask

FIRST_BATCH = 32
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
    return (chances * np.minimum(2 * chances, 1) ** DISLIKE_POWER) ** caution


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
        interest[viewer.activity.movies[rules_out(viewer.activity.kinds)]] = -1

    best, scores = np.empty(0, dtype=np.intp), np.empty(0)
    predicted = np.empty((len(viewers), 2, 0))
    for movies in _in_batches(interest):
        bar = scores[-1] if len(best) == count else -1
        bounds = interest.take(movies)
        if bounds[0] <= bar:
            break
        scored, hopeful = np.empty((len(viewers), 2, len(movies))), np.arange(len(movies))
        for member, viewer in zip(scored, viewers, strict=True):
            chances, _ = member[:, hopeful] = scorer.predict(viewer, movies[hopeful])
            in_reach = bounds[hopeful] * appeal(chances, caution) > bar
            hopeful = hopeful[in_reach & (chances >= min_probability)]
        if len(hopeful):
            scored = scored.take(hopeful, axis=2)
            scores = np.append(scores, bounds[hopeful] * appeal(scored[:, 0].min(axis=0), caution))
            # Of equal scores the first met stays ahead, so every page is cut from one ranking.
            kept = np.argsort(-scores, kind="stable")[:count]
            best, scores = np.append(best, movies[hopeful])[kept], scores[kept]
            predicted = np.concatenate([predicted, scored], axis=2).take(kept, axis=2)
    return Ranked(best, predicted[:, 0], predicted[:, 1])


def _in_batches(interest: Floats) -> Iterator[Indices]:
    """Yield the movies whose interest is not negative, the greatest first, in batches that grow.

    Most lists are settled by the first few, so the rest are sorted only if they are reached.
    """
    likeliest = min(4 * FIRST_BATCH, len(interest))
    edge, size = max(np.partition(interest, -likeliest)[-likeliest], 0), FIRST_BATCH
    for low, high in ((edge, np.inf), (0, edge)):
        rest = np.flatnonzero((interest >= low) & (interest < high))
        rest = rest[np.argsort(-interest[rest], kind="stable")]
        while len(rest):
            yield rest[:size]
            rest, size = rest[size:], size * 3 // 2
