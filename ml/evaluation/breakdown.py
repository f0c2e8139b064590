"""A closer look at the headline figures: how sure they are, and where they hold."""

from itertools import pairwise

import numpy as np
from scipy.special import stdtrit

from ml.evaluation.classification import auc, figures, outscored
from ml.numerics.arrays import Floats, Indices, Mask
from ml.recommender.report import Table

HISTORY_LENGTHS = (0, 10, 25, 50, 100, 250, 500)
MOVIE_RATING_COUNTS = (0, 1, 5, 25, 100, 500)
PRIOR_VARIANCE = 0.25  # The variance of one user whose ratings are ordered by the toss of a coin.


def auc_interval(liked: Mask, probability: Floats, users: Indices) -> list[float] | None:
    """A 95% interval by DeLong's method, summed within users, whose ratings are not independent.

    A few users can agree by chance, and then show no variance at all. So the variance is turned
    into an effective sample size, drawn toward the number of users, for Wilson's score interval.
    """
    middle = auc(liked, probability)
    if middle is None:
        return None
    variance = float(np.square(auc_shares(liked, probability, users)).sum())
    count = min(len(np.unique(users[group])) for group in (liked, ~liked))
    size = (middle * (1 - middle) + PRIOR_VARIANCE / count) / (variance + PRIOR_VARIANCE / count**2)
    pull = float(stdtrit(max(count - 1, 1), 0.975)) ** 2 / size
    centre = (middle + pull / 2) / (1 + pull)
    margin = (pull * middle * (1 - middle) + pull**2 / 4) ** 0.5 / (1 + pull)
    # Rounding must not put the AUC itself outside.
    return [max(min(centre - margin, middle), 0), min(max(centre + margin, middle), 1)]


def auc_shares(liked: Mask, probability: Floats, users: Indices) -> Floats:
    """Each user's part in the AUC's sampling error. Their squares sum to its variance."""
    order = np.argsort(probability)  # Searching is several times quicker in order.
    liked, probability, shares = liked[order], probability[order], np.empty(len(liked))
    for group, sign in ((liked, 1), (~liked, -1)):
        # The share of the other class that each rating outscores.
        others = probability[~group]
        beaten = outscored(probability[group], others) / len(others)
        shares[group] = sign * (beaten - beaten.mean()) / np.count_nonzero(group)
    return np.bincount(users[order], shares)


def by_range(liked: Mask, probability: Floats, sizes: Indices, edges: tuple[int, ...]) -> Table:
    """The main figures within each range of `sizes`. The last range's `to` is None."""
    rows = []
    for low, high in pairwise((*edges, None)):
        inside = (sizes >= low) & (sizes < (high or np.inf))
        if inside.any():
            measured = figures(liked[inside], probability[inside])
            rows.append(
                {"from": low, "to": high and high - 1, "ratings": int(inside.sum())}
                | {name: measured[name] for name in ("auc", "accuracy", "calibration_error")}
            )
    return rows
