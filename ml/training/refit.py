"""A routine retraining: the components learn again, and all that was tuned or measured stands."""

from dataclasses import replace

import numpy as np

from ml.algorithms.base import InterestComponent, LikeComponent, TrainingData
from ml.algorithms.components import COMPONENTS, fit_components
from ml.algorithms.factorization.factors import Factors
from ml.algorithms.factorization.resuming import resumed
from ml.algorithms.naive_bayes import NaiveBayes
from ml.data.dataset import Dataset
from ml.evaluation.comparison import is_as_usual
from ml.numerics.parallel import blas_within_cores
from ml.recommender.model import Model
from ml.recommender.report import FullTraining, new_version, report_head
from ml.training.borrowing import lent_ratings
from ml.training.corpus import Corpus
from ml.training.enough import lack_for_likes
from ml.training.learner import Learner

MIN_ENTRIES = 50_000  # With fewer, a full training takes seconds.
# Since the last full training.
MAX_ARRIVED_SHARE, MAX_LOST_SHARE, MAX_SECONDS = 0.2, 0.05, 30 * 86_400
UNCHECKED_SHARE = 0.02  # So few arrivals cannot spoil a model.


def full_training(model: Model) -> FullTraining:
    """The training that tuned and measured what this model uses."""
    facts = model.report["dataset"]
    return model.report.get("refit_of") or {
        "model_version": model.version,
        "trained_at": model.report["trained_at"],
        "entries": facts["ratings"] + facts["events"],
        "read_at": facts["read_at"],
    }


def can_refit(active: Model, corpus: Corpus) -> bool:
    """Whether the data is still much the same."""
    full, sample = full_training(active), corpus.sample
    is_of_this_release = all(
        kind.name in active.components
        and (kind is NaiveBayes or active.components[kind.name].settings == kind.defaults)
        for kind in COMPONENTS
        if active.stackers or issubclass(kind, InterestComponent)
    )
    if not (
        is_of_this_release
        and (active.stackers or lack_for_likes(sample.verdicts))
        and len(corpus) >= max(MIN_ENTRIES, (1 - MAX_LOST_SHARE) * full["entries"])
        and corpus.facts["read_at"] - full["read_at"] <= MAX_SECONDS
        and np.mean(corpus.stored_at > full["read_at"]) <= MAX_ARRIVED_SHARE
    ):
        return False
    is_new = corpus.stored_at > active.report["dataset"]["read_at"]
    return bool(is_new.mean() <= UNCHECKED_SHARE) or is_as_usual(active, sample, is_new)


@blas_within_cores()
def refit(active: Model, corpus: Corpus, borrow: Dataset | None = None) -> Model:
    """The factors start from the active model's. The stackers and the ranker are kept."""
    seed, sample = active.settings["seed"], corpus.sample
    lent = lent_ratings(borrow, sample.catalogue, sample.like_above, seed) if borrow else None
    learner, components = Learner.of(corpus.others, lent, seed), {}
    if active.stackers:
        start = resumed(active.components[Factors.name], active.catalogue, sample.catalogue)
        tuned = {NaiveBayes.name: active.components[NaiveBayes.name].settings}
        data = TrainingData.of(learner.pooled(sample)[0], seed, learner.others_verdicts())
        data.workings[Factors.name] = start
        components = fit_components(data, tuned, LikeComponent)
    version = new_version()
    head = report_head(version, corpus.facts, sample.like_above)
    return replace(
        learner.assembled(sample, components, active.stackers),
        version=version,
        data_fingerprint=corpus.fingerprint,
        report={**active.report, **head, "refit_of": full_training(active)},
        ranker=active.ranker,
    )
