"""From a data set to a model with its report."""

import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from ml.classifier_names import NAIVE_BAYES
from ml.data.dataset import Dataset
from ml.data.matrix import Counts, RatingMatrix
from ml.data.records import HIGHEST_RATING, LOWEST_RATING
from ml.data.splits import TEST_SHARE, held_out_for_test
from ml.errors import DataError, TooFewRatingsError
from ml.evaluation import reporting
from ml.evaluation.comparison import Trial
from ml.evaluation.ranking import measure_ranking
from ml.progress import Progress, quiet
from ml.recommender.model import Model
from ml.recommender.report import Measured, Protocol
from ml.training.fitting import Parts, Stacking
from ml.training.single_movie import SingleMovie
from ml.training.tuning import cross_validate

MIN_USERS, MIN_RATINGS_EACH, MIN_OF_EACH_CLASS = 10, 6, 10


def train(
    dataset: Dataset | pd.DataFrame,
    *,
    like_above: float = 3,
    seed: int = 0,
    progress: Progress = quiet,
    on_trial: Callable[[Trial], None] | None = None,
) -> Model:
    """Cross-validate, fit and evaluate without each user's latest ratings; then fit on all.

    `on_trial` is shown the model in between, while it can still be tested.
    """
    dataset = dataset if isinstance(dataset, Dataset) else Dataset.from_frame(dataset)
    ratings = RatingMatrix.of(dataset, like_above)
    check_enough(ratings)
    held_out = held_out_for_test(ratings, seed)
    training, test = ratings[~held_out], ratings[held_out]
    version = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"

    progress("Cross-validating Naive Bayes", 0.05)
    best, grid = cross_validate(training, seed)
    progress("Fitting on the training ratings", 0.15)
    stacking = Stacking.fit(training, {NAIVE_BAYES: best}, seed)
    parts = stacking.parts(training)
    progress("Evaluating on held-out ratings", 0.6)
    measured = Measured(
        protocol=_protocol(training, test, seed),
        models=stacking.measure(parts, training, test),
        baselines=reporting.baselines(test.liked, Counts.of(training).like_rates[test.movies]),
        cross_validation=grid,
        single_movie=_most_rated_movie(ratings),
        ranking=None,
    )
    described = reporting.assemble(version, dataset, like_above, measured)

    def model_of(learned: RatingMatrix, parts: Parts) -> Model:
        facts = version, dataset.fingerprint, {"like_above": like_above, "seed": seed}, described
        return Model(*facts, learned.catalogue, learned.movie_counts, *parts)

    progress("Evaluating recommendations", 0.68)
    described["ranking"] = measure_ranking(model_of(training, parts), training, test, seed)
    if on_trial:
        on_trial(Trial(model_of(training, parts), training, test))
    del training, parts  # A gigabyte, for ml-32m.
    progress("Fitting on all ratings", 0.78)
    return model_of(ratings, stacking.parts(ratings))


def check_enough(ratings: RatingMatrix) -> None:
    if not LOWEST_RATING <= ratings.like_above < HIGHEST_RATING:
        raise DataError(f"like_above must be from {LOWEST_RATING} to below {HIGHEST_RATING:g}.")
    users = int(np.count_nonzero(ratings.user_counts >= MIN_RATINGS_EACH))
    likes = int(ratings.liked.sum())
    dislikes = len(ratings) - likes
    if users < MIN_USERS or min(likes, dislikes) < MIN_OF_EACH_CLASS:
        raise TooFewRatingsError(
            f"Training needs {MIN_USERS} users with {MIN_RATINGS_EACH} or more ratings each, "
            f"{MIN_OF_EACH_CLASS} likes (above {ratings.like_above:g}) and {MIN_OF_EACH_CLASS} "
            f"dislikes. There are {users} such users, {likes} likes and {dislikes} dislikes."
        )


def _protocol(training: RatingMatrix, test: RatingMatrix, seed: int) -> Protocol:
    dated = not np.isnan(test.rated_at).all()
    return {
        "split": "next" if dated else "random",
        "description": (
            f"The latest {TEST_SHARE:.0%} of each user's ratings are held out."
            if dated
            else f"The ratings have no times, so a random {TEST_SHARE:.0%} of each user's "
            "are held out."
        ),
        "training_ratings": len(training),
        "test_ratings": len(test),
        "test_users": int(np.count_nonzero(test.user_counts)),
        "threshold": 0.5,
        "seed": seed,
    }


def _most_rated_movie(ratings: RatingMatrix) -> dict[str, Any] | None:
    try:
        return SingleMovie(ratings, int(ratings.movie_counts.argmax())).summary()
    except TooFewRatingsError:
        return None
