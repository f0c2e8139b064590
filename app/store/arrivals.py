"""The ratings and events that were stored after some moment, such as a model's training."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import CompoundSelect, Connection, desc, func, select, union_all

from app.store import histories
from app.store.columns import as_one_row
from ml.data.records import Kind

MAX_LATEST = 50_000  # On a site that busy, what came before these is hardly part of a trend.


def latest(connection: Connection, seconds: float, until: float = math.inf) -> NDArray[np.void]:
    """The last to arrive after this time, with the fields of `histories.ENTRIES`."""
    query = _after(seconds, until).order_by(desc("stored_at")).limit(MAX_LATEST)
    return as_one_row(connection, query)


def exist(connection: Connection, seconds: float, until: float) -> bool:
    return connection.execute(_after(seconds, until).limit(1)).first() is not None


def count(connection: Connection, seconds: float, until: float) -> int:
    query = select(func.count()).select_from(_after(seconds, until).subquery())
    return connection.execute(query).scalar_one()


def reach(connection: Connection, seconds: float, count: int) -> bool:
    """Whether at least so many arrived after this time."""
    arrived = select(_after(seconds).subquery().c.stored_at)
    return connection.execute(arrived.offset(count - 1).limit(1)).first() is not None


def has_dislike(connection: Connection, seconds: float, like_above: float) -> bool:
    arrived = _after(seconds).subquery()
    is_dislike = (arrived.c.kind == int(Kind.DISLIKE)) | (arrived.c.rating <= like_above)
    return connection.execute(select(arrived).where(is_dislike).limit(1)).first() is not None


def _after(seconds: float, until: float = math.inf) -> CompoundSelect[*tuple[Any, ...]]:
    return union_all(
        *(
            query.add_columns(table.c.stored_at.label("stored_at")).where(
                table.c.stored_at > seconds, table.c.stored_at <= until
            )
            for table, query in histories.ENTRIES.items()
        )
    )
