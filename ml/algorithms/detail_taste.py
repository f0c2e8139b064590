"""Content-based interest (Pazzani and Billsus, 2007): how like the viewer's movies each one is.

With terms.py's likeness in people, keywords, series and words, and n the viewer's entries:

    likeness(i) = asinh(scale sum_j pull[j] likeness(i, j) / sqrt(n))
    likeness_if_rare(i) = likeness(i) rare_count / (rare_count + the entries of movie i)

The second is for the movies of which EASE and the sequence weights know little or nothing.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ml.algorithms.base import InterestComponent, Pulls, TrainingData, pulls_of
from ml.algorithms.terms import Terms
from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import (
    Integer,
    Integers,
    Integers32,
    Vector,
    Vector32,
    compiled_nogil,
)


@dataclass(frozen=True)
class Settings:
    pulls: Pulls = (-0.3, 0, 0.3, 1, 1.3)
    scale: float = 50
    rare_count: float = 10
    # Terms of more movies than this are passed over: they say least, and would take the most time.
    commonest_name: int = 500
    commonest_word: int = 20


@dataclass(frozen=True, eq=False)
class DetailTaste(InterestComponent):
    name = "detail_taste"
    defaults = Settings()
    signal_names = ("likeness", "likeness_if_rare")

    settings: Settings
    like_above: float
    terms: Terms
    counts: Indices

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        return cls(settings, data.like_above, Terms.of(data.catalogue), data.counts.ratings)

    def with_catalogue(self, catalogue: Catalogue, changed: Indices) -> Self:
        counts = np.pad(self.counts, (0, len(catalogue) - len(self.counts)))
        return replace(self, terms=self.terms.with_catalogue(catalogue, changed), counts=counts)

    def signals(self, viewer: Viewer) -> Floats:
        signals = np.empty((2, len(self.counts)), dtype=np.float32)
        np.arcsinh(self.likeness(viewer.activity.movies, self._pulls(viewer)), out=signals[0])
        np.multiply(signals[0], self._rareness, out=signals[1])
        return signals

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        own = viewer.activity.movies
        if len(own) < len(movies):  # Likeness is symmetric, so the shorter list will do.
            return self._between(own, movies).T * self._pulls(viewer)
        return self._between(movies, own) * self._pulls(viewer)

    def likeness(self, movies: Indices, weights: Floats) -> Floats:
        """Every movie's likeness to these, as a weighted sum. Their own is left at 0."""
        return _likeness(movies, weights, len(self.counts), *self._tables)

    def _between(self, movies: Indices, others: Indices) -> Floats:
        rows = [self.likeness(np.array([movie]), np.ones(1))[others] for movie in movies]
        return np.reshape(rows, (len(movies), len(others)))

    def _pulls(self, viewer: Viewer) -> Floats:
        pulls = pulls_of(viewer.activity.stars, self.like_above, self.settings.pulls)
        return pulls * (self.settings.scale / max(len(pulls), 1) ** 0.5)

    @cached_property
    def _tables(self) -> tuple[Floats, ...]:
        terms, settings, counts = self.terms, self.settings, self.terms.movie_counts
        commonest = np.where(terms.is_name, settings.commonest_name, settings.commonest_word)
        weights = terms.rarity**2 * ((counts > 1) & (counts <= commonest))
        both_ways = terms.by_movie, terms.by_term
        return weights, *(a for one in both_ways for a in (one.starts, one.columns, one.values))

    @cached_property
    def _rareness(self) -> Floats:
        return (self.settings.rare_count / (self.settings.rare_count + self.counts)).astype("f4")


@compiled_nogil
def _likeness(
    movies: Integers,
    weights: Vector,
    movie_count: Integer,
    term_weights: Vector32,
    movie_starts: Integers32,
    terms: Integers32,
    term_values: Vector32,
    term_starts: Integers32,
    members: Integers32,
    member_values: Vector32,
) -> Vector32:
    total = np.zeros(movie_count, dtype=np.float32)
    for at, movie in enumerate(movies):
        if not weights[at]:
            continue
        # Indices are unsigned, so that none is checked for wrapping.
        for entry in range(np.uintp(movie_starts[movie]), np.uintp(movie_starts[movie + 1])):
            term = np.uint32(terms[entry])
            if term_weights[term]:
                weight = np.float32(weights[at]) * term_values[entry] * term_weights[term]
                for other in range(np.uintp(term_starts[term]), np.uintp(term_starts[term + 1])):
                    total[np.uint32(members[other])] += weight * member_values[other]
    for movie in movies:
        total[movie] = 0
    return total
