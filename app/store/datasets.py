"""Move a whole Dataset into the database, and out again for training."""

from collections import Counter
from itertools import chain

import numpy as np
import pandas as pd
from sqlalchemy import Connection, func, select

from app.store import movies, sources, users
from app.store.database import in_chunks
from app.store.tables import ratings
from ml.dataset import Dataset
from ml.progress import Progress
from ml.records import Movie, natural_order

_ROWS_PER_INSERT = 250
_ROWS_PER_STEP = 100_000

# A stored rating gives way only to one that is not older.
_INSERT = """
INSERT INTO ratings (user_key, movie_id, rating, rated_at) VALUES {rows}
ON CONFLICT (user_key, movie_id) DO UPDATE
SET rating = excluded.rating, rated_at = excluded.rated_at
WHERE ratings.rated_at IS NULL OR excluded.rated_at >= ratings.rated_at
"""


def save(connection: Connection, dataset: Dataset, location: str, progress: Progress) -> None:
    sources.add(
        connection,
        dataset.fingerprint,
        dataset.name,
        location,
        reference=dataset.reference,
        synthetic=dataset.synthetic,
    )
    _save_movies(connection, dataset.movies)
    _, known = users.stamps(connection, [user.user_id for user in dataset.users])
    known_keys = [stamp.user_key for stamp in known.values()]
    in_order = sorted(dataset.users, key=lambda user: natural_order(user.user_id))
    keys = users.touch(connection, in_order, reference=dataset.reference)

    user_ids = dataset.ratings["user_id"].cat
    user_keys = np.array([keys[user_id] for user_id in user_ids.categories], dtype=np.int64)
    rows = dataset.ratings.assign(user_id=user_keys[user_ids.codes])
    counts_before = _count_by_movie(connection, known_keys)
    _insert(connection, rows.sort_values(["user_id", "movie_id"]), progress)

    # Known users' ratings may have replaced stored ones, so only those need counting afresh.
    added = Counter(
        rows.loc[~rows["user_id"].isin(known_keys), "movie_id"].value_counts().to_dict()
    )
    added += _count_by_movie(connection, known_keys) - counts_before
    movies.add_to_rating_counts(connection, added)


def load(connection: Connection) -> Dataset:
    """Read all that is stored. `connection` must be a snapshot."""
    by_key = users.every(connection)
    # Doubles hold every key and movie id exactly, and None becomes NaN.
    result = connection.execute(select(ratings))
    blocks = [
        np.array(list(chain.from_iterable(rows)), dtype=float).reshape(-1, 4)
        for rows in result.partitions(_ROWS_PER_STEP)
    ]
    user_keys, movie_ids, stars, times = np.concatenate([np.empty((0, 4)), *blocks]).T
    codes = np.array(list(by_key), dtype=float).searchsorted(user_keys)
    frame = pd.DataFrame(
        {
            "user_id": pd.Categorical.from_codes(codes, [user.user_id for user in by_key.values()]),
            "movie_id": movie_ids.astype(np.int64),
            "rating": stars,
            "rated_at": times,
        }
    )
    imported = [source for source in sources.every(connection) if source.name != sources.NONE]
    return Dataset(
        " + ".join(dict.fromkeys(source.name for source in imported)) or "own ratings",
        frame,
        [stored.movie for stored in movies.every(connection)],
        list(by_key.values()),
        sources.read_home(connection).fingerprint or "",
        synthetic=any(source.synthetic for source in imported),
    )


def _save_movies(connection: Connection, listed: list[Movie]) -> None:
    """Add movies and name placeholders. What an operator set for a movie stays as it is."""
    stored = {movie.movie_id: movie for movie, _ in movies.every(connection)}
    movies.put(
        connection,
        [m for m in listed if m.movie_id not in stored or stored[m.movie_id].is_placeholder],
    )


def _insert(connection: Connection, rows: pd.DataFrame, progress: Progress) -> None:
    """Insert many rows with each statement, which is several times faster than one with each."""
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


def _count_by_movie(connection: Connection, user_keys: list[int]) -> Counter[int]:
    counts: Counter[int] = Counter()
    query = select(ratings.c.movie_id, func.count()).group_by(ratings.c.movie_id)
    for chunk in in_chunks(user_keys):
        counts.update(dict(connection.execute(query.where(ratings.c.user_key.in_(chunk))).all()))
    return counts
