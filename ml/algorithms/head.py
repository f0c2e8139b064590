"""Which movies get a row of their own in a model's tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ml.data.catalogue import Catalogue
from ml.data.matrix import RatingMatrix
from ml.numerics.arrays import Indices

# A row built from fewer raters would give their histories away to whoever holds the artifact.
MIN_RATERS = 5
# Movie-by-movie tables grow with the square of this. The rest are answered from smaller ones.
MAX_TABLE_MOVIES = 4000


@dataclass(frozen=True, eq=False)
class Slots:
    """Maps movie indices to table rows. One last row, `len(self)`, stands for every other movie."""

    movies: Indices  # The movie in each slot.
    of_movie: Indices  # The slot of each movie.

    @classmethod
    def most_rated(
        cls, ratings: RatingMatrix, limit: int | None = None, min_raters: int = MIN_RATERS
    ) -> "Slots":
        counts = ratings.movie_counts
        movies = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_raters)]
        movies = movies[:limit]
        of_movie = np.full(len(counts), len(movies))
        of_movie[movies] = np.arange(len(movies))
        return cls(movies, of_movie)

    def __len__(self) -> int:
        return len(self.movies)

    def __call__(self, movie_indices: Indices) -> Indices:
        return self.of_movie.take(movie_indices)

    def in_order(self, order: Indices) -> Iterator[Indices]:
        """Yield runs of movies in this order of all slots. The last slot's are found if reached."""
        others_at = int(order.argmax())
        yield self.movies.take(order[:others_at])
        yield np.flatnonzero(self.of_movie == len(self))
        yield self.movies.take(order[others_at + 1 :])

    def covering(self, catalogue: Catalogue) -> "Slots":
        """Give the last row to movies that were added after training."""
        added = len(catalogue) - len(self.of_movie)
        return Slots(self.movies, np.pad(self.of_movie, (0, added), constant_values=len(self)))
