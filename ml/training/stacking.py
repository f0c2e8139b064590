"""Fit the classifiers: like components on some verdicts, then the stackers on the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ml.algorithms.base import LikeComponent, TrainingData
from ml.algorithms.components import fit_components
from ml.algorithms.pairs import Pairs
from ml.algorithms.stacking import Classifier, Features, Stacker, signal_groups
from ml.algorithms.viewer import Viewer
from ml.classifier_names import BLEND, NAIVE_BAYES
from ml.data.matrix import NO_OTHERS, RatingMatrix
from ml.data.partitions import Partitioned
from ml.data.splits import Question, questions
from ml.evaluation.reporting import broken_down
from ml.numerics.arrays import Indices, Mask
from ml.numerics.memory import release_freed
from ml.numerics.parallel import in_blocks
from ml.recommender.report import ModelFigures, Table
from ml.training.hints import hinted, hints
from ml.training.hold_out import stacking_rounds
from ml.training.stacker import Examples, anchored, contributions, fit_stacker, recalibrated

# The blend reads every signal, and each of these times those listed beside it.
_LENGTH, _NEWCOMER = "rating_style.log_length", "rating_style.newcomer"
INTERACTIONS = {
    "factors.score": [
        *(_LENGTH, _NEWCOMER, "rating_style.settled_variance"),
        *("factors.log_popularity", "factors.consensus", "factors.unlearned"),
        *(f"rating_style.share_of_{stars}" for stars in (1, 3, 5)),
    ],
    "factors.implicit_score": [_NEWCOMER],
    "factors.item_bias": [_LENGTH],
    "factors.unlearned": [_LENGTH],
    "factors.log_popularity": [_NEWCOMER],
    "item_knn.factor_cosine": [_NEWCOMER],
    "naive_bayes.like_rate": [_NEWCOMER],
}
REDUNDANT = "rating_style.share_of_1"  # The shares sum to 1.


@dataclass(frozen=True)
class Stacking:
    """What the stacking hold-out taught. Components may then learn from any ratings."""

    settings: Mapping[str, Any]  # By component, where they are not its defaults.
    seed: int
    stackers: dict[str, Stacker]
    losses: dict[str, Table]
    blend_examples: Examples
    workings: dict[str, Any]  # Of the latest fit, where the next one starts.

    @classmethod
    def fit(
        cls,
        ratings: RatingMatrix,
        settings: Mapping[str, Any],
        seed: int,
        own_users: int | None = None,
        others: Partitioned[RatingMatrix] = NO_OTHERS,
    ) -> "Stacking":
        """A stacker that learned on ratings its signals had seen would trust them far too much.

        Users from `own_users` on are borrowed. The `others` teach the components alone.
        """
        parts: list[list[Examples]] = []
        for known, is_new_movie, *asked in stacking_rounds(ratings, np.random.default_rng(seed)):
            # Never from the last round's workings, which have seen this round's answers.
            data = TrainingData.of(known, seed, others.map(_without, is_new_movie))
            components = fit_components(data, settings, LikeComponent)
            names = _feature_names(components)
            parts.append([_examples(known, components, names[BLEND], one) for one in asked])
        learned, checked = map(_joined, zip(*parts, strict=True))
        stackers, losses = {}, {}
        for name, features in names.items():
            examples = [_only(one, names[BLEND], features) for one in (learned, checked)]
            stackers[name], losses[name] = fit_stacker(features, examples[0], examples[1], seed)
            if name == BLEND:
                varied = hints(known, components, features, seed)
                stackers[name] = hinted(stackers[name], learned.features, varied)
            if own_users is not None and own_users < ratings.user_count:
                own = Examples(*(one[learned.users < own_users] for one in examples[0]))
                stackers[name] = recalibrated(stackers[name], own)
        return cls(settings, seed, stackers, losses, learned.thinned(), data.workings)

    def parts(
        self,
        ratings: RatingMatrix,
        afresh: bool = False,
        others: Partitioned[RatingMatrix] = NO_OTHERS,
    ) -> tuple[dict[str, Any], dict[str, Stacker]]:
        """Fit the components on these verdicts, and return them with the stackers."""
        data = replace(
            TrainingData.of(ratings, self.seed, others), workings={} if afresh else self.workings
        )
        components = fit_components(data, self.settings, LikeComponent)
        stranger = Viewer(ratings.history(0)[:0], ratings.catalogue, components)
        return components, {
            name: anchored(one, stranger, ratings) for name, one in self.stackers.items()
        }

    def measure(
        self,
        components: dict[str, Any],
        stackers: dict[str, Stacker],
        training: RatingMatrix,
        movie_counts: Indices,
        test: RatingMatrix,
    ) -> dict[str, ModelFigures]:
        """The figures of each classifier, whose parts were fitted on `training`."""
        release_freed()
        names, models = stackers[BLEND].features, {}
        held_out = _examples(training, components, names, questions(training, test))
        for name, stacker in stackers.items():
            groups = Classifier(stacker, components).features.groups
            signals = contributions(self.blend_examples, held_out, groups) if name == BLEND else []
            predicted = stacker(_only(held_out, names, stacker.features).features)
            models[name] = broken_down(
                training, movie_counts, test, predicted, self.losses[name], signals
            )
        return models


def _without(ratings: RatingMatrix, movies: Mask) -> RatingMatrix:
    return ratings[~movies[ratings.movies]]


def _feature_names(components: Mapping[str, LikeComponent]) -> dict[str, list[str]]:
    signals = [name for one in components.values() for name in signal_groups(one)]
    products = [f"{one}*{other}" for one, others in INTERACTIONS.items() for other in others]
    return {
        BLEND: [name for name in signals if name != REDUNDANT] + products,
        NAIVE_BAYES: list(signal_groups(components[NAIVE_BAYES])),
    }


def _examples(
    ratings: RatingMatrix, components: Mapping[str, Any], names: list[str], asked: list[Question]
) -> Examples:
    """Compute the features of every question with the code that serves predictions."""
    features, starts = Features(names, components), np.cumsum([0, *(len(q.answers) for q in asked)])
    rows = np.empty((starts[-1], len(names)))

    def compute(block: slice) -> None:
        some = asked[block]
        viewers = [Viewer(one.history, ratings.catalogue, components) for one in some]
        movies = np.concatenate([one.answers.movies for one in some])
        counts = [len(one.history) for one in viewers], [len(one.answers) for one in some]
        own = slice(starts[block.start], starts[block.start + len(some)])
        rows[own] = features.of_pairs(viewers, Pairs.of_many(*counts, movies))

    in_blocks(compute, len(asked), block_size=50)
    stars = np.concatenate([question.answers.stars for question in asked])
    users = np.repeat([q.user for q in asked], [len(q.answers) for q in asked])
    return Examples(rows, stars > ratings.like_above, stars, users)


def _only(examples: Examples, names: list[str], wanted: list[str]) -> Examples:
    """The blend's features include those of every other classifier."""
    if wanted == names:
        return examples
    return examples._replace(features=examples.features.take(list(map(names.index, wanted)), 1))


def _joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]
