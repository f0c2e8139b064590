"""A second copy of each user's ratings and events, packed into one value.

Read row by row, a history costs more than all the rest of a prediction. The tables `ratings` and
`events` stay the originals: whatever changes them repacks those users in the same transaction.
"""

from collections.abc import Iterable, Sequence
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

from app.store.statements import VALUES, for_all, in_chunks, upsert
from app.store.tables import RATING_COLUMNS, Record, events, histories, ratings, users
from ml.data.records import Kind

# A packed history is a run of these. `at` is in seconds since 1970, and NaN if unknown.
# `value` is a rating's stars, and NaN for every other Kind.
ENTRY = np.dtype([("movie_key", "<i4"), ("kind", "u1"), ("value", "<f8"), ("at", "<f8")])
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
_BY_KEY = select(histories).where(histories.c.user_key.in_(bindparam("values")))


def unpack(packed: bytes | None) -> NDArray[np.void]:
    return np.frombuffer(packed or b"", ENTRY)


def of(connection: Connection, user_keys: Sequence[int]) -> list[tuple[int, NDArray[np.void]]]:
    return [(key, unpack(packed)) for key, packed in for_all(connection, _BY_KEY, user_keys)]


def as_entries(rows: Any) -> NDArray[np.void]:
    """`rows` is an array or a frame with the columns of ENTRIES."""
    entries = np.empty(len(rows), ENTRY)
    entries["movie_key"], entries["kind"] = rows["movie_key"], rows["kind"]
    entries["value"], entries["at"] = rows["rating"], rows["rated_at"]
    return entries


def repack(connection: Connection, user_keys: Sequence[int]) -> None:
    """Bring these users' copies up to date."""
    for keys in in_chunks(sorted(user_keys), _USERS_PER_STEP):
        rows = connection.execute(_ROWS, {"keys": keys}).all()
        store(connection, keys, as_array(rows, _ROWS.selected_columns))


def store(connection: Connection, user_keys: Sequence[int], rows: Any) -> None:
    """`rows` has all of these users' entries, in order of user."""
    entries, owners = as_entries(rows), np.ascontiguousarray(rows["user_key"])
    for keys in in_chunks(user_keys, _USERS_PER_STEP):
        runs = zip(keys, owners.searchsorted(keys), owners.searchsorted(keys, "right"), strict=True)
        packed = [{"user_key": key, "packed": entries[a:b].tobytes()} for key, a, b in runs]
        connection.execute(upsert(connection.dialect.name, histories, ("packed",)), packed)


def as_array(rows: Iterable[Record], columns: Any) -> NDArray[np.void]:
    """Turn rows of numbers into one array, with a field for each column and NaN for NULL."""
    return np.fromiter(map(tuple, rows), [(c.name, c.type.python_type) for c in columns])
