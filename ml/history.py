"""One viewer's ratings, as a model sees them."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats, Indices, Mask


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

    def recency_weights(self, decays: Floats) -> Floats:
        """Weigh the k-th latest rating by decay**k. Shape (decays, ratings).

        Ratings with one time share their places' weight evenly, so the order in which they are
        listed never matters. Those with no time count as the oldest.
        """
        age = -np.fmax(self.rated_at, -1)
        ordered = np.sort(age)
        first, last = ordered.searchsorted(age), ordered.searchsorted(age, side="right")
        rate = np.log(decays)[:, None]
        return (np.exp(rate * first) - np.exp(rate * last)) / (
            (last - first) * (1 - decays)[:, None]
        )
