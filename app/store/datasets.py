"""Move a whole Dataset into the database, and out again for training."""

from collections import Counter

import numpy as np
import pandas as pd
from sqlalchemy import Connection, func, select

from app.store import bulk, histories, movies, sources, users
from app.store.database import in_chunks
from app.store.tables import ratings
from ml.dataset import Dataset
from ml.progress import Progress
from ml.records import Movie, natural_order


def save(connection: Connection, dataset: Dataset, location: str, progress: Progress) -> None:
    sources.add(
        connection,
        dataset.fingerprint,
        dataset.name,
        location,
        reference=dataset.reference,
        synthetic=dataset.synthetic,
    )
    save_movies(connection, dataset.movies)
    known = users.find(connection, [user.user_id for user in dataset.users])
    known_keys = [user.user_key for user in known.values()]
    in_order = sorted(dataset.users, key=lambda user: natural_order(user.user_id))
    keys = users.touch(connection, in_order, reference=dataset.reference)

    user_ids = dataset.ratings["user_id"].cat
    user_keys = np.array([keys[user_id] for user_id in user_ids.categories], dtype=np.int64)
    rows = dataset.ratings.assign(user_key=user_keys[user_ids.codes])[ratings.c.keys()]
    movie_ranks, distinct_movies = pd.factorize(rows["movie_id"], sort=True)
    # One key sorts faster than two.
    rows = rows.take(np.argsort(rows["user_key"].to_numpy() * len(distinct_movies) + movie_ranks))
    counts_before = _count_by_movie(connection, known_keys)
    bulk.insert(connection, rows, progress)

    # Known users' ratings may have replaced stored ones, so only those need reading afresh.
    new = rows[~rows["user_key"].isin(known_keys)] if known else rows
    added = Counter(new["movie_id"].value_counts().to_dict())
    added += _count_by_movie(connection, known_keys) - counts_before
    movies.add_to_rating_counts(connection, added)
    histories.store(connection, new["user_key"].unique().tolist(), new.to_numpy(float))
    histories.repack(connection, known_keys)


def load(connection: Connection) -> Dataset:
    """Read all that is stored. `connection` must be a snapshot."""
    by_key = users.every(connection)
    rows = bulk.read(connection)
    codes = np.searchsorted(list(by_key), rows.pop("user_key"))
    rows.insert(
        0, "user_id", pd.Categorical.from_codes(codes, [u.user_id for u in by_key.values()])
    )
    imported = [source for source in sources.every(connection) if source.name != sources.NONE]
    return Dataset(
        " + ".join(dict.fromkeys(source.name for source in imported)) or "own ratings",
        rows,
        [stored.movie for stored in movies.every(connection)],
        list(by_key.values()),
        sources.read_home(connection).fingerprint or "",
        synthetic=any(source.synthetic for source in imported),
    )


def save_movies(connection: Connection, listed: list[Movie]) -> None:
    """Add movies and name placeholders. What an operator set for a movie stays as it is."""
    stored = {movie.movie_id: movie for movie, _ in movies.every(connection)}
    changed = [m for m in listed if m.movie_id not in stored or stored[m.movie_id].is_placeholder]
    movies.put(connection, changed, fields=("title", "year", "genres", "imdb_id"))


def _count_by_movie(connection: Connection, user_keys: list[int]) -> Counter[int]:
    counts: Counter[int] = Counter()
    query = select(ratings.c.movie_id, func.count()).group_by(ratings.c.movie_id)
    for chunk in in_chunks(user_keys):
        counts.update(dict(connection.execute(query.where(ratings.c.user_key.in_(chunk))).all()))
    return counts
