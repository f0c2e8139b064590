"""Measure fitted classifiers on held-out ratings."""

from typing import Any

import numpy as np

from ml.data.dataset import Dataset
from ml.data.matrix import RatingMatrix
from ml.data.splits import questions
from ml.evaluation.breakdown import (
    HISTORY_LENGTHS,
    MOVIE_RATING_COUNTS,
    auc_interval,
    by_range,
    contributions,
)
from ml.evaluation.classification import curves, figures
from ml.numerics.arrays import Floats, Mask
from ml.training.fitting import Fit, examples


def describe(dataset: Dataset) -> dict[str, Any]:
    return {
        "name": dataset.name,
        "users": len(dataset.users),
        "movies": len(dataset.movies),
        "ratings": len(dataset.ratings),
        "synthetic": dataset.synthetic,
        "read_at": dataset.read_at,
    }


def measure(fit: Fit, training: RatingMatrix, test: RatingMatrix) -> dict[str, dict[str, Any]]:
    """Return the figures of each classifier, which was fitted on `training`."""
    asked, liked = questions(training, test), test.liked
    history_lengths = training.user_counts[test.users]
    popularity = training.movie_counts[test.movies]
    models = {}
    for name, classifier in fit.classifiers.items():
        held_out = examples(classifier.source, asked, test.like_above)
        probability, stars = classifier.layer(held_out.signals)
        models[name] = figures(liked, probability) | {
            "rmse": float(np.sqrt(np.mean((stars - test.stars) ** 2))),
            "auc_interval": auc_interval(liked, probability, test.users),
            "by_history_length": by_range(liked, probability, history_lengths, HISTORY_LENGTHS),
            "by_movie_popularity": by_range(liked, probability, popularity, MOVIE_RATING_COUNTS),
            "signals": contributions(fit.blend_examples, held_out) if name == "blend" else [],
            "curves": curves(liked, probability) | {"training_loss": fit.losses[name]},
        }
    return models


def baselines(liked: Mask, like_rates: Floats) -> dict[str, Any]:
    return {
        "always_like": figures(liked, np.ones(len(liked))),
        "movie_like_rate": figures(liked, like_rates),
    }
