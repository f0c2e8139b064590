"""Movies' details as vectors of terms, weighted by TF-IDF (Salton and Buckley, 1988).

For a term t of a field in which movie i has n terms, with df[t] of the N movies having it:

    x[i, t] = sqrt(the field's weight / n)        rarity[t] = log((N + 1) / df[t]) / log(N + 1)
    likeness(i, j) = sum_t x[i, t] x[j, t] rarity[t]^2

A movie's x depends on that movie alone, so a change to one leaves the others' as they are.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from ml.data.catalogue import Catalogue
from ml.data.records import Movie
from ml.data.tags import plain
from ml.numerics.arrays import Floats, Indices, Mask
from ml.numerics.compiled import Integers, Integers32, Vector32, compiled_nogil
from ml.titles.normalising import display_title, simplify


class Field(NamedTuple):
    weight: float
    most_terms: int  # The first are kept: top billing, and an overview's opening.
    holds_names: bool  # Rather than words of prose.


# A saved model holds the terms that these made: changing how text is split needs a retraining.
FIELDS = {
    "series": Field(0.3, 1, True),
    "title": Field(0.15, 8, False),
    "directors": Field(1.2, 3, True),
    "cast": Field(0.6, 8, True),
    "keywords": Field(0.6, 15, True),
    "overview": Field(0.8, 40, False),
}
_WORD = re.compile(r"[^\W_]{4,}")  # In most languages, shorter words are mostly grammar.
_SUBTITLE = re.compile(r":| [-\u2013\u2014] ")
_NUMBERING = re.compile(r"( (part|chapter|episode|vol|volume) \w+| \d{1,2}| [ivx]{1,4})$")
# Each component, in each of a training's fits, asks for the terms of the same catalogue.
_OF_CATALOGUE: WeakKeyDictionary[Catalogue, "Terms"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Rows:
    """A CSR matrix as the plain arrays that an artifact can hold."""

    values: Floats
    columns: Indices
    starts: Indices

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> Self:
        places = (one.astype(np.int32, copy=False) for one in (matrix.indices, matrix.indptr))
        return cls(matrix.data, *places)

    @property
    def arrays(self) -> tuple[Floats, Indices, Indices]:
        return self.values, self.columns, self.starts

    def matrix(self, height: int, width: int) -> sparse.csr_array:
        """Any rows beyond its own are empty."""
        starts = np.pad(self.starts, (0, height + 1 - len(self.starts)), "edge")
        return sparse.csr_array((self.values, self.columns, starts), shape=(height, width))


@dataclass(frozen=True, eq=False)
class Terms:
    """x, both ways round. Terms are numbered as they are first met, and keep their numbers."""

    by_movie: Rows
    by_term: Rows
    is_name: Mask
    hashes: Indices  # Of every term, in rising order.
    numbers: Indices  # Of the term that has each of those.

    @classmethod
    def blank(cls, movie_count: int = 0) -> Self:
        by_movie, by_term = (sparse.csr_array((n, 0), dtype=np.float32) for n in (movie_count, 0))
        no_terms = (np.empty(0, dtype=kind) for kind in (bool, np.int64, np.int32))
        return cls(Rows.of(by_movie), Rows.of(by_term), *no_terms)

    @classmethod
    def of(cls, catalogue: Catalogue) -> "Terms":
        return cls.blank().with_catalogue(catalogue, np.arange(len(catalogue)))

    def with_catalogue(self, catalogue: Catalogue, changed: Indices) -> "Terms":
        if catalogue not in _OF_CATALOGUE:
            _OF_CATALOGUE[catalogue] = self._updated(catalogue, changed)
        return _OF_CATALOGUE[catalogue]

    def _updated(self, catalogue: Catalogue, changed: Indices) -> "Terms":
        layout = [("movie", "i4"), ("hash", "i8"), ("value", "f4"), ("is_name", "?")]
        found = np.fromiter(_entries(catalogue, changed.tolist()), dtype=layout)
        hashes, firsts, which = np.unique(found["hash"], return_index=True, return_inverse=True)
        places = self.hashes.searchsorted(hashes)
        is_new = places == self.hashes.searchsorted(hashes, "right")
        is_name = np.append(self.is_name, found["is_name"][firsts[is_new]])
        all_hashes = np.insert(self.hashes, places[is_new], hashes[is_new])
        numbers = np.insert(self.numbers, places[is_new], range(len(self.is_name), len(is_name)))

        shape, terms = (len(catalogue), len(is_name)), numbers[all_hashes.searchsorted(hashes)]
        gained = sparse.csr_array((found["value"], (found["movie"], terms[which])), shape)
        before = self.by_movie.matrix(*shape)
        lost = before[changed].tocoo()
        lost = sparse.csr_array((lost.data, (changed.astype("i4")[lost.row], lost.col)), shape)
        by_term = _replaced(self.by_term.matrix(*shape[::-1]), lost.T.tocsr(), gained.T.tocsr())
        return Terms(_replaced(before, lost, gained), by_term, is_name, all_hashes, numbers)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """(movies, terms)"""
        return self.by_movie.matrix(len(self.by_movie.starts) - 1, len(self.is_name))

    @cached_property
    def movie_counts(self) -> Indices:
        return np.diff(self.by_term.starts)

    @cached_property
    def rarity(self) -> Floats:
        logs = np.log(self.movie_counts.clip(1), dtype=np.float32)
        return 1 - logs / np.log(max(len(self.by_movie.starts), 2), dtype=np.float32)

    def movies_with(self, terms: Indices) -> Indices:
        return np.unique(self.by_term.matrix(*self.matrix.shape[::-1])[terms].indices)


def _replaced(whole: sparse.csr_array, lost: sparse.csr_array, gained: sparse.csr_array) -> Rows:
    """In two steps, since `whole + (gained - lost)` would leave rounding errors behind."""
    rows = np.flatnonzero(np.diff(lost.indptr + gained.indptr))
    old = Rows.of(whole)
    if not len(rows):
        return old
    new = Rows.of(whole[rows] - lost[rows] + gained[rows])
    return Rows(*_spliced(*old.arrays, rows, *new.arrays))


@compiled_nogil
def _spliced(
    values: Vector32,
    columns: Integers32,
    starts: Integers32,
    rows: Integers,
    new_values: Vector32,
    new_columns: Integers32,
    new_starts: Integers32,
) -> tuple[Vector32, Integers32, Integers32]:
    """Put new rows in these places. A sum of whole matrices would merge every entry."""
    size = len(values) + len(new_values) - (starts[rows + 1] - starts[rows]).sum()
    all_values, all_columns = np.empty(size, np.float32), np.empty(size, np.int32)
    all_starts = np.zeros(len(starts), np.int32)

    def copy(to: int, values: Floats, columns: Indices, starts: Indices) -> None:
        at, first, end = all_starts[to], starts[0], starts[-1]
        some_values, some_columns = all_values[at:], all_columns[at:]
        values, columns = values[first:end], columns[first:end]
        for entry in range(len(values)):
            some_values[entry], some_columns[entry] = values[entry], columns[entry]
        for row in range(1, len(starts)):
            all_starts[to + row] = starts[row] - first + at

    done = 0
    for at, row in enumerate(rows):
        copy(done, values, columns, starts[done : row + 1])
        copy(row, new_values, new_columns, new_starts[at : at + 2])
        done = row + 1
    copy(done, values, columns, starts[done:])
    return all_values, all_columns, all_starts


def _entries(catalogue: Catalogue, movies: list[int]) -> Iterator[tuple[int, int, float, bool]]:
    for movie in movies:
        for name, texts in _texts(catalogue.movies[movie]).items():
            weight, most_terms, holds_names = FIELDS[name]
            kept = list(dict.fromkeys(filter(None, texts)))[:most_terms]
            for text in kept:
                digest = blake2b(f"{name} {text}".encode(errors="replace"), digest_size=8).digest()
                yield (
                    movie,
                    int.from_bytes(digest, signed=True),
                    (weight / len(kept)) ** 0.5,
                    holds_names,
                )


def _texts(movie: Movie) -> dict[str, Iterable[str]]:
    title = "" if movie.is_placeholder else display_title(movie.title)
    return {
        "series": [_NUMBERING.sub("", simplify(_SUBTITLE.split(title)[0]))],
        "title": _WORD.findall(plain(title)),
        "directors": map(plain, movie.directors),
        "cast": map(plain, movie.cast),
        "keywords": map(plain, movie.keywords),
        "overview": _WORD.findall((movie.overview or "").casefold()),
    }
