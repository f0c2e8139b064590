"""Fit the classifiers: signals on some ratings, then final layers on the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ml.evaluation.practice import practice
from ml.evaluation.splits import Question
from ml.matrix import RatingMatrix
from ml.models.base import Classifier, SignalSource
from ml.models.blend import Blend
from ml.models.factor_training import fit_factors
from ml.models.logistic import Examples, fit_layer
from ml.models.naive_bayes import NaiveBayes, Settings
from ml.models.neighbours import Neighbours
from ml.models.variational import Posterior
from ml.parallel import in_blocks


@dataclass(frozen=True)
class Fit:
    classifiers: dict[str, Classifier]
    losses: dict[str, list[dict[str, float]]]
    blend_examples: Examples  # What the blend's layer learned from.
    settings: Settings
    seed: int
    posterior: Posterior

    def refit(self, ratings: RatingMatrix) -> "Fit":
        """Let the signals learn from more ratings. The layers stay as they are."""
        sources, posterior = _fit_sources(ratings, self.settings, self.seed, self.posterior)
        classifiers = {
            name: replace(classifier, source=sources[name])
            for name, classifier in self.classifiers.items()
        }
        return replace(self, classifiers=classifiers, posterior=posterior)


def fit_classifiers(ratings: RatingMatrix, settings: Settings, seed: int) -> Fit:
    return _fit_layers(ratings, settings, seed).refit(ratings)


def _fit_layers(ratings: RatingMatrix, settings: Settings, seed: int) -> Fit:
    """A layer that learned on ratings its signals had seen would trust them far too much."""
    known, for_training, for_validation = practice(ratings, np.random.default_rng(seed))
    sources, posterior = _fit_sources(known, settings, seed)
    classifiers, losses, learned_from = {}, {}, {}
    for name, source in sources.items():
        learned_from[name] = examples(source, for_training, ratings.like_above)
        validation = examples(source, for_validation, ratings.like_above)
        layer, losses[name] = fit_layer(learned_from[name], validation, seed)
        classifiers[name] = Classifier(source, layer)
    return Fit(classifiers, losses, learned_from["blend"], settings, seed, posterior)


def examples(source: SignalSource, asked: Sequence[Question], like_above: float) -> Examples:
    """Compute the signals of every question with the code that serves predictions."""
    signals: list[Any] = [None] * len(asked)

    def compute(block: slice) -> None:
        signals[block] = [source.signals(source.fold_in(q.history), q.movies) for q in asked[block]]

    in_blocks(compute, len(asked), block_size=100)
    stars = np.concatenate([question.stars for question in asked])
    return Examples(np.concatenate(signals), stars > like_above, stars)


def _fit_sources(
    ratings: RatingMatrix, settings: Settings, seed: int, start: Posterior | None = None
) -> tuple[dict[str, SignalSource], Posterior]:
    naive_bayes = NaiveBayes.fit(ratings, settings)
    factors, residuals, posterior = fit_factors(ratings, seed, start)
    blend = Blend(factors, Neighbours.fit(ratings, factors, residuals), naive_bayes)
    return {"blend": blend, "naive_bayes": naive_bayes}, posterior
