"""A history, together with what the models have worked out from it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any, Protocol

import numpy as np

from ml.data.catalogue import Catalogue
from ml.data.history import History
from ml.data.records import HIGHEST_RATING, LOWEST_RATING
from ml.errors import DataError
from ml.numerics.arrays import Floats
from ml.numerics.compiled import Integer, Integers, compiled

# {movie_id: rating}, or rows of (movie_id, rating) or (movie_id, rating, rated_at).
Ratings = Mapping[int, float] | Iterable[tuple[Any, ...]]


class FoldsIn(Protocol):
    def fold_in(self, history: History) -> Any: ...


class Viewer:
    """Keep one to ask many questions about the same history: each model folds it in only once."""

    __slots__ = ("_folded", "catalogue", "history", "last_ranking")

    def __init__(self, history: History, catalogue: Catalogue) -> None:
        """`history` is sorted by movie id, so that even its rounding errors are always the same."""
        self.history = history
        self.catalogue = catalogue  # The one in which its indices mean the right movies.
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
        return cls(history[catalogue.ids.take(history.movies).argsort()], catalogue)

    @classmethod
    def of_checked(cls, columns: Floats, catalogue: Catalogue) -> "Viewer":
        """Take the ids, ratings and times of a sound, sorted history. Skip unknown movies."""
        movies, known = catalogue.find(columns[0])
        history = History(movies, columns[1], columns[2])
        return cls(history if known.all() else history[known], catalogue)

    @classmethod
    def of_indexed(cls, history: History, catalogue: Catalogue) -> "Viewer":
        return cls(history[catalogue.ids.take(history.movies).argsort()], catalogue)

    def reindexed(self, catalogue: Catalogue) -> "Viewer":
        """The same ratings for another catalogue, which must list their movies."""
        movies = catalogue.indices(self.catalogue.ids[self.history.movies].tolist())
        return Viewer(History(movies, self.history.stars, self.history.rated_at), catalogue)

    def folded(self, model: FoldsIn) -> Any:
        if model not in self._folded:
            self._folded[model] = model.fold_in(self.history)
        return self._folded[model]

    def rating_of(self, movie_index: int) -> float | None:
        at = _position(self.history.movies, movie_index)
        return None if at < 0 else float(self.history.stars[at])

    def without(self, movie_index: int) -> "Viewer":
        return Viewer(self.history.without(movie_index), self.catalogue)


@compiled
def _position(movies: Integers, wanted: Integer) -> Integer:
    """Where the movie stands, or -1. With no early exit, the loop runs in vector registers."""
    found = -1
    for at in range(len(movies)):
        found = max(found, at if movies[at] == wanted else -1)
    return found
