"""Fit the two tables of NextWatch."""

import numpy as np
from scipy import sparse

from ml.algorithms.head import MAX_TABLE_MOVIES, Slots
from ml.algorithms.ranker import DISTANCES, RECENCY_DECAY, TASTE_PULLS, NextWatch
from ml.data.matrix import RatingMatrix
from ml.data.splits import places_in_time
from ml.numerics.arrays import Floats, Indices
from ml.numerics.linear_algebra import cross_products, ridge_inverse

TASTE_PENALTY_PER_ROOT_USER = 19  # 1,500 for ml-1m.
SEQUENCE_PENALTY = 300
# Every few ratings, a history is cut into what came just before and what came just after.
CUT_EVERY, RATINGS_BEFORE, RATINGS_AFTER = 10, 40, 20
MAX_CUTS = 200_000


def fit_next_watch(ratings: RatingMatrix, seed: int) -> NextWatch:
    slots = Slots.most_rated(ratings, MAX_TABLE_MOVIES)
    follows = np.zeros((2, len(slots) + 1, len(slots) + 1), dtype=np.float32)
    follows[0, :-1, :-1] = _goes_with(ratings, slots)
    follows[1, :-1, :-1] = _comes_after(ratings, slots, np.random.default_rng(seed))
    likes = np.append(ratings.like_counts[slots.movies], 0) + 1
    return NextWatch(ratings.like_above, slots, follows, (likes / likes.max()).astype(np.float32))


def _goes_with(ratings: RatingMatrix, slots: Slots) -> Floats:
    """Regress each movie on all the others, for which one inverse is enough."""
    pulls = np.interp(ratings.stars - ratings.like_above, DISTANCES, TASTE_PULLS).clip(0)
    tastes = ratings.sparse(pulls)[:, slots.movies]
    penalty = TASTE_PENALTY_PER_ROOT_USER * ratings.user_count**0.5
    inverse = ridge_inverse(cross_products(tastes, tastes), penalty)
    weights = inverse / -inverse.diagonal()
    np.fill_diagonal(weights, 0)
    return weights


def _comes_after(ratings: RatingMatrix, slots: Slots, rng: np.random.Generator) -> Floats:
    """Regress the movies that follow each cut on those before it, the latest weighing most."""
    places = places_in_time(ratings, rng.random(len(ratings)))
    in_order = np.empty(len(ratings), dtype=np.int32)
    in_order[ratings.starts[ratings.users] + places] = slots(ratings.movies)
    lengths = ratings.user_counts[ratings.users]
    is_cut = (places % CUT_EVERY == CUT_EVERY - 1) & (places < lengths - 1)
    cuts = np.flatnonzero(is_cut & ~np.isnan(ratings.rated_at))
    cuts = np.sort(rng.permutation(cuts)[:MAX_CUTS])
    # Heavy raters supply most cuts, and would otherwise drown everyone else out.
    say = (lengths[cuts, None] / 100) ** -0.5

    def window(offsets: Indices, weights: Floats) -> sparse.csr_array:
        place = places[cuts, None] + offsets
        slot = in_order.take(ratings.starts[ratings.users[cuts], None] + place, mode="clip")
        usable = (place >= 0) & (place < lengths[cuts, None]) & (slot < len(slots))
        entries = (say * weights)[usable].astype(np.float32), (usable.nonzero()[0], slot[usable])
        return sparse.csr_array(entries, shape=(len(cuts), len(slots)))

    before = window(-np.arange(RATINGS_BEFORE), RECENCY_DECAY ** np.arange(RATINGS_BEFORE))
    after = window(1 + np.arange(RATINGS_AFTER), np.ones(RATINGS_AFTER))
    inverse = ridge_inverse(cross_products(before, before), SEQUENCE_PENALTY)
    return inverse @ cross_products(before, after)
