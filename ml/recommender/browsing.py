"""Lists that need no viewer: movies like a given one, what is trending, and ones to start with."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ml.algorithms.base import BORROWED
from ml.algorithms.detail_taste import DetailTaste
from ml.algorithms.ease import Ease
from ml.algorithms.factorization.factors import Factors
from ml.algorithms.popularity import Popularity
from ml.data.catalogue import Catalogue
from ml.data.tags import plain
from ml.numerics.arrays import Floats, Indices, Mask
from ml.numerics.selection import greatest

STARTER_POOL = 200
CLOSE_DETAILS = 0.3  # About the likeness of two films that share only their series or director.


def best(scores: Floats, allowed: Mask, count: int) -> Indices:
    """The allowed movies with the highest scores. Of equal ones, the first in the catalogue."""
    return greatest(np.where(allowed, scores.astype(float, copy=False), -np.inf), count, -np.inf)


class Similarities:
    """Every movie's likeness to one, from 0 to 1: in fans, in appeal and in genres.

    Where either movie has too few fans to go by, their details stand in.
    """

    def __init__(self, catalogue: Catalogue, components: Mapping[str, Any]) -> None:
        self._catalogue, self._components = catalogue, components
        self._eases = _own_and_borrowed(components, Ease.name)
        self._has_fans = catalogue.marked(ease.head.movies for ease in self._eases)
        self._genre_counts = self._memberships(catalogue.by_genre)
        popularity = np.log1p(_counts(components), dtype=np.float32)
        self._fame = popularity / max(popularity.max(), 1)

    def __call__(self, movie: int) -> Floats:
        fans = np.zeros(len(self._catalogue), dtype=np.float32)
        for ease in self._eases:
            fans[ease.head.movies] += ease.weights[ease.head(np.array(movie)), :-1].clip(0)
        fans /= max(fans.max(), 1e-9)

        likeness = self._components[DetailTaste.name].likeness(np.array([movie]), np.ones(1))
        details = 1 - np.exp(-np.square(likeness / CLOSE_DETAILS))
        if self._has_fans[movie]:  # Only a very close match belongs among what its fans vouch for.
            details *= np.square(details) * ~self._has_fans

        shared = self._memberships(self._catalogue.movies[movie].genres)
        either = self._genre_counts + self._genre_counts[movie] - shared
        appeal = genres = shared / np.maximum(either, 1)
        if factors := self._components.get(Factors.name):
            appeal = (factors.directions @ factors.directions[movie]).clip(0)

        # A loose match is more use the more people know it.
        known = np.maximum(self._fame, details)
        return 0.5 * np.maximum(fans, details) + (0.35 * appeal + 0.15 * genres) * known

    def _memberships(self, genres: Iterable[str]) -> Floats:
        """How many of these genres each movie has."""
        counts = np.zeros(len(self._catalogue), dtype=np.float32)
        for genre in set(map(plain, genres)):
            counts[self._catalogue.tags("genres")[genre]] += 1
        return counts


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
