"""What a worker holds in memory for one model and one revision of the catalogue."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.errors import UnavailableError
from app.service.cache import ViewerCache
from app.store import histories
from app.store.database import Database
from app.store.movies import COUNTS, Stored
from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue
from ml.data.history import History
from ml.data.records import Movie
from ml.numerics.arrays import Indices
from ml.recommender.model import Model
from ml.titles.matching import Matcher
from ml.titles.search import TitleIndex


class Trend(NamedTuple):
    users_revision: str
    arrivals: NDArray[np.void]  # As `arrivals.latest` gave them at that revision.
    model: Model  # It counts them.


class State:
    """Replaced when either changes, so nothing derived from them can go stale.

    Only the live trend moves within one state.
    """

    def __init__(
        self, trained: Model | None, revision: str, stored: Sequence[Stored], live: Database | None
    ) -> None:
        """With no `live` database, it tells nothing of any entry that the model did not learn."""
        self.trained, self.revision, self._live = trained, revision, live
        self.trend: Trend | None = None
        self._model, self.catalogue = trained, trained.catalogue if trained else Catalogue()
        # By movie key. It is -1 for those not in the catalogue, and at the end for any added since.
        self._indices = np.full(1, -1)
        self._keys = self._counts = np.zeros(0, dtype=int)  # By index. No movie has the key 0.
        self._older_titles: tuple[TitleIndex, Indices] | None = None  # And what has changed since.
        # A restored backup can lack movies that the model knows. They are not on offer.
        lacking = self.catalogue.index_of.keys() - {row.movie.movie_id for row in stored}
        self._take(stored, [replace(self.catalogue.movie(one), available=False) for one in lacking])

    def updated(self, revision: str, stored: Sequence[Stored]) -> "State | None":
        """Take in the rows that changed. Return None if a listed one must now be hidden."""
        if not stored:
            self.revision = revision
            return self
        hidden = (row.movie.movie_id for row in stored if not (self._live or row.is_open))
        if len(self.catalogue.known(hidden)):
            return None
        other = copy(self)
        other.revision, changed = revision, other._take(stored)
        if other._model and (changed >= len(self.catalogue)).all():
            # Movies were only added, as each event on an unknown one does.
            kept = self.viewers.among_more(other.catalogue, other._model.components)
            if not self._has_cut_histories:  # Asked last, since other threads go on filling it.
                other.viewers = kept
        for derived in ("matcher", "in_order_of_id", "by_outside_id"):
            vars(other).pop(derived, None)
        if titles := vars(other).pop("titles", None):
            other._older_titles = titles, changed
        elif older := other._older_titles:
            other._older_titles = older[0], np.union1d(older[1], changed)
        if trend := other.trend:
            other.count_arrivals(trend.users_revision, trend.arrivals)
        elif other._model:
            other._model.warm_up()
        return other

    def _take(self, stored: Sequence[Stored], withdrawn: Sequence[Movie] = ()) -> Indices:
        listed = [row.movie for row in stored if self._live or row.is_open]
        self.catalogue, changed = self.catalogue.updated([*withdrawn, *listed])
        self._model = self._model and self._model.with_catalogue(self.catalogue, changed)
        self.viewers, self._has_cut_histories = ViewerCache(), False
        more_keys = max((row.key for row in stored), default=0) + 2 - len(self._indices)
        self._indices = np.pad(self._indices, (0, max(more_keys, 0)), constant_values=-1)
        added = 0, len(self.catalogue) - len(self._keys)
        self._keys, self._counts = np.pad(self._keys, added), np.pad(self._counts, added)
        for row in stored:
            if (index := self.catalogue.index_of.get(row.movie.movie_id)) is not None:
                self._indices[row.key], self._keys[index] = index, row.key
                self._counts[index] = row.rating_count if self._live else 0
        # It orders search results.
        self.popularity = np.maximum(self._counts, self._model.rating_counts if self._model else 0)
        return changed

    def count_arrivals(self, users_revision: str, arrivals: NDArray[np.void]) -> None:
        """Let all that has arrived since training count in the trend."""
        model, history = self.without_arrivals, self.indexed(histories.as_entries(arrivals))
        if (known := history.movies >= 0).any():
            model = model.with_arrivals(arrivals["user_key"][known], history[known])
        model.warm_up()
        self.trend = Trend(users_revision, arrivals, model)
        self.viewers.forget_rankings()

    def viewer(self, packed: bytes | None) -> Viewer:
        return self.without_arrivals.viewer_of(self.history(histories.unpack(packed)))

    def history(self, entries: NDArray[np.void]) -> History:
        """Entries of movies that were added since this state was built wait for the next one."""
        history = self.indexed(entries)
        known = history.movies >= 0
        if np.count_nonzero(known) == len(known):
            return history
        self._has_cut_histories = True
        return history[known]

    def indexed(self, entries: NDArray[np.void]) -> History:
        movies = self._indices.take(entries["movie_key"], mode="clip")
        return History(movies, entries["value"], entries["at"], entries["kind"])

    def rating_counts(self, movies: Indices) -> list[int]:
        if not self._live:
            return self.popularity[movies].tolist()
        keys = self._keys[movies].tolist()
        counts = dict(self._live.fetch(COUNTS, keys))
        return [counts.get(key, 0) for key in keys]

    @property
    def model(self) -> Model:
        return self.trend.model if self.trend else self.without_arrivals

    @property
    def without_arrivals(self) -> Model:
        if self._model is None:
            raise UnavailableError(
                "There is no model yet. `GET /ready` tells what it is waiting for."
            )
        return self._model

    @cached_property
    def in_order_of_id(self) -> Indices:
        ids = self.catalogue.index_of
        texts = {one for one in ids if isinstance(one, str)}
        return self.catalogue.indices(sorted(filterfalse(texts.__contains__, ids)) + sorted(texts))

    @cached_property
    def by_outside_id(self) -> dict[object, list[int]]:
        """Movies by their `imdb_id`, which is text, and by their `tmdb_id`."""
        found = defaultdict(list)
        for index, movie in enumerate(self.catalogue.movies):
            for outside_id in filter(None, (movie.imdb_id, movie.tmdb_id)):
                found[outside_id].append(index)
        return found

    @cached_property
    def titles(self) -> TitleIndex:
        older, self._older_titles = self._older_titles, None
        return older[0].updated(self.catalogue, older[1]) if older else TitleIndex(self.catalogue)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.catalogue)
