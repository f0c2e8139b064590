"""The final layer of every classifier: from signals to a probability and an expected rating."""

from dataclasses import dataclass

import numpy as np

from ml.errors import NumericalError
from ml.numerics.arrays import Floats
from ml.numerics.compiled import Matrix, Vector, compiled


@dataclass(frozen=True, eq=False)
class Layer:
    """Two linear functions of the signals: the log-odds of a like, and the stars."""

    weights: Floats  # (2, signals)
    intercepts: Floats
    # The lowest and highest values. A line is not to be trusted far beyond what it was fitted on.
    signal_range: Floats  # (2, signals)
    output_range: Floats  # (2, 2)

    def __call__(self, signals: Floats) -> Floats:
        """Map (pairs, signals) to (2, pairs): the probabilities, then the expected ratings."""
        return _apply(signals, self.weights, self.intercepts, self.signal_range, self.output_range)


@compiled
def _apply(
    signals: Matrix, weights: Matrix, intercepts: Vector, signal_range: Matrix, output_range: Matrix
) -> Matrix:
    outputs = np.empty((2, len(signals)))
    for pair in range(len(signals)):
        for output in range(2):
            total, unclipped = intercepts[output], 0.0
            for at in range(signals.shape[1]):
                signal = min(max(signals[pair, at], signal_range[0, at]), signal_range[1, at])
                total += weights[output, at] * signal
                unclipped += signals[pair, at]
            if not np.isfinite(total + unclipped):  # Clipping would pass it off as an answer.
                raise NumericalError("The model gives numbers that are not finite. Train it again.")
            outputs[output, pair] = min(
                max(total, output_range[0, output]), output_range[1, output]
            )
        outputs[0, pair] = 1 / (1 + np.exp(-outputs[0, pair]))
    return outputs


def sigmoid(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))  # Cannot overflow.
