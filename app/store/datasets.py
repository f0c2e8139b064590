"""Move a whole Dataset into the database, and out again for training."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from sqlalchemy import Connection, func, select

from app.store import bulk, deletions, histories, movies, sources, tables, users
from app.store.statements import in_chunks
from app.store.tables import RATING_COLUMNS, ratings
from ml.data.dataset import Dataset
from ml.data.records import Movie, User, natural_order
from ml.progress import Progress


def save(connection: Connection, dataset: Dataset, location: str, progress: Progress) -> None:
    is_first = not sources.every(connection)
    sources.add(connection, dataset, location)
    save_movies(connection, dataset.movies)
    if dataset.reference:
        movies.mark_published(connection, [movie.movie_id for movie in dataset.movies])
    known = users.find(connection, [user.user_id for user in dataset.users])
    known_keys = [user.user_key for user in known.values()]
    in_order = sorted(dataset.users, key=lambda user: natural_order(user.user_id))
    keys = users.touch(connection, in_order, reference=dataset.reference)

    user_ids = dataset.ratings["user_id"].cat
    user_keys = np.array([keys[user_id] for user_id in user_ids.categories], dtype=np.int64)
    key_of = movies.keys(connection, dataset.ratings["movie_id"].unique().tolist())
    movie_keys = dataset.ratings["movie_id"].map(key_of).astype(np.int64)
    rows = dataset.ratings.assign(user_key=user_keys[user_ids.codes], movie_key=movie_keys)
    rows = _by_user(rows[RATING_COLUMNS.keys()], "movie_key")
    counts_before = _count_by_movie(connection, known_keys)
    bulk.insert(connection, rows if is_first else rows.assign(stored_at=time.time()), progress)

    # Known users' ratings may have replaced stored ones, so only those need reading afresh.
    new = rows[~rows["user_key"].isin(known_keys)] if known else rows
    added = Counter(new["movie_key"].value_counts().to_dict())
    added += _count_by_movie(connection, known_keys) - counts_before
    movies.add_to_rating_counts(connection, added)
    histories.store(connection, new["user_key"].unique().tolist(), new)
    histories.repack(connection, known_keys)


def without_deleted(connection: Connection, dataset: Dataset) -> Dataset:
    """Leave out the users and ratings that were deleted, but for ratings made since."""
    deleted = deletions.of(connection, [user.user_id for user in dataset.users])
    concerned = {*deleted.of_users, *(user_id for user_id, _ in deleted.of_ratings)}
    if not concerned:
        return dataset
    suspects = dataset.ratings[dataset.ratings["user_id"].isin(concerned)]
    columns = (suspects[name] for name in ("user_id", "movie_id", "rated_at"))
    kept = dataset.ratings.drop(suspects.index[list(map(deleted.covers, *columns))])
    kept["user_id"] = kept["user_id"].cat.remove_unused_categories()
    rated, raters = set(kept["movie_id"].unique()), kept["user_id"].cat.categories
    listed = deleted.spared(dataset.users)
    listed += [User(user_id) for user_id in deleted.of_users if user_id in raters]
    titled_or_rated = [m for m in dataset.movies if not m.is_placeholder or m.movie_id in rated]
    return replace(dataset, ratings=kept, users=listed, movies=titled_or_rated)


def load(connection: Connection, *, published_only: bool = False) -> Dataset:
    """Read all that is stored. `connection` must be a snapshot that has read nothing yet."""
    read_at, query = time.time(), select(*RATING_COLUMNS)
    by_key = users.every(connection, reference_only=published_only)
    imported = [source for source in sources.every(connection) if source.name != sources.NONE]
    listed = movies.every(connection)
    if published_only:
        query = query.join(tables.users).where(tables.users.c.reference)
        imported = [source for source in imported if source.reference]
        listed = [row for row in listed if row.is_open]
    rows = bulk.read(connection, query)
    id_of = {row.key: row.movie.movie_id for row in listed}
    rows.insert(1, "movie_id", rows.pop("movie_key").map(id_of).astype(np.int64))
    rows = _by_user(rows, "movie_id")  # So that no model depends on the order in which movies came.
    codes = np.searchsorted(list(by_key), rows.pop("user_key"))
    rows.insert(
        0, "user_id", pd.Categorical.from_codes(codes, [u.user_id for u in by_key.values()])
    )
    return Dataset(
        " + ".join(dict.fromkeys(source.name for source in imported)) or "own ratings",
        rows,
        [row.movie for row in listed],
        list(by_key.values()),
        sources.read_home(connection).fingerprint or "",
        synthetic=any(source.synthetic for source in imported),
        read_at=read_at,
    )


def stored_since(connection: Connection, seconds: float) -> pd.DataFrame:
    """The `user_id` and `movie_id` of each rating that arrived after this time."""
    query = select(tables.users.c.user_id, tables.movies.c.movie_id)
    query = query.select_from(ratings.join(tables.users).join(tables.movies))
    rows = connection.execute(query.where(ratings.c.stored_at > seconds)).all()
    return pd.DataFrame(rows, columns=["user_id", "movie_id"])


def save_movies(connection: Connection, listed: list[Movie]) -> None:
    """Add movies and name placeholders. What an operator set for a movie stays as it is."""
    stored = movies.by_id(connection)
    changed = [m for m in listed if m.movie_id not in stored or stored[m.movie_id].is_placeholder]
    movies.put(connection, changed, fields=("title", "year", "genres", "imdb_id"))


def _by_user(rows: pd.DataFrame, then_by: str) -> pd.DataFrame:
    ranks, distinct = pd.factorize(rows[then_by], sort=True)
    one_key = rows["user_key"].to_numpy() * len(distinct) + ranks  # Sorts faster than two.
    return rows.take(np.argsort(one_key)).reset_index(drop=True)


def _count_by_movie(connection: Connection, user_keys: list[int]) -> Counter[int]:
    counts: Counter[int] = Counter()
    query = select(ratings.c.movie_key, func.count()).group_by(ratings.c.movie_key)
    for chunk in in_chunks(user_keys):
        counts.update(dict(connection.execute(query.where(ratings.c.user_key.in_(chunk))).all()))
    return counts
