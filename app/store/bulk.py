"""Read and write millions of ratings or events, as a frame with the columns of their table."""

from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Select, Table, func, literal_column

from app.store import histories, ratings
from app.store.statements import conflict_insert, for_driver
from app.store.tables import events
from ml.progress import Progress

_ROWS_PER_INSERT = 250
_ROWS_PER_STEP = 10_000


def read(connection: Connection, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
    steps = chain([[]], connection.execute(query).partitions(_ROWS_PER_STEP))
    rows = np.concatenate([histories.as_array(step, query.selected_columns) for step in steps])
    return pd.DataFrame(rows)


def insert(connection: Connection, table: Table, rows: pd.DataFrame, progress: Progress) -> None:
    """Insert many rows with each statement, which is several times faster than one with each.

    It is fastest when the rows are in order of user and movie.
    """
    columns, dialect = tuple(rows.columns), connection.dialect.name
    for start in range(0, len(rows), _ROWS_PER_STEP):
        progress(f"Storing {table.name}", start / len(rows))
        step = rows.iloc[start : start + _ROWS_PER_STEP]
        cells = step.astype(object).to_numpy(copy=True)
        cells[step.isna().to_numpy()] = None
        whole = len(cells) - len(cells) % _ROWS_PER_INSERT
        for part, size in ((cells[:whole], _ROWS_PER_INSERT), (cells[whole:], 1)):
            if len(part):
                sql = for_driver(_insert(dialect, table, columns, size), dialect)
                values = list(map(tuple, part.reshape(-1, len(columns) * size).tolist()))
                connection.exec_driver_sql(sql, values)


@cache
def _insert(dialect: str, table: Table, columns: tuple[str, ...], size: int) -> Any:
    if table is not events:
        return ratings.replacing(dialect, True, columns, size)
    statement = conflict_insert(dialect, events).values([dict.fromkeys(columns, 0)] * size)
    old, new = events.c, statement.excluded
    return statement.on_conflict_do_update(
        index_elements=events.primary_key,
        set_={"at": new.at, "stored_at": new.stored_at},
        where=new.at > func.coalesce(old.at, literal_column("-1")),
    )
