"""Find the greatest few of many numbers, without sorting the rest."""

import numpy as np

from ml.numerics.compiled import Integer, Integers, Real, Vector, compiled_nogil


@compiled_nogil
def greatest(values: Vector, count: Integer, above: Real) -> Integers:
    """The places of at most `count` values above a bar, greatest first. Of equals, the earlier."""
    edge, lanes = above, 4 * count
    if 0 < lanes < len(values):  # At least `count` values reach the lanes' `count`-th best.
        by_lane = np.full(lanes, above)
        for start in range(0, len(values), lanes):
            part = values[start : start + lanes]
            for lane in range(len(part)):
                by_lane[lane] = max(by_lane[lane], part[lane])
        edge = by_lane[np.argsort(-by_lane, kind="mergesort")[count - 1]]
    places = np.flatnonzero((values >= edge) & (values > above))
    return places[np.argsort(-values[places], kind="mergesort")[:count]]
