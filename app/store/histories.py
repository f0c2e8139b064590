"""A second copy of each user's ratings, packed into one value.

Read row by row, a history costs more than all the rest of a prediction. The `ratings` table stays
the original: whatever changes it repacks those users in the same transaction.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from sqlalchemy import Connection, bindparam, select

from app.store.database import in_chunks, upsert
from app.store.tables import RATING_COLUMNS, histories, ratings
from ml.numerics.arrays import Floats

_DOUBLE = np.dtype("<f8")  # Holds every key and movie id exactly, and None as NaN.
_USERS_PER_STEP = 500
_ROWS = (
    select(*RATING_COLUMNS)
    .where(ratings.c.user_key.in_(bindparam("keys")))
    .order_by(*ratings.primary_key)
)


def unpack(packed: bytes | None) -> Floats:
    """Return three rows: the movie ids in ascending order, their ratings and their times."""
    return np.frombuffer(packed or b"", _DOUBLE).reshape(3, -1)


def repack(connection: Connection, user_keys: Sequence[int]) -> None:
    """Bring these users' copies up to date."""
    for keys in in_chunks(sorted(user_keys), _USERS_PER_STEP):
        store(connection, keys, as_array(connection.execute(_ROWS, {"keys": keys}).all()))


def store(connection: Connection, user_keys: Sequence[int], rows: Floats) -> None:
    """`rows` holds all of these users' rows of `ratings`, in order of user and movie."""
    owners = np.ascontiguousarray(rows[:, 0])
    for keys in in_chunks(user_keys, _USERS_PER_STEP):
        runs = map(slice, owners.searchsorted(keys), owners.searchsorted(keys, "right"))
        packed = (rows[run, 1:].T.astype(_DOUBLE, copy=False).tobytes() for run in runs)
        connection.execute(
            upsert(connection.dialect.name, histories, ("packed",)),
            [{"user_key": key, "packed": one} for key, one in zip(keys, packed, strict=True)],
        )


def as_array(rows: Sequence[Sequence[float | None]], width: int = len(RATING_COLUMNS)) -> Floats:
    """Turn rows of the `ratings` table into one array."""
    return np.array(list(chain.from_iterable(rows)), dtype=float).reshape(-1, width)
