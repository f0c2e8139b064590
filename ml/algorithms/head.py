"""The head of the catalogue: the movies that get a row of their own in a model's tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ml.numerics.arrays import Indices

# A row built from fewer raters would give their histories away to whoever holds the artifact.
MIN_RATERS = 5
# Movie-by-movie tables grow with the square of this. The rest are answered from smaller ones.
MAX_HEAD_MOVIES = 4000


@dataclass(frozen=True, eq=False)
class HeadIndex:
    """Maps movie indices to rows. One last row, `len(self)`, stands for every movie of the tail."""

    movies: Indices  # The movie of each row.

    @classmethod
    def most_rated(cls, counts: Indices, limit: int | None = None, least: int = MIN_RATERS) -> Self:
        return cls(np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= least)][:limit])

    def __len__(self) -> int:
        return len(self.movies)

    def __call__(self, movies: Indices) -> Indices:
        return self._rows.take(movies, mode="clip")  # So a movie added later is of the tail.

    @cached_property
    def _rows(self) -> Indices:
        rows = np.full(self.movies.max(initial=0) + 2, len(self))
        rows[self.movies] = np.arange(len(self))
        return rows
