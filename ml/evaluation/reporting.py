"""Measure predictions of held-out ratings, and put the report together."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ml.data.dataset import Dataset
from ml.data.matrix import RatingMatrix
from ml.data.records import Kind
from ml.errors import DataError
from ml.evaluation.breakdown import HISTORY_LENGTHS, MOVIE_RATING_COUNTS, auc_interval, by_range
from ml.evaluation.classification import curves, figures
from ml.numerics.arrays import Floats, Indices, Mask
from ml.recommender.report import Figures, ModelFigures, Table


def evaluate(test: Dataset, probabilities: ArrayLike, like_above: float = 3) -> dict[str, Any]:
    """The report's figures for anyone's probabilities of a like, one for each of `test.ratings`."""
    liked = test.ratings["rating"].to_numpy() > like_above
    given = np.asarray(probabilities)
    if given.shape != liked.shape or not len(given):
        raise DataError(
            f"Give one probability for each of the {len(liked):,} test ratings, in their order. "
            f"These have the shape {given.shape}."
        )
    if given.dtype.kind not in "biuf" or not ((given >= 0) & (given <= 1)).all():
        raise DataError("Every probability must be a number from 0 to 1.")
    given, users = given.astype(float), test.ratings["user_id"].factorize()[0]
    return {**figures(liked, given), "auc_interval": auc_interval(liked, given, users)}


def model_figures(liked: Mask, probability: Floats, users: Indices, losses: Table) -> ModelFigures:
    return {
        **figures(liked, probability),
        "auc_interval": auc_interval(liked, probability, users),
        "rmse": None,
        "by_history_length": None,
        "by_movie_popularity": None,
        "signals": None,
        "curves": curves(liked, probability) | {"training_loss": losses},
    }


def broken_down(
    training: RatingMatrix,
    movie_counts: Indices,
    test: RatingMatrix,
    predicted: Floats,
    losses: Table,
    signals: Table,
) -> ModelFigures:
    """`predicted` holds the probabilities, and then the expected ratings."""
    (probability, stars), liked = predicted, test.liked
    lengths, popularity = training.user_counts[test.users], movie_counts[test.movies]
    errors = (stars - test.stars)[test.kinds == Kind.RATING]
    return model_figures(liked, probability, test.users, losses) | {
        "rmse": float(np.sqrt(np.mean(errors**2))) if len(errors) else None,
        "by_history_length": by_range(liked, probability, lengths, HISTORY_LENGTHS),
        "by_movie_popularity": by_range(liked, probability, popularity, MOVIE_RATING_COUNTS),
        "signals": signals,
    }


def baselines(liked: Mask, like_rates: Floats) -> dict[str, Figures]:
    return {
        "always_like": figures(liked, np.ones(len(liked))),
        "movie_like_rate": figures(liked, like_rates),
    }
