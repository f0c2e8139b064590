"""One viewer's ratings, as a model sees them."""

from dataclasses import dataclass

from ml.numerics.arrays import Floats, Indices, Mask


@dataclass(frozen=True, slots=True, eq=False)
class History:
    """Three arrays of one length, in any order. `rated_at` is NaN where the time is unknown."""

    movies: Indices
    stars: Floats
    rated_at: Floats

    def __len__(self) -> int:
        return len(self.movies)

    def __getitem__(self, rows: Indices | Mask | slice) -> "History":
        return History(self.movies[rows], self.stars[rows], self.rated_at[rows])

    def without(self, movie_index: int) -> "History":
        return self[self.movies != movie_index]
