"""The stacking hold-out: questions of every kind that the service will be asked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ml.data.matrix import RatingMatrix, like_rates
from ml.data.splits import Question, latest, places_by, places_in_time, questions
from ml.numerics.arrays import Indices, Mask

MAX_USERS = 10_000
WANTED_NEWCOMERS = 100
MAX_WORK_OVER_ROUNDS = 300_000  # Ratings plus movies: each round fits the components anew.
RANDOM_SHARE = 0.5
NEWCOMER_EVERY = 10
VALIDATION_EVERY = 7
NEW_MOVIE_EVERY = 25
MOVIES_PER_BAND = 8
NEWCOMER_HISTORY_LENGTHS = (0, 1, 2, 3, 5, 7, 10)
NEWCOMER_QUESTION_LENGTH = 10


class Round(NamedTuple):
    known: RatingMatrix  # What the components may learn from.
    is_new_movie: Mask  # They learn nothing of these, from any user.
    training: list[Question]
    validation: list[Question]


def round_count(ratings: RatingMatrix) -> int:
    """A stacker takes the mood of a handful of newcomers for a law, so few users take turns."""
    wanted = WANTED_NEWCOMERS * NEWCOMER_EVERY // ratings.user_count
    affordable = MAX_WORK_OVER_ROUNDS // (len(ratings) + len(ratings.catalogue))
    return max(min(wanted, affordable, NEWCOMER_EVERY), 1)


def stacking_rounds(ratings: RatingMatrix, rng: np.random.Generator) -> Iterator[Round]:
    """Hold ratings out in rounds, as cross-validation does. Large data needs only one.

    Some users are asked for their latest ratings. Others are asked for random ones, or the stackers
    would take every question to continue the viewer's last sitting. Some are hidden altogether and
    play newcomers, since MovieLens has none, and some movies play those added after training.
    """
    places = places_in_time(ratings, rng.random(len(ratings)))
    # Users with ratings to spare come first, so that the smallest data fills every part.
    shuffled = rng.permutation(ratings.user_count)
    order = shuffled[np.argsort(ratings.user_counts[shuffled] < 5, kind="stable")]
    turn = np.argsort(order) + 1
    takes_part = turn <= MAX_USERS
    validates = turn % VALIDATION_EVERY == 0
    movie_turn = _movie_turns(ratings, rng)

    for number in range(round_count(ratings)):
        is_newcomer = takes_part & (turn % NEWCOMER_EVERY == number)
        is_new_movie = movie_turn % NEW_MOVIE_EVERY == number
        at_random = (rng.random(ratings.user_count) < RANDOM_SHARE)[ratings.users]
        shuffled_places = places_by(ratings, rng.random(len(ratings)))
        held_out = latest(ratings, np.where(at_random, shuffled_places, places))
        held_out &= (takes_part & ~is_newcomer)[ratings.users]
        earlier = ratings[~held_out & takes_part[ratings.users]]
        known = ratings[~held_out & ~is_newcomer[ratings.users] & ~is_new_movie[ratings.movies]]
        training, validation = (
            [
                *questions(earlier, ratings[held_out & part[ratings.users]]),
                *newcomer_questions(ratings, places, np.flatnonzero(is_newcomer & part)),
            ]
            for part in (~validates, validates)
        )
        yield Round(known, is_new_movie, training, validation)


def _movie_turns(ratings: RatingMatrix, rng: np.random.Generator) -> Indices:
    """Number the movies so that every `NEW_MOVIE_EVERY`-th makes a stratified sample.

    They alone teach the stackers how well an unseen movie is liked, and a few much-rated ones have
    most of the say. So each band of popularity gives movies from across its range of like rates.
    """
    counts = ratings.movie_counts
    by_popularity = np.lexsort([rng.random(len(counts)), -counts]).argsort()
    bands = by_popularity // (NEW_MOVIE_EVERY * MOVIES_PER_BAND)
    # Every other band runs backward, so that no turn always gets the better movies of its band.
    rates = like_rates(ratings.like_counts, counts) * (-1) ** bands
    order = np.lexsort([by_popularity, rates, bands])
    return order.argsort() + rng.integers(NEW_MOVIE_EVERY)


def newcomer_questions(
    ratings: RatingMatrix,
    places: Indices,
    users: Indices,
    lengths: Sequence[int] = NEWCOMER_HISTORY_LENGTHS,
) -> Iterator[Question]:
    """Given a user's first few ratings, ask for those that follow."""
    for user in users.tolist():
        history, place = (
            ratings.history(user),
            places[ratings.starts[user] : ratings.starts[user + 1]],
        )
        for length in lengths:
            following = history[(place >= length) & (place < length + NEWCOMER_QUESTION_LENGTH)]
            if len(following):
                yield Question(user, history[place < length], following)
