"""Lists that need no viewer: movies like a given one, and good ones for a newcomer to rate."""

import numpy as np

from ml.algorithms.ease import Ease
from ml.algorithms.factorization.factors import Factors
from ml.data.catalogue import Catalogue
from ml.numerics.arrays import Floats, Indices, Mask

STARTER_POOL = 200


def similarities(catalogue: Catalogue, factors: Factors, ease: Ease, movie: int) -> Floats:
    """Every movie's likeness to this one, from 0 to 1: in fans, in appeal and in genres."""
    rows = ease.head(np.arange(len(catalogue)))
    fans = ease.weights[rows[movie], rows].clip(0)
    appeal = (factors.directions @ factors.directions[movie]).clip(0)

    shared, own = np.zeros(len(catalogue)), np.zeros(len(catalogue))
    for members in catalogue.by_genre.values():
        own[members] += 1
        shared[members] += movie in members
    genres = shared / np.maximum(own + own[movie] - shared, 1)

    # Without fans to go by, a match is more use the more people know it.
    popularity = np.log1p(factors.rating_counts)
    known = popularity / max(popularity.max(), 1)
    return 0.5 * fans / max(fans.max(), 1e-9) + (0.35 * appeal + 0.15 * genres) * known


def starters(factors: Factors, allowed: Mask) -> Indices:
    """Order the best-known movies so that each says most about a taste, given those before it."""
    by_count = np.argsort(-factors.rating_counts, kind="stable")
    pool = by_count[allowed[by_count]][:STARTER_POOL]
    vectors, noise = factors.vectors[pool, :-1], 1 / factors.precision[pool]
    covariance = vectors @ factors.taste_covariance @ vectors.T
    chance_seen = factors.rating_counts[pool] + 1.0
    alike = (factors.directions[pool] @ factors.directions[pool].T).clip(0, 1) ** 3
    order = []
    for _ in pool:
        information = np.log1p(covariance.diagonal().clip(0) / noise)
        pick = int(np.argmax(np.where(chance_seen > 0, chance_seen * information, -1)))
        order.append(pick)
        chance_seen *= 1.01 - alike[pick]  # A sequel should not follow its original.
        chance_seen[pick] = 0
        column = covariance[pick].copy()
        covariance -= np.outer(column, column) / (column[pick] + noise[pick])
    return pool[order]
