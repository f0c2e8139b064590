"""Read and write millions of ratings, as a frame with the columns of their table."""

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from app.store import histories
from app.store.tables import ratings
from ml.progress import Progress

_ROWS_PER_INSERT = 250
_ROWS_PER_STEP = 10_000

# A stored rating gives way only to one that is not older.
_INSERT = """
INSERT INTO ratings (user_key, movie_id, rating, rated_at) VALUES {rows}
ON CONFLICT (user_key, movie_id) DO UPDATE
SET rating = excluded.rating, rated_at = excluded.rated_at
WHERE ratings.rated_at IS NULL OR excluded.rated_at >= ratings.rated_at
"""


def read(connection: Connection) -> pd.DataFrame:
    steps = connection.execute(select(ratings)).partitions(_ROWS_PER_STEP)
    blocks = list(map(histories.as_array, steps))
    columns = {
        column.name: np.concatenate([np.empty(0), *(block[:, at] for block in blocks)])
        for at, column in enumerate(ratings.c)
    }
    return pd.DataFrame(columns, copy=False).astype({"user_key": np.int64, "movie_id": np.int64})


def insert(connection: Connection, rows: pd.DataFrame, progress: Progress) -> None:
    """Insert many rows with each statement, which is several times faster than one with each.

    It is fastest when the rows are in order of user and movie.
    """
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    row = f"({', '.join([mark] * 4)})"
    for start in range(0, len(rows), _ROWS_PER_STEP):
        progress("Storing ratings", start / len(rows))
        step = rows.iloc[start : start + _ROWS_PER_STEP]
        cells = step.astype(object).to_numpy(copy=True)
        cells[step["rated_at"].isna().to_numpy(), 3] = None
        whole = len(cells) - len(cells) % _ROWS_PER_INSERT
        for part, size in ((cells[:whole], _ROWS_PER_INSERT), (cells[whole:], 1)):
            if len(part):
                values = list(map(tuple, part.reshape(-1, 4 * size).tolist()))
                connection.exec_driver_sql(_INSERT.format(rows=", ".join([row] * size)), values)
