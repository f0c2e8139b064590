"""Rank the movies that one viewer, or a group, has not rated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ml.arrays import Floats, Indices, Mask
from ml.models.base import Classifier
from ml.models.next_watch import NextWatch
from ml.records import Movie
from ml.viewer import Viewer

# A movie's score is interest x probability ** caution. A group has more people to disappoint.
CAUTION, GROUP_CAUTION = 1.5, 4.0
FIRST_BATCH = 32


class Recommendation(NamedTuple):
    movie: Movie
    probability: float  # For a group, its least keen member's.
    expected_rating: float  # Likewise.
    members: list[float]  # Each viewer's probability.


class Ranked(NamedTuple):
    movies: Indices
    probabilities: Floats  # (viewers, movies)
    stars: Floats  # (viewers, movies)


def rank(
    classifier: Classifier,
    next_watch: NextWatch,
    viewers: Sequence[Viewer],
    allowed: Mask,
    count: int,
    min_probability: float = 0,
) -> Ranked:
    """Return exactly the best `count` movies, while predicting only a few more than that.

    No probability is above 1, so a movie's interest bounds its score. Movies are predicted in
    order of interest until the next one's bound cannot reach the list. The batches do not depend
    on `count`, so every page is cut from the same ranking.
    """
    unrated = allowed.copy()
    for viewer in viewers:
        unrated[viewer.history.movies] = False
    candidates = np.flatnonzero(unrated)
    interests = np.array([viewer.folded(next_watch) for viewer in viewers])[
        :, next_watch.slots(candidates)
    ]
    # Each member has the same say, however long their history.
    interest = (interests / interests.max(axis=1, initial=0, keepdims=True)).mean(axis=0)
    order = np.argsort(-interest)
    candidates, interest = candidates[order], interest[order]

    folded = [viewer.folded(classifier.source) for viewer in viewers]
    caution = CAUTION if len(viewers) == 1 else GROUP_CAUTION
    predicted = np.empty((len(viewers), 2, 0))
    best, done = np.empty(0, dtype=int), 0
    while done < len(candidates):
        batch = candidates[done : done + (done // 2 or FIRST_BATCH)]
        scored = np.array([classifier.score(viewer, batch) for viewer in folded])
        predicted = np.concatenate([predicted, scored], axis=2)
        done += len(batch)
        lowest = predicted[:, 0].min(axis=0)
        scores = interest[:done] * lowest**caution
        best = np.argsort(-scores, kind="stable")
        best = best[lowest[best] >= min_probability][:count]
        if len(best) == count and scores[best[-1]] >= interest[done:].max(initial=0):
            break
    return Ranked(candidates[best], predicted[:, 0, best], predicted[:, 1, best])
