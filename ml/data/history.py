"""What one viewer did, as a model sees it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from ml.data.catalogue import Catalogue
from ml.data.records import EVENT_KINDS, HIGHEST_RATING, LOWEST_RATING, Kind, MovieId
from ml.errors import DataError
from ml.numerics.arrays import Floats, Indices, Mask

# {movie_id: rating}, or rows of (movie_id, rating) or (movie_id, rating, rated_at).
Ratings = Mapping[MovieId, float] | Iterable[tuple[Any, ...]]
# {movie_id: kind}, or rows of (movie_id, kind) or (movie_id, kind, at).
Events = Mapping[MovieId, str] | Iterable[tuple[Any, ...]]

# Each event stands for a rating this far above the like boundary. Only verdicts ever reach the
# like probability; for the rest, that rating says how much interest they show.
EVENT_OFFSETS = {
    "like": 1.5,
    "dislike": -1.0,
    "watch": 1.0,
    "dismiss": -2.0,
    "watchlist": 0.5,
    "click": 0.25,
}
# By Kind. Of a movie's entries, the latest of those that rank highest stands.
_RANKS = np.array([3, 3, 3, 2, 2, 1, 0])
# NumPy compares with a plain integer several times faster than with a member of an enum.
_DISLIKE, _DISMISS, _WATCHLIST = map(int, (Kind.DISLIKE, Kind.DISMISS, Kind.WATCHLIST))


@dataclass(frozen=True, eq=False)
class History:
    """Arrays of one length, in any order. `rated_at` is NaN where the time is unknown."""

    movies: Indices
    stars: Floats
    rated_at: Floats
    kinds: Indices

    @classmethod
    def of(cls, ratings: Ratings, catalogue: Catalogue, events: Events = ()) -> "History":
        movie_ids, stars, times = _columns(ratings)
        movies, stars = catalogue.indices(movie_ids), np.array(stars, dtype=float)
        if not ((stars >= LOWEST_RATING) & (stars <= HIGHEST_RATING)).all():
            raise DataError(f"A rating must be from {LOWEST_RATING} to {HIGHEST_RATING:g}.")
        if len(set(indices := movies.tolist())) < len(movies):
            twice = catalogue.movies[Counter(indices).most_common(1)[0][0]].movie_id
            raise DataError(f"The ratings list movie {twice} twice.")
        kinds = np.zeros(len(movies), dtype=np.uint8)
        movie_ids, names, event_times = _columns(events)
        if movie_ids:
            if unknown := [name for name in names if name not in EVENT_KINDS]:
                raise DataError(
                    f"{unknown[0]!r} is no kind of event: use {', '.join(EVENT_KINDS)}."
                )
            movies = np.append(movies, catalogue.indices(movie_ids))
            stars = np.append(stars, np.full(len(names), np.nan))
            kinds = np.append(kinds, [EVENT_KINDS[name] for name in names])
        return cls(movies, stars, np.array([*times, *event_times], dtype=float), kinds)

    def __len__(self) -> int:
        return len(self.movies)

    def __getitem__(self, rows: Indices | Mask | slice) -> "History":
        return History(self.movies[rows], self.stars[rows], self.rated_at[rows], self.kinds[rows])

    def joined(self, other: "History") -> "History":
        names = ("movies", "stars", "rated_at", "kinds")
        return History(*(np.append(getattr(self, name), getattr(other, name)) for name in names))

    def without(self, movie_index: int) -> "History":
        return self[self.movies != movie_index]

    @property
    def has_events(self) -> bool:
        return bool(np.count_nonzero(self.kinds))

    @property
    def watchlist(self) -> Indices:
        return self.movies[self.kinds == _WATCHLIST]

    @cached_property
    def ruled_out(self) -> Indices:
        """The movies that are no longer recommended."""
        return self.movies[rules_out(self.kinds)]

    @cached_property
    def latest_first(self) -> Indices:
        """An order of the rows. Those with no time are last."""
        return (-self.rated_at).argsort()

    def settled(self, like_above: float, offsets: Mapping[str, float]) -> "History":
        """One entry for each movie, in their order, and with stars for events too."""
        if not self.has_events:
            return self[self.movies.argsort(kind="stable")]  # Quick if it is in order.
        kept = self[standing(self.movies, self.kinds, self.rated_at)]
        stars = with_event_stars(kept.stars, kept.kinds, like_above, offsets)
        return History(kept.movies, stars, kept.rated_at, kept.kinds)


def is_verdict(kinds: Indices) -> Mask:
    return kinds <= _DISLIKE


def rules_out(kinds: Indices) -> Mask:
    """Whether the movie is no longer recommended."""
    return kinds <= _DISMISS


def standing(keys: Indices, kinds: Indices, times: Floats) -> Indices:
    """The row that stands for each key, in order of key. With equal times, a rating does."""
    order = np.lexsort((-kinds.astype(int), np.fmax(times, -1), _RANKS[kinds], keys))
    return order[np.diff(keys[order], append=-1) != 0]


def with_event_stars(
    stars: Floats, kinds: Indices, like_above: float, offsets: Mapping[str, float]
) -> Floats:
    by_kind = like_above + np.array([0, *(offsets[name] for name in EVENT_KINDS)])
    return np.where(kinds, by_kind.clip(LOWEST_RATING, HIGHEST_RATING)[kinds], stars)


def _columns(rows: Ratings | Events) -> tuple[Sequence[Any], Any, Sequence[Any]]:
    """The movie ids, the values and the times, with None for what a row leaves out."""
    columns = list(zip_longest(*(rows.items() if isinstance(rows, Mapping) else rows)))
    absent = (None,) * len(columns[0]) if columns else ()
    movie_ids, values, times, *_ = *columns, absent, absent, absent
    return movie_ids, values, times
