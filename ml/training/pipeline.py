"""From a data set to a model with its report."""

import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from ml.algorithms.item_item import fit_next_watch
from ml.algorithms.naive_bayes import smoothed_like_rates
from ml.data.dataset import Dataset
from ml.data.matrix import RatingMatrix
from ml.data.records import HIGHEST_RATING, LOWEST_RATING
from ml.data.splits import TEST_SHARE, latest, places_in_time
from ml.errors import DataError, TooFewRatingsError
from ml.evaluation import report
from ml.evaluation.comparison import Trial
from ml.evaluation.ranking import measure_ranking
from ml.progress import Progress, quiet
from ml.recommender.model import Model
from ml.training.fitting import fit_classifiers
from ml.training.single_movie import SingleMovie
from ml.training.tuning import cross_validate

MIN_USERS, MIN_RATINGS_EACH, MIN_OF_EACH_CLASS = 10, 6, 10
MAX_TEST_USERS = 20_000  # Enough for three decimals, however large the data.


def train(
    dataset: Dataset,
    *,
    like_above: float = 3,
    seed: int = 0,
    progress: Progress = quiet,
    on_trial: Callable[[Trial], None] | None = None,
) -> Model:
    """Cross-validate, fit and evaluate without each user's latest ratings; then fit on all.

    `on_trial` is shown the model in between, while it can still be tested.
    """
    ratings = RatingMatrix.of(dataset, like_above)
    check_enough(ratings)
    rng = np.random.default_rng(seed)
    held_out = latest(ratings, places_in_time(ratings, rng.random(len(ratings))))
    candidates = np.unique(ratings.users[held_out])
    held_out &= np.isin(ratings.users, rng.permutation(candidates)[:MAX_TEST_USERS])
    training, test = ratings[~held_out], ratings[held_out]

    progress("Cross-validating Naive Bayes", 0.05)
    settings, grid = cross_validate(training, seed)
    progress("Fitting on the training ratings", 0.15)
    fit = fit_classifiers(training, settings, seed)
    progress("Evaluating on held-out ratings", 0.55)
    measured = report.measure(fit, training, test)
    progress("Evaluating recommendations", 0.65)
    next_watch = fit_next_watch(training, seed)
    ranking = measure_ranking(fit.classifiers["blend"], next_watch, training, test, seed)

    now = datetime.now(UTC)
    version = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    described = {
        "model_version": version,
        "trained_at": f"{now:%Y-%m-%dT%H:%M:%SZ}",
        "dataset": report.describe(dataset),
        "like_above": like_above,
        "protocol": _protocol(training, test, seed),
        "models": measured,
        "baselines": report.baselines(test.liked, smoothed_like_rates(training)[test.movies]),
        "cross_validation": grid,
        "single_movie": _most_rated_movie(ratings),
        "ranking": ranking,
    }
    chosen = {"like_above": like_above, "seed": seed}
    model_of = partial(Model, version, dataset.fingerprint, chosen, described, ratings.catalogue)
    if on_trial:
        on_trial(
            Trial(model_of(training.movie_counts, fit.classifiers, next_watch), training, test)
        )
    del training, next_watch  # A gigabyte, for ml-32m.
    progress("Fitting on all ratings", 0.78)
    fit = fit.refit(ratings)
    return model_of(ratings.movie_counts, fit.classifiers, fit_next_watch(ratings, seed))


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


def _protocol(training: RatingMatrix, test: RatingMatrix, seed: int) -> dict[str, Any]:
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
