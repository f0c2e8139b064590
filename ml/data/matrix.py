"""Everyone's ratings as arrays, for training and evaluation."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from ml.data.catalogue import Catalogue
from ml.data.dataset import Dataset
from ml.data.history import History
from ml.data.partitions import Partitioned
from ml.data.records import HIGHEST_RATING, LATEST_TIME, LOWEST_RATING, natural_order
from ml.errors import DataError
from ml.numerics.arrays import Floats, Indices, Mask

if TYPE_CHECKING:
    import pandas as pd


MAX_PARTITION_RATINGS = 4_000_000
PRIOR_RATERS = 5  # A movie's like rate starts as if this many average viewers had rated it.


@dataclass(frozen=True, eq=False)
class RatingMatrix:
    """One entry for each rating, sorted by user and then by movie."""

    catalogue: Catalogue
    user_ids: list[str]
    users: Indices
    movies: Indices
    stars: Floats
    rated_at: Floats
    like_above: float
    first_row: int = 0  # Where a partition starts in the whole.

    @classmethod
    def of(cls, dataset: Dataset, like_above: float) -> "RatingMatrix":
        return index(dataset, like_above)[0]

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
        )

    def partitioned(self) -> Partitioned["RatingMatrix"]:
        """Cut it between users, into parts of about equal size."""
        edges = np.linspace(0, len(self), len(self) // MAX_PARTITION_RATINGS + 2)[1:-1]
        firsts = np.unique([0, *self.starts.searchsorted(edges), self.user_count]).tolist()

        def partition(first: int, end: int) -> RatingMatrix:
            row = int(self.starts[first])
            part, user_ids = self[row : self.starts[end]], self.user_ids[first:end]
            return replace(part, user_ids=user_ids, users=part.users - first, first_row=row)

        return Partitioned(starmap(partition, pairwise(firsts)))

    def draws(self, seed: int) -> Floats:
        """A random number for each rating, which is the same however the users are partitioned."""
        return np.random.Generator(np.random.PCG64(seed).advance(self.first_row)).random(len(self))

    def among(self, pairs: "pd.DataFrame") -> Mask:
        """Mark the ratings whose `user_id` and `movie_id` are a row of `pairs`."""
        index_of = {user_id: user for user, user_id in enumerate(self.user_ids)}
        users = pairs["user_id"].map(index_of).to_numpy(np.int64)
        wanted = users * len(self.catalogue) + self.catalogue.indices(pairs["movie_id"])
        return np.isin(self.users.astype(np.int64) * len(self.catalogue) + self.movies, wanted)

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
        return History(self.movies[rows].astype(np.intp), self.stars[rows], self.rated_at[rows])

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
    def overall_like_rate(self) -> float:
        return (self.likes.sum() + 1) / (self.ratings.sum() + 2)

    @property
    def like_rates(self) -> Floats:
        """Each movie's share of likes, pulled toward that of all movies."""
        return (self.likes + PRIOR_RATERS * self.overall_like_rate) / (self.ratings + PRIOR_RATERS)

    @property
    def shortest_history(self) -> int:
        """But for the 2% that are shorter still."""
        so_far = self.history_lengths[1:].cumsum()
        return 1 + int(so_far.searchsorted(0.02 * so_far[-1], "right"))


def index(dataset: Dataset, like_above: float) -> tuple[RatingMatrix, Indices | slice]:
    """Check and index a data set, whatever the order of its rows. Also return their new order."""
    catalogue = Catalogue(sorted(dataset.movies, key=lambda movie: movie.movie_id))
    if len(catalogue.index_of) < len(catalogue):
        twice = Counter(catalogue.ids).most_common(1)[0][0]
        raise DataError(f"The data set's movies list movie {twice} twice.")
    ratings = dataset.ratings

    def refuse(rows: Mask, problem: str) -> None:
        if rows.any():
            user_id, movie_id = (ratings[c].iloc[rows.argmax()] for c in ("user_id", "movie_id"))
            raise DataError(f"The rating of movie {movie_id} by user {user_id} {problem}.")

    try:
        user_ids = ratings["user_id"].astype("category").cat.remove_unused_categories().cat
        ordered = user_ids.reorder_categories(sorted(user_ids.categories, key=natural_order)).cat
        codes, movie_ids = ratings["movie_id"].factorize(use_na_sentinel=False)
        stars, rated_at = (ratings[name].to_numpy(float) for name in ("rating", "rated_at"))
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(
            "The ratings need the columns user_id, as text, and movie_id, rating and rated_at, "
            "as numbers."
        ) from error
    users = ordered.codes.to_numpy(np.int32)
    movies = np.array([catalogue.index_of.get(one, -1) for one in movie_ids], np.int32)[codes]
    refuse(users < 0, "has no user id")
    refuse(movies < 0, "is of a movie that the data set's movies do not list")
    in_range = (stars >= LOWEST_RATING) & (stars <= HIGHEST_RATING)
    refuse(~in_range, f"is not from {LOWEST_RATING} to {HIGHEST_RATING:g}")
    refuse(np.abs(rated_at) > LATEST_TIME, "has a time that is not in seconds since 1970")

    keys = users.astype(np.int64) * len(catalogue) + movies
    # A database's rows are usually in order already, and then need no copy.
    order: slice | Indices = slice(None)
    if not (keys[1:] > keys[:-1]).all():
        order = np.argsort(keys)
        repeated = np.zeros(len(keys), dtype=bool)
        repeated[order[1:]] = np.diff(keys[order]) == 0
        refuse(repeated, "is listed twice")
    users, movies, stars, rated_at = (
        np.ascontiguousarray(column[order]) for column in (users, movies, stars, rated_at)
    )
    listed = ordered.categories.tolist()
    return RatingMatrix(catalogue, listed, users, movies, stars, rated_at, like_above), order
