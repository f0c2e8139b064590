"""A second copy of each user's ratings, packed into one value.

Read row by row, a history costs more than all the rest of a prediction. The `ratings` table stays
the original: whatever changes it repacks those users in the same transaction.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from app.store.statements import VALUES, in_chunks, upsert
from app.store.tables import RATING_COLUMNS, Record, histories, ratings, users

# A packed history is a run of these. `at` is in seconds since 1970, and NaN if unknown.
ENTRY = np.dtype([("movie_key", "<i4"), ("kind", "u1"), ("value", "<f8"), ("at", "<f8")])
RATING = 0  # The kind of entry whose value is stars.

# For Database.fetch. By id, since SQLite can give a deleted user's key to a new one.
_ASKED = users.c.user_id.in_(VALUES)
PACKED = select(users.c.user_id, histories.c.packed).join(histories).where(_ASKED)
_USERS_PER_STEP = 500
_ROWS = (
    select(*RATING_COLUMNS)
    .where(ratings.c.user_key.in_(bindparam("keys")))
    .order_by(*ratings.primary_key)
)


def unpack(packed: bytes | None) -> NDArray[np.void]:
    return np.frombuffer(packed or b"", ENTRY)


def repack(connection: Connection, user_keys: Sequence[int]) -> None:
    """Bring these users' copies up to date."""
    for keys in in_chunks(sorted(user_keys), _USERS_PER_STEP):
        store(connection, keys, as_array(connection.execute(_ROWS, {"keys": keys}).all()))


def store(connection: Connection, user_keys: Sequence[int], rows: Any) -> None:
    """`rows` is an array or a frame with all of these users' ratings, in order of user."""
    entries, owners = np.empty(len(rows), ENTRY), np.ascontiguousarray(rows["user_key"])
    entries["movie_key"], entries["kind"] = rows["movie_key"], RATING
    entries["value"], entries["at"] = rows["rating"], rows["rated_at"]
    for keys in in_chunks(user_keys, _USERS_PER_STEP):
        runs = zip(keys, owners.searchsorted(keys), owners.searchsorted(keys, "right"), strict=True)
        packed = [{"user_key": key, "packed": entries[a:b].tobytes()} for key, a, b in runs]
        connection.execute(upsert(connection.dialect.name, histories, ("packed",)), packed)


def as_array(rows: Iterable[Record], columns: Any = RATING_COLUMNS) -> NDArray[np.void]:
    """Turn rows of numbers into one array, with a field for each column and NaN for NULL."""
    return np.fromiter(map(tuple, rows), [(c.name, c.type.python_type) for c in columns])
