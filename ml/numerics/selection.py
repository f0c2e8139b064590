"""Find the greatest few of many numbers, without sorting the rest."""

import heapq

import numpy as np

from ml.numerics.compiled import Integer, Integers, Real, Vector, Vector32, compiled

_LANES = 64


@compiled
def largest(values: Vector32) -> Real:
    """`values.max()`, kept apart by lane so that the loop runs in vector registers."""
    by_lane = np.full(_LANES, -np.inf, dtype=np.float32)
    for start in range(0, len(values), _LANES):
        part = values[start : start + _LANES]
        for lane in range(len(part)):
            by_lane[lane] = max(by_lane[lane], part[lane])
    return by_lane.max()


@compiled
def greatest(values: Vector, count: Integer, above: Real) -> Integers:
    """The places of at most `count` values above a bar, greatest first. Of equals, the earlier."""
    kept = [(above, 0) for _ in range(min(count, len(values)))]
    bar = above if kept else np.inf
    for place in range(len(values)):
        if values[place] > bar:
            heapq.heapreplace(kept, (values[place], -place))
            bar = kept[0][0]
    while kept and kept[0][0] == above:
        heapq.heappop(kept)
    places = np.empty(len(kept), dtype=np.intp)
    for at in range(len(places) - 1, -1, -1):
        places[at] = -heapq.heappop(kept)[1]
    return places
