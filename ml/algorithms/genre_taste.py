"""A viewer's leaning to each genre: the log of its share in their history over that in everyone's.

With g[i] a movie's genres as a unit vector, and m their mean over all entries:

    share = (sum_j weight[j] g[j] + prior_entries m) / (sum_j weight[j] + prior_entries)
    lift(i) = g[i] . log((share + floor) / (m + floor))
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ml.algorithms.base import InterestComponent, Pulls, TrainingData, pulls_of
from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue
from ml.numerics.arrays import Floats, Indices


@dataclass(frozen=True)
class Settings:
    pulls: Pulls = (-0.3, 0, 0.3, 1.3, 1.3)
    prior_entries: float = 3
    floor: float = 0.02
    max_genres: int = 50


@dataclass(frozen=True, eq=False)
class GenreTaste(InterestComponent):
    name = "genre_taste"
    defaults = Settings()
    signal_names = ("lift",)

    settings: Settings
    like_above: float
    genres: list[str]
    vectors: Floats  # (genres, movies)
    usual: Floats

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        return cls.of(data.catalogue, data.counts.ratings, data.like_above, settings)

    @classmethod
    def of(
        cls, catalogue: Catalogue, counts: Indices, like_above: float, settings: Settings
    ) -> Self:
        members = catalogue.by_genre
        genres = sorted(members, key=lambda genre: -len(members[genre]))[: settings.max_genres]
        vectors = _vectors(catalogue, genres)
        return cls(settings, like_above, genres, vectors, vectors @ counts / max(counts.sum(), 1))

    def with_catalogue(self, catalogue: Catalogue, changed: Indices) -> Self:
        return replace(self, vectors=_vectors(catalogue, self.genres))

    def signals(self, viewer: Viewer) -> Floats:
        weights, own = self._entries(viewer)
        prior, floor = self.settings.prior_entries, self.settings.floor
        share = (own @ weights + prior * self.usual).clip(0) / (np.abs(weights).sum() + prior)
        return np.log((share + floor) / (self.usual + floor), dtype=np.float32)[None] @ self.vectors

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        weights, own = self._entries(viewer)
        return self.vectors[:, movies].T @ own * weights

    def _entries(self, viewer: Viewer) -> tuple[Floats, Floats]:
        weights = pulls_of(viewer.activity.stars, self.like_above, self.settings.pulls)
        return weights, self.vectors.take(viewer.activity.movies, axis=1)


def _vectors(catalogue: Catalogue, genres: list[str]) -> Floats:
    flags = np.zeros((len(genres), len(catalogue)), dtype=np.float32)
    for row, genre in zip(flags, genres, strict=True):
        row[catalogue.tags("genres")[genre]] = 1
    return flags / np.sqrt(flags.sum(axis=0).clip(1))
