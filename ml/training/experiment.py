"""The whole single-movie experiment, as a report with the same keys as a model's."""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from ml.data.dataset import Dataset
from ml.data.matrix import RatingMatrix
from ml.data.splits import TEST_SHARE
from ml.evaluation import report
from ml.evaluation.breakdown import auc_interval
from ml.evaluation.classification import curves, figures
from ml.progress import Progress, quiet
from ml.training.fitting import fit_classifiers
from ml.training.pipeline import check_enough
from ml.training.single_movie import RANDOM_STATE, SingleMovie
from ml.training.tuning import cross_validate


def run_single_movie(
    dataset: Dataset,
    movie_id: int,
    *,
    like_above: float = 3,
    seed: int = 0,
    progress: Progress = quiet,
) -> dict[str, Any]:
    ratings = RatingMatrix.of(dataset, like_above)
    check_enough(ratings)
    experiment = SingleMovie(ratings, ratings.catalogue.index(movie_id))
    liked = experiment.liked[experiment.test]
    like_rate = np.full(len(liked), experiment.liked[experiment.training].mean())

    progress("Cross-validating the textbook model", 0.05)
    grid = experiment.cross_validate(np.arange(len(experiment.liked)))
    refit = experiment.refit()
    probability = experiment.predict(alpha=1, fit_prior=True)
    textbook: dict[str, Any] = figures(liked, probability) | {
        "auc_interval": auc_interval(liked, probability, users=np.arange(len(liked))),
        "curves": curves(liked, probability) | {"training_loss": []},
    }

    progress("Fitting the blend without the test users' ratings of this movie", 0.2)
    held_out = np.isin(np.arange(len(ratings)), experiment.rows[experiment.test])
    training, test = ratings[~held_out], ratings[held_out]
    fit = fit_classifiers(training, cross_validate(training, seed)[0], seed)
    blend = report.measure(fit, training, test)["blend"]
    return {
        "model_version": None,
        "trained_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "dataset": report.describe(dataset),
        "like_above": like_above,
        "protocol": {
            "split": "single_movie",
            "description": (
                f"A random {TEST_SHARE:.0%} of the users who rated {experiment.movie.title} "
                "are held out."
            ),
            "training_ratings": len(experiment.training),
            "test_ratings": len(liked),
            "test_users": len(liked),
            "threshold": 0.5,
            "seed": RANDOM_STATE,
        },
        "models": {"blend": blend, "naive_bayes": dict.fromkeys(blend) | textbook},
        "baselines": report.baselines(liked, like_rate),
        "cross_validation": grid,
        "single_movie": experiment.summary() | {"refit": refit},
        "ranking": None,
    }
