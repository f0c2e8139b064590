"""What a worker holds in memory for one model and one revision of the catalogue."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from app.errors import UnavailableError
from app.serving.cache import ViewerCache
from app.store.movies import Stored
from ml.catalogue import Catalogue
from ml.matching import Matcher
from ml.model import Model
from ml.search import TitleIndex


class State:
    """Replaced whole when either changes, so nothing derived from them can go stale."""

    def __init__(self, trained: Model | None, revision: str, stored: Sequence[Stored]) -> None:
        self.trained, self.revision = trained, revision
        self.viewers = ViewerCache()
        listed = [movie for movie, _ in stored]
        self._model = None
        if trained:
            # A restored backup can lack movies that the model knows. They are not on offer.
            lacking = trained.catalogue.index_of.keys() - {movie.movie_id for movie in listed}
            withdrawn = [replace(trained.catalogue.movie(one), available=False) for one in lacking]
            self._model = trained.with_movies([*withdrawn, *listed])
        self.catalogue = self._model.catalogue if self._model else Catalogue(listed)
        # Orders search results. Rating counts in answers come fresh from the database.
        self.popularity = np.zeros(len(self.catalogue), dtype=int)
        indices = self.catalogue.indices(movie.movie_id for movie in listed)
        self.popularity[indices] = [count for _, count in stored]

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
