"""Find movies by a name in one of their lists: a genre, a person or a keyword."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from ml.data.records import Movie
from ml.numerics.arrays import Indices

_NONE = np.empty(0, dtype=np.intp)


class Tags:
    """Names that differ only in case, accents or spacing are one name."""

    def __init__(self, fields: Sequence[str], members: Mapping[str, Indices] | None = None) -> None:
        self._fields, self._members = fields, members or {}

    def __getitem__(self, name: str) -> Indices:
        """The indices of its movies. There are none of an unknown name."""
        return self._members.get(plain(name), _NONE)

    def updated(self, before: Mapping[int, Movie], after: Mapping[int, Movie]) -> "Tags":
        """Return a copy in which the movies at these indices have changed, or are new."""
        lost, gained = self._by_name(before.items()), self._by_name(after.items())
        if lost == gained:
            return self
        members = dict(self._members)
        for name, indices in lost.items():
            members[name] = np.setdiff1d(members[name], indices, assume_unique=True)
        for name, indices in gained.items():
            members[name] = np.concatenate([members.get(name, _NONE), indices])
        return Tags(self._fields, members)

    def _by_name(self, movies: Iterable[tuple[int, Movie]]) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, movie in movies:
            for name in {plain(name) for field in self._fields for name in getattr(movie, field)}:
                found[name].append(index)
        return found


@lru_cache(maxsize=1000)
def plain(name: str) -> str:
    letters = name.casefold()
    if not letters.isascii():
        parts = unicodedata.normalize("NFKD", letters)
        letters = "".join(part for part in parts if not unicodedata.combining(part))
    return " ".join(letters.split())
