"""Everyone's ratings as arrays, for training and evaluation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ml.arrays import Floats, Indices, Mask
from ml.catalogue import Catalogue
from ml.dataset import Dataset
from ml.history import History
from ml.records import natural_order

if TYPE_CHECKING:
    import pandas as pd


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

    @classmethod
    def of(cls, dataset: Dataset, like_above: float) -> "RatingMatrix":
        """Index a data set. The order of its rows has no bearing on the result."""
        catalogue = Catalogue(sorted(dataset.movies, key=lambda movie: movie.movie_id))
        ratings = dataset.ratings
        user_ids = ratings["user_id"].astype("category").cat.remove_unused_categories().cat
        ordered = user_ids.reorder_categories(sorted(user_ids.categories, key=natural_order))
        users = ordered.cat.codes.to_numpy(np.int32)
        movies = catalogue.ids.searchsorted(ratings["movie_id"].to_numpy()).astype(np.int32)
        keys = users.astype(np.int64) * len(catalogue) + movies
        # A database's rows are usually in order already, and then need no copy.
        order = slice(None) if (keys[1:] > keys[:-1]).all() else np.argsort(keys)
        return cls(
            catalogue,
            ordered.cat.categories.tolist(),
            users[order],
            movies[order],
            np.ascontiguousarray(ratings["rating"].to_numpy(float)[order]),
            np.ascontiguousarray(ratings["rated_at"].to_numpy(float)[order]),
            like_above,
        )

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: Mask) -> "RatingMatrix":
        """Keep some ratings. Users and movies keep their indices."""
        return replace(
            self,
            users=self.users[rows],
            movies=self.movies[rows],
            stars=self.stars[rows],
            rated_at=self.rated_at[rows],
        )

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
