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
from ml.numerics.compiled import Integers, Matrix32, Real, Vector, compiled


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
        entries = viewer.activity.movies, self._pulls(viewer)
        prior, floor = self.settings.prior_entries, self.settings.floor
        return _lifts(*entries, self.vectors, self.usual, prior, floor) @ self.vectors

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        own = self.vectors.take(viewer.activity.movies, axis=1)
        return self.vectors[:, movies].T @ own * self._pulls(viewer)

    def _pulls(self, viewer: Viewer) -> Floats:
        return pulls_of(viewer.activity.stars, self.like_above, self.settings.pulls)


@compiled
def _lifts(
    movies: Integers, pulls: Vector, vectors: Matrix32, usual: Vector, prior: Real, floor: Real
) -> Matrix32:
    """Shape (1, genres)."""
    lifts, weight = np.empty((1, len(usual)), dtype=np.float32), np.abs(pulls).sum() + prior
    for genre in range(len(usual)):
        total = prior * usual[genre]
        for at in range(len(movies)):
            total += pulls[at] * vectors[genre, np.uintp(movies[at])]
        lifts[0, genre] = np.log((max(total, 0) / weight + floor) / (usual[genre] + floor))
    return lifts


def _vectors(catalogue: Catalogue, genres: list[str]) -> Floats:
    flags = np.zeros((len(genres), len(catalogue)), dtype=np.float32)
    for row, genre in zip(flags, genres, strict=True):
        row[catalogue.tags("genres")[genre]] = 1
    return flags / np.sqrt(flags.sum(axis=0).clip(1))
