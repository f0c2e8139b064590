"""What a worker holds in memory for one model and one revision of the catalogue."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from app.errors import UnavailableError
from app.service.cache import ViewerCache
from app.store import histories
from app.store.database import Database
from app.store.movies import COUNTS, Stored
from ml.data.catalogue import Catalogue
from ml.data.history import History
from ml.numerics.arrays import Indices
from ml.recommender.model import Model
from ml.titles.matching import Matcher
from ml.titles.search import TitleIndex


class State:
    """Replaced whole when either changes, so nothing derived from them can go stale."""

    def __init__(
        self, trained: Model | None, revision: str, stored: Sequence[Stored], live: Database | None
    ) -> None:
        """With no `live` database, it tells nothing of any rating that the model did not learn."""
        self.trained, self.revision, self._live = trained, revision, live
        self.viewers = ViewerCache()
        listed = [row.movie for row in stored if live or row.is_open]
        self._model = None
        if trained:
            # A restored backup can lack movies that the model knows. They are not on offer.
            lacking = trained.catalogue.index_of.keys() - {row.movie.movie_id for row in stored}
            withdrawn = [replace(trained.catalogue.movie(one), available=False) for one in lacking]
            self._model = trained.with_movies([*withdrawn, *listed])
        self.catalogue = self._model.catalogue if self._model else Catalogue(listed)
        # By movie key. It is -1 for those not in the catalogue, and at the end for any added since.
        self._indices = np.full(max((row.key for row in stored), default=0) + 2, -1)
        self._keys = np.zeros(len(self.catalogue), dtype=int)  # By index. No movie has the key 0.
        self.popularity = np.zeros(len(self.catalogue), dtype=int)  # Orders search results.
        for row in stored:
            if (index := self.catalogue.index_of.get(row.movie.movie_id)) is not None:
                self._indices[row.key], self._keys[index] = index, row.key
                self.popularity[index] = row.rating_count if live else 0
        if self._model and not live:
            self.popularity = self._model.rating_counts

    def history(self, packed: bytes | None) -> History:
        """Ratings of movies that were added since this state was built wait for the next one."""
        entries = histories.unpack(packed)
        movies = self._indices.take(entries["movie_key"], mode="clip")
        rated = (movies >= 0) & (entries["kind"] == histories.RATING)
        return History(movies, entries["value"], entries["at"], entries["kind"])[rated]

    def rating_counts(self, movies: Indices) -> list[int]:
        if not self._live:
            return self.popularity[movies].tolist()
        keys = self._keys[movies].tolist()
        counts = dict(self._live.fetch(COUNTS, keys))
        return [counts.get(key, 0) for key in keys]

    @property
    def model(self) -> Model:
        if self._model is None:
            raise UnavailableError(
                "There is no model yet. Store ratings, then run `matinee train` on this home."
            )
        return self._model

    @cached_property
    def titles(self) -> TitleIndex:
        return TitleIndex(self.catalogue)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.catalogue)
