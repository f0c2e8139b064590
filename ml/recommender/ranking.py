"""Rank the movies that one viewer, or a group, has not rated."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ml.algorithms.head import HeadIndex
from ml.algorithms.ranker import Ranker
from ml.algorithms.stacking import Classifier
from ml.algorithms.viewer import Viewer
from ml.data.records import Movie
from ml.numerics.arrays import Floats, Indices, Mask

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
    ranker: Ranker,
    viewers: Sequence[Viewer],
    allowed: Mask,
    count: int,
    min_probability: float = 0,
) -> Ranked:
    """Return exactly the best `count` movies, while predicting only a few more than that.

    No probability is above 1, so a movie's interest bounds its score. Movies are predicted in
    order of interest until the next one's bound cannot reach the list. In a group, a movie that
    one member puts out of reach is not predicted for the others.
    """
    unrated, head = allowed.copy(), ranker.head
    for viewer in viewers:
        unrated[viewer.history.movies] = False
    is_open = np.append(unrated.take(head.movies), True)
    # Each member has the same say, however long their history.
    interest = np.zeros(len(is_open), dtype=np.float32)
    for viewer in viewers:
        own = ranker.interest(viewer) * is_open
        interest += own / own.max()

    caution = ranker.settings.caution if len(viewers) == 1 else ranker.settings.group_caution
    best, scores = np.empty(0, dtype=np.intp), np.empty(0)
    predicted = np.empty((len(viewers), 2, 0))
    for movies in _in_batches(_in_order(head, np.argsort(-interest), len(unrated)), unrated):
        bar = scores[-1] if len(best) == count else 0
        bounds = interest.take(head(movies))
        if bounds[0] <= bar:
            break
        scored, hopeful = np.empty((len(viewers), 2, len(movies))), np.arange(len(movies))
        for member, viewer in zip(scored, viewers, strict=True):
            chances, _ = member[:, hopeful] = classifier.score(viewer, movies[hopeful])
            in_reach = bounds[hopeful] * chances**caution > bar
            hopeful = hopeful[in_reach & (chances >= min_probability)]
        if len(hopeful):
            scored = scored.take(hopeful, axis=2)
            scores = np.append(scores, bounds[hopeful] * scored[:, 0].min(axis=0) ** caution)
            # Of equal scores the first met stays ahead, so every page is cut from one ranking.
            kept = np.argsort(-scores, kind="stable")[:count]
            best, scores = np.append(best, movies[hopeful])[kept], scores[kept]
            predicted = np.concatenate([predicted, scored], axis=2).take(kept, axis=2)
    return Ranked(best, predicted[:, 0], predicted[:, 1])


def _in_order(head: HeadIndex, order: Indices, movie_count: int) -> Iterator[Indices]:
    """Yield runs of movies in this order of all rows. The tail's are found only if reached."""
    tail_at = int(order.argmax())
    yield head.movies.take(order[:tail_at])
    yield np.flatnonzero(head(np.arange(movie_count)) == len(head))
    yield head.movies.take(order[tail_at + 1 :])


def _in_batches(runs: Iterable[Indices], wanted: Mask) -> Iterator[Indices]:
    """Cut the wanted movies into batches that grow: most lists are settled by the first few."""
    size = FIRST_BATCH
    for run in runs:
        rest = run[wanted.take(run)]
        while len(rest):
            yield rest[:size]
            rest, size = rest[size:], size * 3 // 2
