"""A history, together with what the models have worked out from it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any, Protocol

import numpy as np

from ml.arrays import Floats
from ml.catalogue import Catalogue
from ml.errors import DataError
from ml.history import History
from ml.records import HIGHEST_RATING, LOWEST_RATING

# {movie_id: rating}, or rows of (movie_id, rating) or (movie_id, rating, rated_at).
Ratings = Mapping[int, float] | Iterable[tuple[Any, ...]]


class FoldsIn(Protocol):
    def fold_in(self, history: History) -> Any: ...


class Viewer:
    """Keep one to ask many questions about the same history: each model folds it in only once."""

    __slots__ = ("_folded", "_movies", "history", "last_ranking")

    def __init__(self, history: History) -> None:
        """`history` is sorted by movie index."""
        self.history = history
        self._movies = history.movies.data  # Far quicker than NumPy for one value at a time.
        self._folded: dict[FoldsIn, Any] = {}
        self.last_ranking: tuple[object, Any] = (None, None)  # The question, and its answer.

    @classmethod
    def of(cls, ratings: Ratings, catalogue: Catalogue) -> "Viewer":
        rows = ratings.items() if isinstance(ratings, Mapping) else ratings
        movie_ids, stars, times, *_ = *zip_longest(*rows), (), (), ()
        history = History(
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
            raise DataError(
                f"The ratings list movie {Counter(movie_ids).most_common(1)[0][0]} twice."
            )
        history = history[history.movies.argsort()]
        return cls(history)

    @classmethod
    def of_checked(cls, columns: Floats, catalogue: Catalogue) -> "Viewer":
        """Take the movie ids, ratings and times of a sound history. Unknown movies are left out."""
        movies = catalogue.find(columns[0])
        order = movies.argsort()
        order = order[np.count_nonzero(movies < 0) :]
        return cls(History(movies.take(order), *columns[1:].take(order, axis=1)))

    def folded(self, model: FoldsIn) -> Any:
        if model not in self._folded:
            self._folded[model] = model.fold_in(self.history)
        return self._folded[model]

    def rating_of(self, movie_index: int) -> float | None:
        movies = self._movies
        at = bisect_left(movies, movie_index)
        rated = at < len(movies) and movies[at] == movie_index
        return float(self.history.stars[at]) if rated else None

    def without(self, movie_index: int) -> "Viewer":
        return Viewer(self.history.without(movie_index))
