"""Whether there is enough to learn from. Each check says what is lacking, or returns None."""

import numpy as np

from ml.data.matrix import RatingMatrix
from ml.data.records import (
    HIGHEST_RATING,
    LOWEST_RATING,
    MIN_ENTRIES_EACH,
    MIN_OF_EACH_CLASS,
    MIN_USERS,
    NEEDED_FOR_LIKES,
)
from ml.errors import DataError


def check_like_above(like_above: float) -> None:
    if not LOWEST_RATING <= like_above < HIGHEST_RATING:
        raise DataError(f"like_above must be from {LOWEST_RATING} to below {HIGHEST_RATING:g}.")


def lack_for_lists(activity: RatingMatrix) -> str | None:
    users = _regulars(activity)
    if users >= MIN_USERS:
        return None
    return (
        f"Training needs {MIN_USERS} users with {MIN_ENTRIES_EACH} or more ratings or events each. "
        f"There are {users} such users."
    )


def lack_for_likes(verdicts: RatingMatrix) -> str | None:
    users, likes = _regulars(verdicts), int(verdicts.liked.sum())
    dislikes = len(verdicts) - likes
    if users >= MIN_USERS and min(likes, dislikes) >= MIN_OF_EACH_CLASS:
        return None
    return (
        f"{NEEDED_FOR_LIKES} There are {users} such users, {likes} likes and {dislikes} dislikes."
    )


def _regulars(ratings: RatingMatrix) -> int:
    return int(np.count_nonzero(ratings.user_counts >= MIN_ENTRIES_EACH))
