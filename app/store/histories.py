"""A second copy of each user's ratings and events, packed into one value.

Read row by row, a history costs more than all the rest of a prediction. The tables `ratings` and
`events` stay the originals: whatever changes them updates the copies in the same transaction.
"""

import math
import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    Connection,
    Double,
    Integer,
    Select,
    Table,
    bindparam,
    cast,
    literal_column,
    null,
    select,
    union_all,
)

from app.store.statements import VALUES, in_chunks, run_for, run_many, upsert
from app.store.tables import RATING_COLUMNS, Record, events, histories, ratings, users
from ml.data.records import Kind

# A packed history is a run of these, in order of movie and kind. `at` is in seconds since 1970,
# and NaN if unknown. `value` is a rating's stars, and NaN for every other Kind.
ENTRY = np.dtype([("movie_key", "<i4"), ("kind", "u1"), ("value", "<f8"), ("at", "<f8")])
_ENTRY = struct.Struct("<iBdd")  # The same, one at a time.
# The rows of both tables, with the same columns.
ENTRIES: dict[Table, Select[*tuple[Any, ...]]] = {
    ratings: select(*RATING_COLUMNS, literal_column(f"{Kind.RATING:d}", Integer).label("kind")),
    events: select(
        events.c.user_key, events.c.movie_key, cast(null(), Double), events.c.at, events.c.kind
    ),
}

# For Database.fetch. By id, since SQLite can give a deleted user's key to a new one.
_ASKED = users.c.user_id.in_(VALUES)
PACKED = select(users.c.user_id, histories.c.packed).join(histories).where(_ASKED)
_USERS_PER_STEP = 500
_ROWS = union_all(
    *(query.where(table.c.user_key.in_(bindparam("keys"))) for table, query in ENTRIES.items())
).order_by("user_key", "movie_key", "kind")
_BY_KEY = select(histories).where(histories.c.user_key.in_(VALUES))
_KEYS = _BY_KEY.with_only_columns(histories.c.user_key)


class Patched:
    """A packed history that is read and changed an entry at a time."""

    def __init__(self, packed: bytes = b"") -> None:
        self.packed, self.is_changed = bytearray(packed), False

    def of_movie(self, movie_key: int) -> dict[int, tuple[float, float | None]]:
        """The value and the time of each kind that is there."""
        start = self._start(movie_key, 0)
        near = _ENTRY.iter_unpack(self.packed[start : start + len(Kind) * _ENTRY.size])
        return {
            kind: (value, None if math.isnan(at) else at)
            for key, kind, value, at in near
            if key == movie_key
        }

    def put(self, movie_key: int, kind: int, at: float | None, value: float = math.nan) -> None:
        entry = _ENTRY.pack(movie_key, kind, value, math.nan if at is None else at)
        self._replace(movie_key, kind, entry)

    def remove(self, movie_key: int, kind: int) -> None:
        self._replace(movie_key, kind, b"")

    def _replace(self, movie_key: int, kind: int, entry: bytes) -> None:
        start = end = self._start(movie_key, kind)
        if start < len(self.packed) and self._key_at(start) == (movie_key, kind):
            end += _ENTRY.size
        self.packed[start:end], self.is_changed = entry, True

    def _start(self, movie_key: int, kind: int) -> int:
        starts = range(0, len(self.packed), _ENTRY.size)
        return bisect_left(starts, (movie_key, kind), key=self._key_at) * _ENTRY.size

    def _key_at(self, start: int) -> tuple[int, int]:
        return _ENTRY.unpack_from(self.packed, start)[:2]


@contextmanager
def patching(connection: Connection, user_keys: Iterable[int]) -> Iterator[dict[int, Patched]]:
    """Yield the histories of these users, who must be claimed, and then store what changed."""
    patched = {key: Patched() for key in user_keys}
    patched |= {key: Patched(one) for key, one in run_for(connection, _BY_KEY, list(patched))}
    yield patched
    _write(connection, [(key, one.packed) for key, one in patched.items() if one.is_changed])


def unpack(packed: bytes | None) -> NDArray[np.void]:
    return np.frombuffer(packed or b"", ENTRY)


def of(connection: Connection, user_keys: Sequence[int]) -> list[tuple[int, NDArray[np.void]]]:
    return [(key, unpack(packed)) for key, packed in run_for(connection, _BY_KEY, user_keys)]


def having_one(connection: Connection, user_keys: Sequence[int]) -> list[int]:
    return [key for (key,) in run_for(connection, _KEYS, user_keys)]


def as_entries(rows: Any) -> NDArray[np.void]:
    """`rows` is an array or a frame with the columns of ENTRIES."""
    entries = np.empty(len(rows), ENTRY)
    entries["movie_key"], entries["kind"] = rows["movie_key"], rows["kind"]
    entries["value"], entries["at"] = rows["rating"], rows["rated_at"]
    return entries


def repack(connection: Connection, user_keys: Sequence[int]) -> None:
    """Build these users' copies anew, from the tables."""
    for keys in in_chunks(sorted(user_keys), _USERS_PER_STEP):
        rows = connection.execute(_ROWS, {"keys": keys}).all()
        store(connection, keys, as_array(rows, _ROWS.selected_columns))


def store(connection: Connection, user_keys: Sequence[int], rows: Any) -> None:
    """`rows` has all of these users' entries, in order of user."""
    entries, owners = as_entries(rows), np.ascontiguousarray(rows["user_key"])
    for keys in in_chunks(user_keys, _USERS_PER_STEP):
        runs = zip(keys, owners.searchsorted(keys), owners.searchsorted(keys, "right"), strict=True)
        _write(connection, [(key, entries[a:b].tobytes()) for key, a, b in runs])


def _write(connection: Connection, rows: Sequence[tuple[int, bytes | bytearray]]) -> None:
    run_many(connection, upsert(connection.dialect.name, histories, ("packed",)), rows)


def as_array(rows: Iterable[Record], columns: Any) -> NDArray[np.void]:
    """Turn rows of numbers into one array, with a field for each column and NaN for NULL."""
    return np.fromiter(map(tuple, rows), [(c.name, c.type.python_type) for c in columns])
