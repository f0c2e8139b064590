"""Read the movie ids of a source's tables together, so that all spell a movie in one way."""

import re
from collections.abc import Mapping
from decimal import Decimal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ml.data.records import MAX_MOVIE_ID, canonical_id, movie_id_problem
from ml.sources.table import Table

MOVIE_HEADINGS = ("movieid", "itemid", "filmid", "movie", "item", "film", "iid")
# However it was mistyped or reformatted: 1.5, 1,193, 1 193, 1.19E+03.
_NUMBER = re.compile(r"[+-]?[0-9.,'\s]*[0-9]\.?([eE][+-]?[0-9]{1,3})?")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*|,[0-9]{1,2})?([eE][+-]?[0-9]{1,3})?")

MovieIds = NDArray[np.int64 | np.object_]


def read_movie_ids(tables: Mapping[str, Table], as_text: bool = False) -> dict[str, MovieIds]:
    """Return each table's ids: integers, unless any of the tables has text ids.

    Then all are kept as written, so that the 007 of a column of digits is the 007 of the others.
    """
    if not as_text and all(map(_parsed_as_integers, tables.values())):
        return {role: table.integers("movie_id") for role, table in tables.items()}
    columns = {role: _Column(table) for role, table in tables.items()}
    text_ids = {one for column in columns.values() if column.is_text for one in column.distinct}
    if as_text or text_ids:
        return {role: column.as_text(text_ids) for role, column in columns.items()}
    return {role: column.as_integers() for role, column in columns.items()}


def _parsed_as_integers(table: Table) -> bool:
    cells = table.cells("movie_id")
    return not table.exact and cells.dtype == np.int64 and cells.max() <= MAX_MOVIE_ID


class _Column:
    """Each spelling is checked once, however many rows have it."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._codes, written = pd.factorize(table.as_written("movie_id"))
        table.refuse(self._codes < 0, "movie_id", "is empty")
        self.distinct = [str(one).strip() for one in written.tolist()]
        if table.exact:
            self.is_text = any(isinstance(canonical_id(one), str) for one in self.distinct)
        else:
            has_words = any(one and not _NUMBER.fullmatch(one) for one in self.distinct)
            self.is_text = has_words or all(map(_is_long_number, self.distinct))

    def as_integers(self) -> MovieIds:
        numbers = [self._integer(code) for code in range(len(self.distinct))]
        return np.array(numbers, dtype=np.int64)[self._codes]

    def as_text(self, text_ids: set[str]) -> MovieIds:
        movie_ids = list(self.distinct)
        for code, movie_id in enumerate(movie_ids):
            if movie_id not in text_ids and not re.fullmatch("[0-9]+", movie_id):
                movie_ids[code] = str(self._integer(code))  # Saved as a float, or a typo.
            elif problem := movie_id_problem(movie_id):
                self._table.refuse(self._codes == code, "movie_id", problem)
        return np.array(movie_ids, dtype=object)[self._codes]

    def _integer(self, code: int) -> int:
        written = self.distinct[code]
        if problem := _integer_problem(written):
            self._table.refuse(self._codes == code, "movie_id", problem)
        return int(_decimal(written))


def _is_long_number(written: str) -> bool:
    """Some sites' ids are digits, but too many for a JavaScript number."""
    return written.isdecimal() and _decimal(written) > MAX_MOVIE_ID


def _integer_problem(written: str) -> str | None:
    if not _PLAIN_NUMBER.fullmatch(written):
        return "is not a whole number in plain digits" if written else "is empty"
    number = _decimal(written)
    if int(number.as_tuple().exponent) > 0:
        return "was rounded by a spreadsheet. Write the ids with all their digits"
    if number != number.to_integral_value():
        return "is not a whole number"
    return "is too large" if abs(number) > MAX_MOVIE_ID else None


def _decimal(written: str) -> Decimal:
    return Decimal(written.replace(",", "."))
