"""The final layer of every classifier: from signals to a probability and an expected rating."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats


@dataclass(frozen=True, eq=False)
class Layer:
    """Two linear functions of the signals: the log-odds of a like, and the stars."""

    weights: Floats  # (2, signals)
    intercepts: Floats  # (2, 1)
    # The lowest and highest values. A line is not to be trusted far beyond what it was fitted on.
    signal_range: Floats  # (2, signals, 1)
    output_range: Floats  # (2, 2, 1)

    def __call__(self, signals: Floats) -> tuple[Floats, Floats]:
        """Map (signals, pairs) to each pair's probability and expected rating."""
        linear = self.weights @ _within(signals, self.signal_range) + self.intercepts
        outputs = _within(linear, self.output_range)
        return sigmoid(outputs[0]), outputs[1]


def _within(values: Floats, limits: Floats) -> Floats:
    return np.minimum(np.maximum(values, limits[0]), limits[1])  # Quicker than np.clip.


def sigmoid(log_odds: Floats) -> Floats:
    probability: Floats = np.exp(-np.logaddexp(0, -log_odds))  # Cannot overflow.
    return probability
