"""Everyone's ratings and events as arrays, for training and evaluation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise, starmap
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from ml.data.catalogue import Catalogue
from ml.data.dataset import Dataset
from ml.data.history import EVENT_OFFSETS, History, is_verdict, standing, with_event_stars
from ml.data.partitions import Partitioned
from ml.data.records import (
    EVENT_KINDS,
    HIGHEST_RATING,
    LATEST_TIME,
    LOWEST_RATING,
    Kind,
    Movie,
    canonical_id,
    id_order,
    natural_order,
)
from ml.errors import DataError
from ml.numerics.arrays import Floats, Indices, Mask

if TYPE_CHECKING:
    import pandas as pd


MAX_PARTITION_RATINGS = 2_000_000
NO_OTHERS: Partitioned["RatingMatrix"] = Partitioned()
PRIOR_RATERS = 5  # A movie's like rate starts as if this many average viewers had rated it.


@dataclass(frozen=True, eq=False)
class RatingMatrix:
    """One entry for each user and movie, in that order. Events are settled as in a History."""

    catalogue: Catalogue
    user_ids: list[str]
    users: Indices
    movies: Indices
    stars: Floats
    rated_at: Floats
    kinds: Indices
    like_above: float
    first_row: int = 0  # Where a partition starts in the whole.

    @classmethod
    def of(cls, dataset: Dataset, like_above: float) -> "RatingMatrix":
        """Check and index a data set. The order of its rows has no bearing on the result."""
        return _index(dataset, like_above)

    @classmethod
    def of_entries(
        cls,
        catalogue: Catalogue,
        users: Indices,
        entries: History,
        like_above: float,
        offsets: Mapping[str, float],
    ) -> "RatingMatrix":
        """From sound entries in any order. `users` tells whose each is, by any numbers."""
        numbers, users = np.unique(users, return_inverse=True)
        keys, kinds, stars = users * len(catalogue) + entries.movies, entries.kinds, entries.stars
        rows = keys.argsort(kind="stable")
        if not np.diff(keys[rows]).all():  # The longer sort is only for a movie's rival entries.
            rows = standing(keys, kinds, entries.rated_at)
        if kinds.any():
            stars = with_event_stars(stars, kinds, like_above, offsets)
        columns = users.astype(np.int32), entries.movies, stars, entries.rated_at, kinds
        return cls(catalogue, list(map(str, numbers)), *columns, like_above)[rows]

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: Mask | slice) -> "RatingMatrix":
        """Keep some ratings. Users and movies keep their indices."""
        return replace(
            self,
            users=self.users[rows],
            movies=self.movies[rows],
            stars=self.stars[rows],
            rated_at=self.rated_at[rows],
            kinds=self.kinds[rows],
        )

    def partitioned(
        self, others: Partitioned["RatingMatrix"] = NO_OTHERS
    ) -> Partitioned["RatingMatrix"]:
        """Cut it between users into parts of about equal size, and put them with those others."""
        count = max(len(self) // MAX_PARTITION_RATINGS + 1, others.width)
        edges = np.linspace(0, len(self), count + 1)[1:-1]
        firsts = np.unique([0, *self.starts.searchsorted(edges), self.user_count]).tolist()

        def partition(first: int, end: int) -> RatingMatrix:
            row = int(self.starts[first])
            part, user_ids = self[row : self.starts[end]], self.user_ids[first:end]
            users = part.users - first if first else part.users
            return replace(part, user_ids=user_ids, users=users).as_partition(row)

        parts = starmap(partition, pairwise(firsts)) if len(self) else [self.as_partition(0)]
        return others.after(parts)

    def as_partition(self, first_row: int) -> "RatingMatrix":
        """With numbers alone: ids and titles are of no use to a sum, and slow to store or send."""
        catalogue, user_ids = Catalogue(), [""] * self.user_count
        catalogue.movies = [Movie("", "")] * len(self.catalogue)
        return replace(self, catalogue=catalogue, user_ids=user_ids, first_row=first_row)

    def before(self, seconds: float) -> "RatingMatrix":
        """Those with no time count as the oldest."""
        return self[~(self.rated_at >= seconds)]

    def draws(self, seed: int) -> Floats:
        """A random number for each rating, which is the same however the users are partitioned."""
        return np.random.Generator(np.random.PCG64(seed).advance(self.first_row)).random(len(self))

    def rows_of(self, pairs: "pd.DataFrame") -> Indices:
        """Find the entry of each row's `user_id` and `movie_id`."""
        index_of = {user_id: user for user, user_id in enumerate(self.user_ids)}
        users = pairs["user_id"].map(index_of).to_numpy(np.int64)
        keys = self.users.astype(np.int64) * len(self.catalogue) + self.movies
        wanted = users * len(self.catalogue) + _movies(pairs, self.catalogue)
        return keys.searchsorted(wanted)

    @property
    def verdicts(self) -> "RatingMatrix":
        return self[is_verdict(self.kinds)] if self.kinds.any() else self

    @property
    def choices(self) -> "RatingMatrix":
        """What people turn down is no guide to what they choose."""
        return self[self.kinds != Kind.DISMISS] if self.kinds.any() else self

    def compacted(self) -> "RatingMatrix":
        """Leave out the users who have no entry."""
        if (kept := self.user_counts > 0).all():
            return self
        users = (kept.cumsum(dtype=np.int32) - 1)[self.users]
        return replace(self, user_ids=list(compress(self.user_ids, kept)), users=users)

    def joined(self, other: "RatingMatrix") -> "RatingMatrix":
        """Put another's users after these."""
        other = replace(other, users=other.users + self.user_count)
        names = ("users", "movies", "stars", "rated_at", "kinds")
        columns: Any = {
            name: np.append(getattr(self, name), getattr(other, name)) for name in names
        }
        return replace(self, user_ids=self.user_ids + other.user_ids, **columns)

    @property
    def user_count(self) -> int:
        return len(self.user_ids)

    @cached_property
    def liked(self) -> Mask:
        return self.stars > self.like_above

    @cached_property
    def user_counts(self) -> Indices:
        return np.bincount(self.users, minlength=self.user_count)

    @cached_property
    def movie_counts(self) -> Indices:
        return np.bincount(self.movies, minlength=len(self.catalogue))

    @cached_property
    def like_counts(self) -> Indices:
        return np.bincount(self.movies[self.liked], minlength=len(self.catalogue))

    @cached_property
    def starts(self) -> Indices:
        """Where each user's ratings start, and then where the last user's end."""
        return np.concatenate([[0], np.cumsum(self.user_counts)]).astype(np.int32)

    def history(self, user: int) -> History:
        rows = slice(self.starts[user], self.starts[user + 1])
        movies = self.movies[rows].astype(np.intp)
        return History(movies, self.stars[rows], self.rated_at[rows], self.kinds[rows])

    def sparse(self, values: Floats | float = 1) -> sparse.csr_array:
        """Lay out one value for each rating as a (users, movies) matrix."""
        data = np.broadcast_to(values, len(self)).astype(np.float32)
        shape = (self.user_count, len(self.catalogue))
        return sparse.csr_array((data, self.movies, self.starts), shape=shape)


