"""From a data set to a model with its report."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ml.classifier_names import BLEND
from ml.data.dataset import Dataset
from ml.data.matrix import Counts, RatingMatrix, like_rates
from ml.data.partitions import Partitioned
from ml.data.splits import TEST_SHARE, held_out_for_test
from ml.errors import TooFewRatingsError
from ml.evaluation import reporting
from ml.evaluation.comparison import Trial
from ml.numerics.parallel import blas_within_cores
from ml.progress import Progress, quiet
from ml.recommender.model import Model
from ml.recommender.report import Borrowed, Measured, Protocol, new_version, report_head
from ml.training.borrowing import lent_ratings
from ml.training.corpus import Corpus
from ml.training.enough import check_like_above, lack_for_lists
from ml.training.learner import Learner
from ml.training.rehearsal import conclude, rehearse
from ml.training.single_movie import SingleMovie

if TYPE_CHECKING:
    import pandas as pd


def train(
    dataset: "Dataset | pd.DataFrame",
    *,
    like_above: float = 3,
    seed: int = 0,
    borrow: Dataset | None = None,
    cluster: str | None = None,
    progress: Progress = quiet,
) -> Model:
    """Fit and evaluate without each user's latest ratings and events; then fit on all.

    With `borrow`, it also learns from that data set's ratings of the same films. `cluster` is the
    address of a Dask scheduler.
    """
    check_like_above(like_above)
    dataset = dataset if isinstance(dataset, Dataset) else Dataset.from_frame(dataset)
    with Corpus.of(dataset, like_above).on(cluster) as corpus:
        return train_on(corpus, seed, borrow, progress)


@blas_within_cores()
def train_on(
    corpus: Corpus,
    seed: int,
    borrow: Dataset | None,
    progress: Progress,
    on_trial: Callable[[Trial], None] | None = None,
) -> Model:
    """`on_trial` is shown the model while it can still be tested."""
    ratings, like_above = corpus.sample, corpus.sample.like_above
    lent = lent_ratings(borrow, ratings.catalogue, like_above, seed) if borrow else None
    if lack := lack_for_lists(ratings.joined(lent) if lent else ratings):
        linked = (
            f" Too few of the movies link to {borrow.name} to make up for that." if borrow else ""
        )
        raise TooFewRatingsError(lack + linked)

    learner, trial, measured = _try_out(corpus, lent, seed, progress)
    if borrow and lent is not None:
        progress("Measuring the same without borrowing", 0.7)
        measured["borrowed"] = _beside_training_alone(borrow.name, corpus, lent, measured, seed)
    version = new_version()
    finish: dict[str, Any] = {
        "version": version,
        "data_fingerprint": corpus.fingerprint,
        "report": {**report_head(version, corpus.facts, like_above), **measured},
        "ranker": trial.model.ranker,
    }
    if on_trial:
        on_trial(trial._replace(model=replace(trial.model, **finish)))
    del trial  # A gigabyte, for ml-32m.
    progress("Fitting on all ratings", 0.8)
    return replace(learner.model(ratings), **finish)


def _try_out(
    corpus: Corpus, lent: RatingMatrix | None, seed: int, progress: Progress
) -> tuple[Learner, Trial, Measured]:
    ratings = corpus.sample
    held_out = held_out_for_test(ratings, seed)
    training, test = ratings[~held_out], ratings[held_out]
    progress("Fitting on the training ratings", 0.05)
    learner = Learner.of(corpus.others, lent, seed)
    if learner.can_fit_likes(ratings):
        learner = learner.with_stacking(training)
    progress("Learning what to recommend", 0.25)
    rehearsal = rehearse(learner, ratings, training, test)

    progress("Evaluating on held-out ratings", 0.55)
    components, stackers = learner.like_parts(training)
    known, verdicts = training.verdicts, test.verdicts
    models, baselines = {}, {}
    if learner.stacking and len(verdicts):
        counts = known.partitioned(learner.others_verdicts()).sum(Counts.of)
        models = learner.stacking.measure(components, stackers, known, counts.ratings, verdicts)
        rates = like_rates(counts.likes, counts.ratings)
        baselines = reporting.baselines(verdicts.liked, rates[verdicts.movies])
    model = learner.assembled(training, components, stackers)
    ranker, ranking = conclude(learner, model, training, rehearsal)
    measured = Measured(
        protocol=_protocol(training, test, corpus.others, seed),
        models=models,
        baselines=baselines,
        cross_validation=learner.cross_validation,
        single_movie=_most_rated_movie(ratings.verdicts),
        ranking=ranking,
        borrowed=None,
    )
    trial = Trial(replace(model, ranker=ranker), training, test, corpus.stored_at[held_out])
    return learner, trial, measured


def _beside_training_alone(
    source: str, corpus: Corpus, lent: RatingMatrix, measured: Measured, seed: int
) -> Borrowed:
    alone: Any = {}
    if not lack_for_lists(corpus.sample):
        alone = _try_out(corpus, None, seed, quiet)[2] if lent else measured
    return Borrowed(
        source=source,
        linked_movies=int(np.count_nonzero(lent.movie_counts)),
        auc_without=alone.get("models", {}).get(BLEND, {}).get("auc"),
        ndcg_without=alone.get("ranking", {}).get("ndcg"),
    )


def _protocol(
    training: RatingMatrix, test: RatingMatrix, others: Partitioned[RatingMatrix], seed: int
) -> Protocol:
    dated = not np.isnan(test.rated_at).all()
    what = "ratings and events" if training.kinds.any() else "ratings"
    whose = "each sampled user's" if others else "each user's"
    description = f"The latest {TEST_SHARE:.0%} of {whose} {what} are held out."
    if not dated:
        description = (
            f"The {what} have no times, so a random {TEST_SHARE:.0%} of {whose} are held out."
        )
    return {
        "split": "next" if dated else "random",
        "description": description if len(test) else f"No user has enough {what} to hold any out.",
        "training_ratings": len(training) + (others.sum(len) if others else 0),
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
