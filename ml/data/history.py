"""One viewer's ratings, as a model sees them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from ml.data.catalogue import Catalogue
from ml.data.records import HIGHEST_RATING, LOWEST_RATING
from ml.errors import DataError
from ml.numerics.arrays import Floats, Indices, Mask

# {movie_id: rating}, or rows of (movie_id, rating) or (movie_id, rating, rated_at).
Ratings = Mapping[int, float] | Iterable[tuple[Any, ...]]


@dataclass(frozen=True, slots=True, eq=False)
class History:
    """Three arrays of one length, in any order. `rated_at` is NaN where the time is unknown."""

    movies: Indices
    stars: Floats
    rated_at: Floats

    @classmethod
    def of(cls, ratings: Ratings, catalogue: Catalogue) -> "History":
        rows = ratings.items() if isinstance(ratings, Mapping) else ratings
        movie_ids, stars, times, *_ = *zip_longest(*rows), (), (), ()
        history = cls(
            catalogue.indices(movie_ids),
            np.array(stars, dtype=float),
            np.array(times, dtype=float) if times else np.full(len(stars), np.nan),
        )
        if len(stars) != len(movie_ids) or not (
            history.stars.min(initial=HIGHEST_RATING) >= LOWEST_RATING
            and history.stars.max(initial=LOWEST_RATING) <= HIGHEST_RATING
        ):
            raise DataError(f"A rating must be from {LOWEST_RATING} to {HIGHEST_RATING:g}.")
        if len(set(movie_ids)) < len(movie_ids):
            twice = Counter(movie_ids).most_common(1)[0][0]
            raise DataError(f"The ratings list movie {twice} twice.")
        return history

    def __len__(self) -> int:
        return len(self.movies)

    def __getitem__(self, rows: Indices | Mask | slice) -> "History":
        return History(self.movies[rows], self.stars[rows], self.rated_at[rows])

    def without(self, movie_index: int) -> "History":
        return self[self.movies != movie_index]
