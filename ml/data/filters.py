"""Narrow a catalogue down."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ml.data.catalogue import Catalogue
from ml.data.records import MovieId
from ml.errors import DataError
from ml.numerics.arrays import Indices, Mask

Names = str | Collection[str]  # A movie needs any one of them.


@dataclass(frozen=True)
class Filters:
    genres: Names = ()
    year_from: int | None = None
    year_to: int | None = None
    among: Collection[MovieId] | None = None
    exclude: Collection[MovieId] = ()  # Ids that the catalogue lacks are passed over.
    person: Names = ()  # Of the directors and the cast.
    keyword: Names = ()
    max_runtime: int | None = None

    def __bool__(self) -> bool:
        limits = (self.year_from, self.year_to, self.among, self.max_runtime)
        lists = (self.genres, self.exclude, self.person, self.keyword)
        return any(map(len, lists)) or any(limit is not None for limit in limits)

    def mask(self, catalogue: Catalogue) -> Mask:
        """Mark the movies that pass. One with no year or runtime fails any filter on that."""
        passes = np.ones(len(catalogue), dtype=bool)
        wanted = {"genres": self.genres, "people": self.person, "keywords": self.keyword}
        for kind, names in wanted.items():
            if len(names):
                listed = {names} if isinstance(names, str) else set(names)
                passes &= catalogue.marked(_members(catalogue, kind, one) for one in listed)
        if self.year_from is not None:
            passes &= catalogue.years >= self.year_from
        if self.year_to is not None:
            passes &= catalogue.years <= self.year_to
        if self.max_runtime is not None:
            passes &= catalogue.runtimes <= self.max_runtime
        if self.among is not None:
            passes &= catalogue.marked([catalogue.known(self.among)])
        if len(self.exclude):
            passes[catalogue.known(self.exclude)] = False
        return passes


def _members(catalogue: Catalogue, kind: str, name: str) -> Indices:
    members = catalogue.tags(kind)[name]
    if kind == "genres" and not len(members):  # Genres are few, so this is likely a slip.
        listed = ", ".join(catalogue.by_genre) or "none"
        raise DataError(f"There is no genre {name!r}. The genres are: {listed}.")
    return members
