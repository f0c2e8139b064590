"""Weigh a history's ratings by how late they were made."""

import numpy as np

from ml.data.history import History
from ml.numerics.arrays import Floats
from ml.numerics.compiled import Integers, Matrix, Vector, compiled


def recency_weights(history: History, decays: Floats) -> Floats:
    """Weigh the k-th latest rating by decay**k. Shape (decays, ratings).

    Ratings with one time share their places' weight evenly, so the order in which they are listed
    never matters. Those with no time count as the oldest.
    """
    return _shared_weights(history.rated_at, history.latest_first, decays)


@compiled
def _shared_weights(times: Vector, latest_first: Integers, decays: Vector) -> Matrix:
    weights = np.empty((len(decays), len(times)))
    for row, decay in enumerate(decays):
        weight, total, first = 1.0, 0.0, 0
        for place, rating in enumerate(latest_first):
            total += weight
            weight = weight * decay if weight > 1e-12 else 0.0  # Denormal numbers are very slow.
            time = times[rating]
            if place + 1 == len(times) or not (
                np.isnan(time) or times[latest_first[place + 1]] == time
            ):
                for tied in range(first, place + 1):
                    weights[row, latest_first[tied]] = total / (place + 1 - first)
                total, first = 0.0, place + 1
    return weights
