"""Pairs of a viewer and a movie. Many viewers are scored in one pass, their states end to end."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Integers, Matrix32, Vector, compiled


class Pairs(NamedTuple):
    viewers: Indices  # Each pair's, as a place in the list of viewers.
    movies: Indices
    starts: Indices  # Where each viewer's verdicts start among everyone's, and where the last end.

    @classmethod
    def of_one(cls, verdict_count: int, movies: Indices) -> "Pairs":
        return cls(np.zeros(len(movies), dtype=np.intp), movies, np.array((0, verdict_count)))

    @classmethod
    def of_many(cls, verdict_counts: list[int], pair_counts: list[int], movies: Indices) -> "Pairs":
        """`movies` has those of each viewer in turn."""
        viewers = np.arange(len(pair_counts)).repeat(pair_counts)
        return cls(viewers, movies, np.array(list(accumulate(verdict_counts, initial=0))))


def joined(states: Sequence[Floats]) -> Floats:
    return states[0] if len(states) == 1 else np.concatenate(states)


@compiled
def sparse_row(columns: Integers, values: Vector) -> Matrix32:
    """Shape (entries, 2). One small array is the quickest to join, and holds columns exactly."""
    entries = np.empty((len(columns), 2), dtype=np.float32)
    for at in range(len(columns)):
        entries[at, 0], entries[at, 1] = columns[at], values[at]
    return entries
