"""Fit the classifiers: signals on some ratings, then final layers on the others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ml.algorithms.base import Classifier, SignalSource
from ml.algorithms.factorization.learning import fit_factors
from ml.algorithms.factorization.variational import Posterior
from ml.algorithms.item_knn import Neighbours
from ml.algorithms.naive_bayes import NaiveBayes, Settings
from ml.algorithms.rating_style import Blend
from ml.algorithms.stacking import Layer
from ml.data.matrix import RatingMatrix
from ml.data.splits import Question
from ml.models.anchor import anchored
from ml.numerics.parallel import in_blocks
from ml.training.hold_out import practice
from ml.training.stacker import Examples, fit_layer


@dataclass(frozen=True)
class Fit:
    classifiers: dict[str, Classifier]
    layers: dict[str, Layer]  # As trained, before `anchored`.
    losses: dict[str, list[dict[str, float]]]
    blend_examples: Examples  # What the blend's layer learned from.
    settings: Settings
    seed: int
    posterior: Posterior

    def refit(self, ratings: RatingMatrix) -> "Fit":
        """Let the signals learn from more ratings. The layers are not trained again."""
        sources, posterior = _fit_sources(ratings, self.settings, self.seed, self.posterior)
        classifiers = {
            name: anchored(Classifier(sources[name], layer), ratings)
            for name, layer in self.layers.items()
        }
        return replace(self, classifiers=classifiers, posterior=posterior)


def fit_classifiers(ratings: RatingMatrix, settings: Settings, seed: int) -> Fit:
    return _fit_layers(ratings, settings, seed).refit(ratings)


def _fit_layers(ratings: RatingMatrix, settings: Settings, seed: int) -> Fit:
    """A layer that learned on ratings its signals had seen would trust them far too much."""
    training: dict[str, list[Examples]] = defaultdict(list)
    validation: dict[str, list[Examples]] = defaultdict(list)
    for known, for_training, for_validation in practice(ratings, np.random.default_rng(seed)):
        # Never from the last round's posterior, which has seen this round's answers.
        sources, posterior = _fit_sources(known, settings, seed)
        for name, source in sources.items():
            training[name].append(examples(source, for_training, ratings.like_above))
            validation[name].append(examples(source, for_validation, ratings.like_above))
    classifiers, losses, learned_from = {}, {}, {}
    for name, source in sources.items():
        learned_from[name] = _joined(training.pop(name))
        layer, losses[name] = fit_layer(learned_from[name], _joined(validation[name]), seed)
        classifiers[name] = Classifier(source, layer)
    layers = {name: classifier.layer for name, classifier in classifiers.items()}
    return Fit(classifiers, layers, losses, learned_from["blend"], settings, seed, posterior)


def _joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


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
