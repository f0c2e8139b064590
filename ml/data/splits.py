"""Ways to hold ratings out, and the questions that they then pose to a model."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ml.data.dataset import Dataset
from ml.data.history import History
from ml.data.matrix import RatingMatrix, index
from ml.numerics.arrays import Floats, Indices, Mask

TEST_SHARE = 0.2
MAX_TEST_USERS = 20_000  # Enough for three decimals, however large the data.


class Question(NamedTuple):
    """Given this history, how were these movies rated? When they were rated is not told."""

    history: History
    movies: Indices
    stars: Floats


def places_in_time(ratings: RatingMatrix, tie_break: Floats) -> Indices:
    """Number each user's ratings from 0, oldest first. Those with no time count as the oldest."""
    return places_by(ratings, tie_break, np.fmax(ratings.rated_at, -1))


def places_by(ratings: RatingMatrix, *keys: Floats) -> Indices:
    """Number each user's ratings from 0, in order of the last key, then of those before it."""
    places = np.empty(len(ratings), dtype=np.int32)
    # Many short sorts stay in the processor's cache, and one long one would not.
    for start, end in pairwise(ratings.starts.tolist()):
        places[start + np.lexsort([key[start:end] for key in keys])] = np.arange(end - start)
    return places


def latest(ratings: RatingMatrix, places: Indices, share: float = TEST_SHARE) -> Mask:
    """Mark the last `share` of each user's ratings, rounded down."""
    held_out: Mask = places >= np.ceil((1 - share) * ratings.user_counts)[ratings.users]
    return held_out


def held_out_for_test(ratings: RatingMatrix, seed: int) -> Mask:
    """The report's split: each user's latest ratings, with ties broken at random."""
    rng = np.random.default_rng(seed)
    held_out = latest(ratings, places_in_time(ratings, rng.random(len(ratings))))
    candidates = np.unique(ratings.users[held_out])
    return held_out & np.isin(ratings.users, rng.permutation(candidates)[:MAX_TEST_USERS])


def split(dataset: Dataset, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Return the training and test parts that the report of `train(dataset, seed=seed)` uses."""
    ratings, order = index(dataset, like_above=0)
    is_test = np.empty(len(ratings), dtype=bool)
    is_test[order] = held_out_for_test(ratings, seed)
    rows = dataset.ratings
    return replace(dataset, ratings=rows[~is_test]), replace(dataset, ratings=rows[is_test])


def questions(known: RatingMatrix, asked: RatingMatrix) -> list[Question]:
    """Pose one question for each user with a rating in `asked`."""
    users = np.flatnonzero(asked.user_counts).tolist()
    answers = ((user, asked.history(user)) for user in users)
    return [Question(known.history(user), answer.movies, answer.stars) for user, answer in answers]
