"""Move a whole Dataset into the database, and out again."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, func, select

from app.store import bulk, deletions, histories, movies, sources, users
from app.store.statements import in_chunks
from app.store.tables import EVENT_COLUMNS, RATING_COLUMNS, events, ratings
from ml.data.dataset import OWN_DATA, Dataset
from ml.data.records import (
    EVENT_KINDS,
    Kind,
    Movie,
    MovieId,
    User,
    canonical_id,
    id_order,
    natural_order,
)
from ml.progress import Progress

_KIND_NUMBERS = {name: int(kind) for name, kind in EVENT_KINDS.items()}


def save(connection: Connection, dataset: Dataset, location: str, progress: Progress) -> None:
    """Movies that are already stored, and have a title, stay as they are: see `update_movies`."""
    is_first = not sources.every(connection)
    sources.add(connection, dataset, location)
    add_movies(connection, dataset)
    if dataset.reference:
        movies.mark_published(connection, [movie.movie_id for movie in dataset.movies])
    keys = users.touch(connection, _user_ids(dataset), reference=dataset.reference)
    users.fill_in(connection, dataset.users)
    known_keys = histories.having_one(connection, list(keys.values()))

    rated = _keyed(connection, dataset.ratings, keys, RATING_COLUMNS)
    kinds = dataset.events["kind"].map(_KIND_NUMBERS).astype(np.int64)
    done = _keyed(connection, dataset.events.assign(kind=kinds), keys, EVENT_COLUMNS)
    counts_before = _count_by_movie(connection, known_keys)
    for table, rows in ((ratings, rated), (events, done)):
        bulk.insert(
            connection, table, rows if is_first else rows.assign(stored_at=time.time()), progress
        )

    # Known users' ratings may have replaced stored ones, so only those need reading afresh.
    new = rated[~rated["user_key"].isin(known_keys)] if known_keys else rated
    added = Counter(new["movie_key"].value_counts().to_dict())
    added += _count_by_movie(connection, known_keys) - counts_before
    movies.add_to_rating_counts(connection, added)
    histories.store(
        connection, new["user_key"].unique().tolist(), new.assign(kind=np.uint8(Kind.RATING))
    )
    histories.repack(connection, list({*known_keys, *done["user_key"].unique().tolist()}))


def claim_users(connection: Connection, dataset: Dataset) -> dict[str, users.Claimed]:
    """An import's first step, so that none of its users is added, changed or deleted under it."""
    return users.claim(connection, _user_ids(dataset), reference=dataset.reference)


def _user_ids(dataset: Dataset) -> list[str]:
    return sorted((user.user_id for user in dataset.users), key=natural_order)


def add_movies(connection: Connection, dataset: Dataset) -> None:
    """Add the movies that are new, and name placeholders."""
    stored = movies.by_id(connection)
    changes: list[movies.Change] = []
    stated = dataset.movie_fields or tuple(set(movies.FIELDS) - {"available"})
    for movie in dataset.movies:
        if (old := stored.get(canonical_id(movie.movie_id))) is None:
            changes.append({field: getattr(movie, field) for field in movies.FIELDS})
        elif old.is_placeholder and not movie.is_placeholder:
            changes.append(_change(movie, stated))
    movies.put(connection, changes)


def update_movies(
    connection: Connection, listed: list[Movie], fields: tuple[str, ...]
) -> tuple[int, int]:
    """Set the fields that a file states. Return how many movies were added, and how many differ."""
    return movies.put(
        connection, [_change(one, fields) for one in listed if not one.is_placeholder]
    )


def without_deleted(connection: Connection, dataset: Dataset) -> Dataset:
    """Leave out the users, ratings and events that were deleted, but for those made since."""
    deleted = deletions.of(connection, [user.user_id for user in dataset.users])
    concerned = {*deleted.of_users, *(user_id for user_id, _, _ in deleted.of_entries)}
    if not concerned:
        return dataset

    def kept(rows: pd.DataFrame, time: str) -> pd.DataFrame:
        suspects = rows[rows["user_id"].isin(concerned)]
        columns = [suspects[name] for name in ("user_id", "movie_id", time)]
        columns += [map(EVENT_KINDS.get, suspects["kind"])] if "kind" in rows else []
        rows = rows.drop(suspects.index[list(map(deleted.covers, *columns))])
        return rows.assign(user_id=rows["user_id"].cat.remove_unused_categories())

    rated, done = kept(dataset.ratings, "rated_at"), kept(dataset.events, "at")
    named = {*rated["movie_id"].unique(), *done["movie_id"].unique()}
    active = {*rated["user_id"].cat.categories, *done["user_id"].cat.categories}
    listed = deleted.spared(dataset.users)
    listed += [User(user_id) for user_id in deleted.of_users if user_id in active]
    titled_or_named = [m for m in dataset.movies if not m.is_placeholder or m.movie_id in named]
    return replace(dataset, ratings=rated, events=done, users=listed, movies=titled_or_named)


