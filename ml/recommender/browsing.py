"""Lists that need no viewer: movies like a given one, what is trending, and ones to start with."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ml.algorithms.base import BORROWED
from ml.algorithms.detail_taste import DetailTaste
from ml.algorithms.ease import Ease
from ml.algorithms.factorization.factors import Factors
from ml.algorithms.popularity import Popularity
from ml.data.catalogue import Catalogue
from ml.numerics.arrays import Floats, Indices, Mask

STARTER_POOL = 200
CLOSE_DETAILS = 0.3  # About the likeness of two films that share only their series or director.


def best(scores: Floats, allowed: Mask, count: int) -> Indices:
    """The allowed movies with the highest scores. Of equal ones, the first in the catalogue."""
    movies = np.flatnonzero(allowed)
    if count < len(movies):
        movies = movies[scores[movies] >= np.partition(scores[movies], -count)[-count]]
    return movies[np.argsort(-scores[movies], kind="stable")[:count]]


def similarities(catalogue: Catalogue, components: Mapping[str, Any], movie: int) -> Floats:
    """Every movie's likeness to this one, from 0 to 1: in fans, in appeal and in genres.

    Where either movie has too few fans to go by, their details stand in.
    """
    fans, has_fans = np.zeros(len(catalogue)), np.zeros(len(catalogue), dtype=bool)
    for ease in _own_and_borrowed(components, Ease.name):
        rows = ease.head(np.arange(len(catalogue)))
        fans += ease.weights[rows[movie], rows].clip(0)
        has_fans |= rows < len(ease.head)
    fans /= max(fans.max(), 1e-9)

    likeness = components[DetailTaste.name].likeness(np.array([movie]), np.ones(1))
    details = 1 - np.exp(-np.square(likeness / CLOSE_DETAILS))
    if has_fans[movie]:  # Only a very close match belongs among what its fans vouch for.
        details = details**3 * ~has_fans

    shared, own = np.zeros(len(catalogue)), np.zeros(len(catalogue))
    for members in catalogue.by_genre.values():
        own[members] += 1
        shared[members] += movie in members
    appeal = genres = shared / np.maximum(own + own[movie] - shared, 1)
    if factors := components.get(Factors.name):
        appeal = (factors.directions @ factors.directions[movie]).clip(0)

    # A loose match is more use the more people know it.
    popularity = np.log1p(_counts(components))
    known = np.maximum(popularity / max(popularity.max(), 1), details)
    return 0.5 * np.maximum(fans, details) + (0.35 * appeal + 0.15 * genres) * known


def trending(components: Mapping[str, Any]) -> Floats:
    """With no trend to go by, the most liked come first, though never for one user's sake."""
    own, lent = components[Popularity.name], components.get(BORROWED + Popularity.name)
    likes = own.likes.clip(1) + (lent.likes / (lent.likes.max() + 1) if lent else 0)
    return own.trend[1] + 1e-6 * np.log(likes)


def starters(components: Mapping[str, Any], allowed: Mask) -> Indices:
    """Order the best-known movies so that each says most about a taste, given those before it."""
    counts, factors = _counts(components), components.get(Factors.name)
    pool = best(counts, allowed, STARTER_POOL)
    if factors is None:
        return pool
    vectors, noise = factors.vectors[pool, :-1], 1 / factors.precision[pool]
    covariance = vectors @ factors.taste_covariance @ vectors.T
    chance_seen = counts[pool] + 1.0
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


def _counts(components: Mapping[str, Any]) -> Indices:
    return np.sum([one.counts for one in _own_and_borrowed(components, Popularity.name)], axis=0)


def _own_and_borrowed(components: Mapping[str, Any], name: str) -> list[Any]:
    return [components[one] for one in (name, BORROWED + name) if one in components]
