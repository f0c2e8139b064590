"""What a worker holds in memory for one model and one revision of the catalogue."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from app.errors import UnavailableError
from app.serving.cache import ViewerCache
from app.store import lookups
from app.store.database import Database
from app.store.movies import Stored
from ml.data.catalogue import Catalogue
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
        self.popularity = np.zeros(len(self.catalogue), dtype=int)  # Orders search results.
        if live:
            indices = self.catalogue.indices(movie.movie_id for movie in listed)
            self.popularity[indices] = [row.rating_count for row in stored]
        elif self._model:
            self.popularity = self._model.rating_counts

    def rating_counts(self, movie_ids: Sequence[int]) -> list[int]:
        if not self._live:
            return self.popularity[self.catalogue.indices(movie_ids)].tolist()
        counts = lookups.rating_counts(self._live, movie_ids)
        return [counts.get(movie_id, 0) for movie_id in movie_ids]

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