def load(connection: Connection) -> Dataset:
    """Read all that is stored. `connection` must be a snapshot that has read nothing yet."""
    read_at, queries = time.time(), [select(*RATING_COLUMNS), select(*EVENT_COLUMNS)]
    by_key, imported = users.every(connection), sources.with_data(connection)
    stored = movies.every(connection)
    # By id, so that no model depends on the order in which movies came.
    stored.sort(key=lambda row: id_order(row.movie.movie_id))
    ids = _of_one_type([row.movie.movie_id for row in stored])
    places = pd.Series(range(len(stored)), [row.key for row in stored])
    user_ids = [user.user_id for user in by_key.values()]

    def with_ids(query: Any) -> pd.DataFrame:
        rows = bulk.read(connection, query)
        rows["place"] = rows.pop("movie_key").map(places).astype(np.int64)
        rows = _by_user(rows, "place")
        codes = np.searchsorted(list(by_key), rows.pop("user_key"))
        rows.insert(0, "user_id", pd.Categorical.from_codes(codes, user_ids))
        rows.insert(1, "movie_id", ids.take(rows.pop("place")))
        return rows

    rated, done = map(with_ids, queries)
    codes = np.searchsorted(list(_KIND_NUMBERS.values()), done["kind"])
    return Dataset(
        " + ".join(dict.fromkeys(source.name for source in imported)) or OWN_DATA,
        rated,
        [
            row.movie if row.movie.movie_id == movie_id else replace(row.movie, movie_id=movie_id)
            for row, movie_id in zip(stored, ids.tolist(), strict=True)
        ],
        list(by_key.values()),
        sources.read_home(connection).fingerprint or "",
        synthetic=any(source.synthetic for source in imported),
        read_at=read_at,
        events=done.assign(kind=pd.Categorical.from_codes(codes, list(EVENT_KINDS))),
        movie_fields=movies.FIELDS[1:],
    )


def _change(movie: Movie, fields: tuple[str, ...]) -> movies.Change:
    """A file has years as soon as one title has, so a missing year says nothing."""
    stated = (field for field in fields if field != "year" or movie.year is not None)
    return {field: getattr(movie, field) for field in ("movie_id", *stated)}


def _of_one_type(movie_ids: list[MovieId]) -> pd.Index:
    if any(isinstance(movie_id, str) for movie_id in movie_ids):
        return pd.Index(list(map(str, movie_ids)), dtype="str")
    return pd.Index(movie_ids, dtype=np.int64)


def _keyed(
    connection: Connection, rows: pd.DataFrame, keys: Mapping[str, int], columns: Any
) -> pd.DataFrame:
    """The rows as their table has them, and in its order."""
    user_ids = rows["user_id"].cat
    user_keys = np.array([keys[user_id] for user_id in user_ids.categories], dtype=np.int64)
    key_of = movies.keys(connection, rows["movie_id"].unique().tolist())
    movie_keys = rows["movie_id"].map(key_of).astype(np.int64)
    rows = rows.assign(user_key=user_keys[user_ids.codes], movie_key=movie_keys)
    return _by_user(rows[columns.keys()], "movie_key")


def _by_user(rows: pd.DataFrame, then_by: str) -> pd.DataFrame:
    ranks, distinct = pd.factorize(rows[then_by], sort=True)
    one_key = rows["user_key"].to_numpy() * len(distinct) + ranks  # Sorts faster than two.
    if "kind" in rows:
        one_key = one_key * len(Kind) + rows["kind"].to_numpy()
    return rows.take(np.argsort(one_key)).reset_index(drop=True)


def _count_by_movie(connection: Connection, user_keys: list[int]) -> Counter[int]:
    counts: Counter[int] = Counter()
    query = select(ratings.c.movie_key, func.count()).group_by(ratings.c.movie_key)
    for chunk in in_chunks(user_keys):
        counts.update(dict(connection.execute(query.where(ratings.c.user_key.in_(chunk))).all()))
    return counts
