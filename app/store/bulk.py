"""Read and write millions of ratings, as a frame with the columns of their table."""

from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Select

from app.store import histories
from ml.progress import Progress

_ROWS_PER_INSERT = 250
_ROWS_PER_STEP = 10_000

# A stored rating gives way only to one that is not older.
_INSERT = """
INSERT INTO ratings ({columns}) VALUES {rows}
ON CONFLICT (user_key, movie_id) DO UPDATE
SET rating = excluded.rating, rated_at = excluded.rated_at, stored_at = CASE
    WHEN ratings.rating = excluded.rating THEN ratings.stored_at ELSE excluded.stored_at END
WHERE ratings.rated_at IS NULL OR excluded.rated_at >= ratings.rated_at
"""


def read(connection: Connection, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
    names = query.selected_columns.keys()
    steps = connection.execute(query).partitions(_ROWS_PER_STEP)
    blocks = [histories.as_array(step, len(names)) for step in steps]
    columns = {
        name: np.concatenate([np.empty(0), *(block[:, at] for block in blocks)])
        for at, name in enumerate(names)
    }
    return pd.DataFrame(columns, copy=False).astype({"user_key": np.int64, "movie_id": np.int64})


def insert(connection: Connection, rows: pd.DataFrame, progress: Progress) -> None:
    """Insert many rows with each statement, which is several times faster than one with each.

    It is fastest when the rows are in order of user and movie.
    """
    mark, width = "?" if connection.dialect.paramstyle == "qmark" else "%s", rows.shape[1]
    row = f"({', '.join([mark] * width)})"
    for start in range(0, len(rows), _ROWS_PER_STEP):
        progress("Storing ratings", start / len(rows))
        step = rows.iloc[start : start + _ROWS_PER_STEP]
        cells = step.astype(object).to_numpy(copy=True)
        cells[step.isna().to_numpy()] = None
        whole = len(cells) - len(cells) % _ROWS_PER_INSERT
        for part, size in ((cells[:whole], _ROWS_PER_INSERT), (cells[whole:], 1)):
            if len(part):
                sql = _INSERT.format(columns=", ".join(rows.columns), rows=", ".join([row] * size))
                values = list(map(tuple, part.reshape(-1, width * size).tolist()))
                connection.exec_driver_sql(sql, values)
