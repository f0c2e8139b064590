"""The final layer of every classifier: from signals to a probability and an expected rating."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats

# Keeps a probability strictly between 0 and 1, also when it is rounded for display.
MAX_LOG_ODDS = 9.0


@dataclass(frozen=True, eq=False)
class Layer:
    """Two linear functions of the signals: the log-odds of a like, and the stars."""

    weights: Floats  # (2, signals)
    intercepts: Floats  # (2, 1)
    lowest: Floats  # (2, 1)
    highest: Floats  # (2, 1)

    def __call__(self, signals: Floats) -> tuple[Floats, Floats]:
        """Map (signals, pairs) to each pair's probability and expected rating."""
        linear = self.weights @ signals + self.intercepts
        log_odds, stars = np.minimum(np.maximum(linear, self.lowest), self.highest)
        return sigmoid(log_odds), stars


def sigmoid(log_odds: Floats) -> Floats:
    probability: Floats = np.exp(-np.logaddexp(0, -log_odds))  # Cannot overflow.
    return probability
