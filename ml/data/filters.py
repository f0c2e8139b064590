"""Narrow a catalogue down by genre, year and id."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ml.data.catalogue import Catalogue
from ml.errors import DataError
from ml.numerics.arrays import Indices, Mask


@dataclass(frozen=True)
class Filters:
    genres: Collection[str] = ()  # A movie needs any one of them.
    year_from: int | None = None
    year_to: int | None = None
    among: Collection[int] | None = None
    exclude: Collection[int] = ()  # Ids that the catalogue lacks are passed over.

    def __bool__(self) -> bool:
        limits = (self.year_from, self.year_to, self.among)
        return bool(self.genres or self.exclude) or any(limit is not None for limit in limits)

    def mask(self, catalogue: Catalogue) -> Mask:
        """Mark the movies that pass. One with no year fails any filter on years."""
        passes = np.full(len(catalogue), not self.genres)
        for genre in self.genres:
            passes[_members(catalogue, genre)] = True
        if self.year_from is not None:
            passes &= catalogue.years >= self.year_from
        if self.year_to is not None:
            passes &= catalogue.years <= self.year_to
        if self.among is not None:
            passes &= np.bincount(catalogue.known(self.among), minlength=len(catalogue)) > 0
        if self.exclude:
            passes[catalogue.known(self.exclude)] = False
        return passes


def _members(catalogue: Catalogue, genre: str) -> Indices:
    if len(members := catalogue.of_genre(genre)):
        return members
    listed = ", ".join(catalogue.by_genre) or "none"
    raise DataError(f"There is no genre {genre!r}. The genres are: {listed}.")