class Counts(NamedTuple):
    """The totals that every fit starts from."""

    ratings: Indices  # By movie.
    likes: Indices
    users: int
    history_lengths: Indices  # How many users have each, the longest counted together.

    @classmethod
    def of(cls, ratings: RatingMatrix) -> "Counts":
        lengths = np.bincount(ratings.user_counts.clip(max=999), minlength=1000)
        return cls(ratings.movie_counts, ratings.like_counts, ratings.user_count, lengths)

    @property
    def shortest_history(self) -> int:
        """But for the 2% that are shorter still."""
        so_far = self.history_lengths[1:].cumsum()
        return 1 + int(so_far.searchsorted(0.02 * so_far[-1], "right"))


def like_rates(likes: Indices, counts: Indices) -> Floats:
    """Each movie's share of likes, pulled toward that of all movies."""
    overall = (likes.sum() + 1) / (counts.sum() + 2)
    return (likes + PRIOR_RATERS * overall) / (counts + PRIOR_RATERS)


def _index(dataset: Dataset, like_above: float) -> RatingMatrix:
    catalogue = Catalogue(sorted(dataset.movies, key=lambda movie: id_order(movie.movie_id)))
    if len(catalogue) < len(dataset.movies):
        twice = Counter(id_order(movie.movie_id)[1] for movie in dataset.movies).most_common(1)
        raise DataError(f"The data set's movies list movie {twice[0][0]} twice.")
    try:
        frames = [dataset.ratings, dataset.events]
        raters = [
            f["user_id"].astype("category").cat.remove_unused_categories().cat for f in frames
        ]
        user_ids = sorted({*raters[0].categories, *raters[1].categories}, key=natural_order)
        users = np.concatenate(
            [one.set_categories(user_ids).cat.codes for one in raters], dtype="i4"
        )
        movies = np.concatenate([_movies(frame, catalogue) for frame in frames])
        stars = np.pad(dataset.ratings["rating"].to_numpy(float), (0, len(dataset.events)))
        times = np.append(
            dataset.ratings["rated_at"].to_numpy(float), frames[1]["at"].to_numpy(float)
        )
        kinds = np.array([EVENT_KINDS[name] for name in dataset.events["kind"]], dtype=np.uint8)
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(
            "The ratings need the columns user_id, as text, and movie_id, and rating and rated_at "
            "as numbers; the events need a known kind. Dataset.from_frame builds such tables."
        ) from error
    kinds, rating_count = np.pad(kinds, (len(dataset.ratings), 0)), len(dataset.ratings)

    def refuse(rows: Mask, problem: str) -> None:
        if rows.any():
            is_event = (at := int(rows.argmax())) >= rating_count
            row = frames[is_event].iloc[at - is_event * rating_count]
            what = "event" if is_event else "rating"
            raise DataError(
                f"The {what} of movie {row['movie_id']} by user {row['user_id']} {problem}."
            )

    refuse(users < 0, "has no user id")
    refuse(movies < 0, "is of a movie that the data set's movies do not list")
    stars = with_event_stars(stars, kinds, like_above, EVENT_OFFSETS) if kinds.any() else stars
    in_range = (stars >= LOWEST_RATING) & (stars <= HIGHEST_RATING)
    refuse(~in_range, f"is not from {LOWEST_RATING} to {HIGHEST_RATING:g}")
    refuse(np.abs(times) > LATEST_TIME, "has a time that is not in seconds since 1970")

    matrix = RatingMatrix(catalogue, user_ids, users, movies, stars, times, kinds, like_above)
    keys = users.astype(np.int64) * len(catalogue) + movies
    if (keys[1:] > keys[:-1]).all():  # As a database's rows usually are. They then need no copy.
        return matrix
    order = np.argsort(keys[:rating_count])
    repeated = np.zeros(rating_count, dtype=bool)
    repeated[order[1:]] = np.diff(keys[order]) == 0
    refuse(repeated, "is listed twice")
    return matrix[standing(keys, kinds, times) if kinds.any() else order]


def _movies(rows: "pd.DataFrame", catalogue: Catalogue) -> Indices:
    """-1 for a movie that is not listed."""
    codes, movie_ids = rows["movie_id"].factorize(use_na_sentinel=False)
    found = [catalogue.index_of.get(canonical_id(one), -1) for one in movie_ids]
    return np.array(found, dtype=np.int32)[codes]
