"""Stacked generalisation (Wolpert, 1992): from components' signals to a calibrated answer.

A feature is a signal, named "component.signal", or the product of two, named "one*other".

    probability = sigmoid(weights[0] . features + intercepts[0])
    expected rating = weights[1] . features + intercepts[1]
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ml.algorithms.base import LikeComponent
from ml.algorithms.pairs import Pairs
from ml.algorithms.viewer import Viewer, states_of
from ml.errors import NumericalError
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Integers, Matrix, Vector, compiled


@dataclass(frozen=True, eq=False)
class Stacker:
    features: list[str]
    weights: Floats  # (2, features)
    intercepts: Floats
    # The lowest and highest values. A line is not to be trusted far beyond what it was fitted on.
    feature_range: Floats  # (2, features)
    output_range: Floats  # (2, 2)

    def __call__(self, features: Floats) -> Floats:
        """Map (pairs, features) to (2, pairs): the probabilities, then the expected ratings."""
        return _apply(
            features, self.weights, self.intercepts, self.feature_range, self.output_range
        )


def signal_groups(component: LikeComponent) -> dict[str, str]:
    """The full name of each of its signals, in their order, with its heading in the report."""
    groups = component.signal_groups.items()
    return {f"{component.name}.{name}": group for group, names in groups for name in names}


class Features:
    """Binds names to the components that supply them. Components not named are never run."""

    def __init__(self, names: Sequence[str], components: Mapping[str, Any]) -> None:
        pairs = [(*name.split("*"), "1")[:2] for name in names]
        needed = {signal.partition(".")[0] for pair in pairs for signal in pair} - {"1"}
        self.components: list[LikeComponent] = [components[name] for name in sorted(needed)]
        group_of = {k: v for one in self.components for k, v in signal_groups(one).items()}
        column_of = {signal: column for column, signal in enumerate(group_of)} | {"1": -1}
        self.groups = [group_of[first] for first, _ in pairs]
        self._first, self._second = np.array([[column_of[p[at]] for p in pairs] for at in (0, 1)])

    def __call__(self, viewer: Viewer, movies: Indices) -> Floats:
        return self.of_pairs([viewer], Pairs.of_one(len(viewer.history), movies))

    def of_pairs(self, viewers: Sequence[Viewer], pairs: Pairs) -> Floats:
        signals = [one.signals(states_of(viewers, one.name), pairs) for one in self.components]
        return _products(np.concatenate(signals, axis=1, dtype=float), self._first, self._second)


class Classifier:
    def __init__(self, stacker: Stacker, components: Mapping[str, Any]) -> None:
        self.stacker, self.features = stacker, Features(stacker.features, components)

    def fold_in(self, viewer: Viewer) -> None:
        """Do now what the first prediction would."""
        for component in self.features.components:
            viewer.state(component.name)

    def knows(self, viewer: Viewer) -> bool:
        """Whether any of the viewer's ratings is of use."""
        for component in self.features.components:  # noqa: SIM110 (any() is slower by the thousand)
            if component.knows(viewer):
                return True
        return False

    def score(self, viewer: Viewer, movies: Indices) -> Floats:
        """Shape (2, movies): the like probabilities, then the expected ratings."""
        return self.stacker(self.features(viewer, movies))


@compiled
def _products(signals: Matrix, first: Integers, second: Integers) -> Matrix:
    features = np.empty((len(signals), len(first)))
    for pair in range(len(signals)):
        for at in range(len(first)):
            other = 1.0 if second[at] < 0 else signals[pair, second[at]]
            features[pair, at] = signals[pair, first[at]] * other
    return features


@compiled
def _apply(
    features: Matrix, weights: Matrix, intercepts: Vector, limits: Matrix, output_limits: Matrix
) -> Matrix:
    outputs = np.empty((2, len(features)))
    for pair in range(len(features)):
        log_odds, stars, unclipped = intercepts[0], intercepts[1], 0.0
        for at in range(features.shape[1]):
            feature = min(max(features[pair, at], limits[0, at]), limits[1, at])
            log_odds += weights[0, at] * feature
            stars += weights[1, at] * feature
            unclipped += features[pair, at]
        if not np.isfinite(log_odds + stars + unclipped):  # Clipping would pass it off as sound.
            raise NumericalError("The model gives numbers that are not finite. Train it again.")
        for at, total in enumerate((log_odds, stars)):
            outputs[at, pair] = min(max(total, output_limits[0, at]), output_limits[1, at])
        outputs[0, pair] = 1 / (1 + np.exp(-outputs[0, pair]))
    return outputs


def sigmoid(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))  # Cannot overflow.
