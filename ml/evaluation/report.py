"""Measure fitted classifiers on held-out ratings."""

from typing import Any

import numpy as np

from ml.arrays import Floats, Mask
from ml.dataset import Dataset
from ml.evaluation.classification import curves, figures
from ml.evaluation.splits import questions
from ml.fitting import Fit, examples
from ml.matrix import RatingMatrix
from ml.models.naive_bayes import smoothed_like_rates


def describe(dataset: Dataset) -> dict[str, Any]:
    return {
        "name": dataset.name,
        "users": len(dataset.users),
        "movies": len(dataset.movies),
        "ratings": len(dataset.ratings),
        "synthetic": dataset.synthetic,
    }


def measure(fit: Fit, training: RatingMatrix, test: RatingMatrix) -> dict[str, Any]:
    """Return the report's `models` and `baselines`."""
    asked = questions(training, test)
    models = {}
    for name, classifier in fit.classifiers.items():
        signals = examples(classifier.source, asked, test.like_above).signals
        probability, stars = classifier.layer(signals.T)
        models[name] = figures(test.liked, probability) | {
            "rmse": float(np.sqrt(np.mean((stars - test.stars) ** 2))),
            "curves": curves(test.liked, probability) | {"training_loss": fit.losses[name]},
        }
    like_rates = smoothed_like_rates(training)[test.movies]
    return {"models": models, "baselines": baselines(test.liked, like_rates)}


def baselines(liked: Mask, like_rates: Floats) -> dict[str, Any]:
    return {
        "always_like": figures(liked, np.ones(len(liked))),
        "movie_like_rate": figures(liked, like_rates),
    }
