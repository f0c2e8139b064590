"""Ways to hold ratings out, and the questions that they then pose to a model."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ml.data.dataset import Dataset
from ml.data.history import History, is_verdict
from ml.data.matrix import RatingMatrix
from ml.numerics.arrays import Floats, Indices, Mask
from ml.numerics.parallel import in_blocks

TEST_SHARE = 0.2
MAX_TEST_USERS = 20_000  # Enough for three decimals, however large the data.


class Question(NamedTuple):
    """Given this history, what did the user make of these movies? A model is not told when."""

    user: int
    history: History
    answers: History


def places_in_time(ratings: RatingMatrix, tie_break: Floats) -> Indices:
    """Number each user's ratings from 0, oldest first. Those with no time count as the oldest."""
    return places_by(ratings, tie_break, np.fmax(ratings.rated_at, -1))


def places_by(ratings: RatingMatrix, *keys: Floats) -> Indices:
    """Number each user's ratings from 0, in order of the last key, then of those before it."""
    places = np.empty(len(ratings), dtype=np.int32)
    spans = list(pairwise(ratings.starts.tolist()))

    def number(users: slice) -> None:
        # Many short sorts stay in the processor's cache, and one long one would not.
        for start, end in spans[users]:
            places[start:end][np.lexsort([key[start:end] for key in keys])] = np.arange(end - start)

    in_blocks(number, len(spans), block_size=1000)
    return places


def latest(ratings: RatingMatrix, places: Indices, share: float = TEST_SHARE) -> Mask:
    """Mark the last `share` of each user's ratings, rounded down."""
    held_out: Mask = places >= np.ceil((1 - share) * ratings.user_counts)[ratings.users]
    return held_out


def held_out_for_test(ratings: RatingMatrix, seed: int) -> Mask:
    """The report's split: each user's latest verdicts, and their latest other events."""
    rng, held_out = np.random.default_rng(seed), np.zeros(len(ratings), dtype=bool)
    for rows in (verdicts := is_verdict(ratings.kinds), ~verdicts):
        if rows.any():
            part = ratings[rows]
            held_out[rows] = latest(part, places_in_time(part, rng.random(len(part))))
    candidates = np.unique(ratings.users[held_out])
    return held_out & np.isin(ratings.users, rng.permutation(candidates)[:MAX_TEST_USERS])


def split(dataset: Dataset, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Return the training and test parts that the report of `train(dataset, seed=seed)` uses."""
    matrix = RatingMatrix.of(dataset, like_above=3)
    held_out, ratings, events = held_out_for_test(matrix, seed), dataset.ratings, dataset.events
    rated, happened = (held_out[matrix.rows_of(rows)] for rows in (ratings, events))
    return (
        replace(dataset, ratings=ratings[~rated], events=events[~happened]),
        replace(dataset, ratings=ratings[rated], events=events[happened]),
    )


def questions(known: RatingMatrix, asked: RatingMatrix) -> list[Question]:
    """Pose one question for each user with a rating in `asked`."""
    users = np.flatnonzero(asked.user_counts).tolist()
    return [Question(user, known.history(user), asked.history(user)) for user in users]


def with_a_like(known: RatingMatrix, asked: RatingMatrix, limit: int, seed: int) -> list[Question]:
    """The same for a sample of the users who went on to like or watch something."""
    users = np.random.default_rng(seed).permutation(np.unique(asked.users[asked.liked]))[:limit]
    return [Question(user, known.history(user), asked.history(user)) for user in users.tolist()]
