"""From a data set to a model with its report."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from ml.classifier_names import BLEND
from ml.data.dataset import Dataset
from ml.data.matrix import RatingMatrix, like_rates
from ml.data.splits import TEST_SHARE, held_out_for_test
from ml.errors import TooFewRatingsError
from ml.evaluation import reporting
from ml.evaluation.comparison import Trial
from ml.numerics.parallel import blas_within_cores
from ml.progress import Progress, quiet
from ml.recommender.model import Model
from ml.recommender.report import Borrowed, Measured, Protocol
from ml.training.borrowing import lent_ratings
from ml.training.enough import check_like_above, lack_for_likes, lack_for_lists
from ml.training.learner import Learner
from ml.training.rehearsal import rehearse
from ml.training.single_movie import SingleMovie


@blas_within_cores()
def train(
    dataset: Dataset | pd.DataFrame,
    *,
    like_above: float = 3,
    seed: int = 0,
    borrow: Dataset | None = None,
    progress: Progress = quiet,
    on_trial: Callable[[Trial], None] | None = None,
) -> Model:
    """Fit and evaluate without each user's latest ratings and events; then fit on all.

    With `borrow`, it also learns from that data set's ratings of the same films. `on_trial` is
    shown the model while it can still be tested.
    """
    check_like_above(like_above)
    dataset = dataset if isinstance(dataset, Dataset) else Dataset.from_frame(dataset)
    ratings = RatingMatrix.of(dataset, like_above)
    lent = lent_ratings(borrow, ratings.catalogue, like_above, seed) if borrow else None
    if lack := lack_for_lists(ratings.joined(lent) if lent else ratings):
        linked = (
            f" Too few of the movies link to {borrow.name} to make up for that." if borrow else ""
        )
        raise TooFewRatingsError(lack + linked)

    learner, trial, measured = _try_out(ratings, lent, seed, progress)
    if borrow and lent is not None:
        progress("Measuring the same without borrowing", 0.7)
        measured["borrowed"] = _beside_training_alone(borrow.name, ratings, lent, measured, seed)
    version = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    finish: dict[str, Any] = {
        "version": version,
        "data_fingerprint": dataset.fingerprint,
        "report": reporting.assemble(version, dataset, like_above, measured),
        "ranker": trial.model.ranker,
    }
    if on_trial:
        on_trial(trial._replace(model=replace(trial.model, **finish)))
    del trial  # A gigabyte, for ml-32m.
    progress("Fitting on all ratings", 0.8)
    return replace(learner.model(ratings), **finish)


def _try_out(
    ratings: RatingMatrix, lent: RatingMatrix | None, seed: int, progress: Progress
) -> tuple[Learner, Trial, Measured]:
    held_out = held_out_for_test(ratings, seed)
    training, test = ratings[~held_out], ratings[held_out]
    progress("Fitting on the training ratings", 0.05)
    likes = not lack_for_likes((ratings.joined(lent) if lent else ratings).verdicts)
    learner = Learner.fit(training, lent, seed, likes)
    model = learner.model(training)

    progress("Evaluating on held-out ratings", 0.35)
    known, verdicts = training.verdicts, test.verdicts
    models, baselines = {}, {}
    if learner.stacking and len(verdicts):
        models = learner.stacking.measure(model.components, model.stackers, known, verdicts)
        rates = like_rates(known.like_counts, known.movie_counts)
        baselines = reporting.baselines(verdicts.liked, rates[verdicts.movies])
    progress("Learning what to recommend", 0.45)
    ranker, ranking = rehearse(learner, model, ratings, training, test)
    measured = Measured(
        protocol=_protocol(training, test, seed),
        models=models,
        baselines=baselines,
        cross_validation=learner.cross_validation,
        single_movie=_most_rated_movie(ratings.verdicts),
        ranking=ranking,
        borrowed=None,
    )
    return learner, Trial(replace(model, ranker=ranker), training, test), measured


def _beside_training_alone(
    source: str, ratings: RatingMatrix, lent: RatingMatrix, measured: Measured, seed: int
) -> Borrowed:
    alone: Any = {}
    if not lack_for_lists(ratings):
        alone = _try_out(ratings, None, seed, quiet)[2] if lent else measured
    return Borrowed(
        source=source,
        linked_movies=int(np.count_nonzero(lent.movie_counts)),
        auc_without=alone.get("models", {}).get(BLEND, {}).get("auc"),
        ndcg_without=alone.get("ranking", {}).get("ndcg"),
    )


def _protocol(training: RatingMatrix, test: RatingMatrix, seed: int) -> Protocol:
    dated = not np.isnan(test.rated_at).all()
    what = "ratings and events" if training.kinds.any() else "ratings"
    description = f"The latest {TEST_SHARE:.0%} of each user's {what} are held out."
    if not dated:
        description = (
            f"The {what} have no times, so a random {TEST_SHARE:.0%} of each user's are held out."
        )
    return {
        "split": "next" if dated else "random",
        "description": description if len(test) else f"No user has enough {what} to hold any out.",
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
