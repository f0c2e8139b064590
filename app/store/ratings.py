"""Queries on the ratings of one user, or of a few."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import Boolean, Connection, bindparam, delete, func, select, update

from app.store import deletions, histories, movies, users
from app.store.database import conflict_insert
from app.store.tables import Record, ratings
from app.store.tables import movies as movies_table
from ml.data.records import Rating, User

_HISTORY = select(ratings.c.movie_id, ratings.c.rating, ratings.c.rated_at).where(
    ratings.c.user_key == bindparam("user_key")
)
_TITLED = _HISTORY.add_columns(movies_table.c.title).join_from(ratings, movies_table)
_ONE_TITLED = _TITLED.where(ratings.c.movie_id == bindparam("movie_id"))
_CHANGE = (
    update(ratings)
    .where(ratings.c.user_key == bindparam("key"), ratings.c.movie_id == bindparam("id"))
    .where((ratings.c.rating != bindparam("stars")) | bindparam("timed", type_=Boolean))
    .values(rating=bindparam("stars"), rated_at=bindparam("time"), stored_at=bindparam("now"))
)


def history(connection: Connection, user_key: int) -> Sequence[Any]:
    """Rows of (movie_id, rating, rated_at)."""
    return connection.execute(_HISTORY, {"user_key": user_key}).all()


def page(
    connection: Connection, user_key: int, limit: int, offset: int
) -> tuple[Sequence[Record], int]:
    """Return some of a user's ratings, newest first, and how many there are in all."""
    newest_first = _TITLED.order_by(ratings.c.rated_at.desc().nulls_last(), ratings.c.movie_id)
    rows = connection.execute(newest_first.limit(limit).offset(offset), {"user_key": user_key})
    count = select(func.count()).where(ratings.c.user_key == user_key)
    return rows.all(), connection.execute(count).scalar_one()


def put(connection: Connection, given: Sequence[tuple[str, Rating]]) -> int:
    """Store (user_id, rating) pairs, creating users as needed. Return how many were distinct.

    A rating with no time gets the present one, unless it repeats what is stored: a retried
    request then changes nothing. Of two ratings of one movie by one user, the later wins.
    """
    if not given:
        return 0
    movies.require(connection, (rating.movie_id for _, rating in given))
    keys = users.touch(connection, [User(user_id) for user_id in dict(given)])
    now = round(time.time(), 6)

    def when(rating: Rating) -> float:
        return now if rating.rated_at is None else rating.rated_at

    oldest_first = sorted(given, key=lambda pair: when(pair[1]))
    latest = {(keys[user_id], rating.movie_id): rating for user_id, rating in oldest_first}
    inserted = connection.execute(
        _add_new(connection.dialect.name),
        [
            {"user_key": user_key, "movie_id": movie_id, "rating": r.rating, "rated_at": when(r)}
            | {"stored_at": now}
            for (user_key, movie_id), r in latest.items()
        ],
    )
    new = {(user_key, movie_id) for user_key, movie_id in inserted}
    movies.add_to_rating_counts(connection, Counter(movie_id for _, movie_id in new))

    changes = [
        {
            "key": pair[0],
            "id": pair[1],
            "stars": r.rating,
            "time": when(r),
            "now": now,
            "timed": r.rated_at is not None,
        }
        for pair, r in latest.items()
        if pair not in new
    ]
    if changes:
        connection.execute(_CHANGE, changes)
    histories.repack(connection, list(keys.values()))
    return len(latest)


@cache
def _add_new(dialect: str) -> Any:
    insert = conflict_insert(dialect, ratings).on_conflict_do_nothing()
    return insert.returning(ratings.c.user_key, ratings.c.movie_id)


def put_one(connection: Connection, user_id: str, rating: Rating) -> Record:
    """Store a rating and return it as stored."""
    put(connection, [(user_id, rating)])
    user_key = users.find(connection, [user_id])[user_id].user_key
    return connection.execute(
        _ONE_TITLED, {"user_key": user_key, "movie_id": rating.movie_id}
    ).one()


def remove(connection: Connection, user_id: str, movie_id: int) -> None:
    user_key = users.touch_existing(connection, user_id)
    movies.require(connection, [movie_id])
    rating = (ratings.c.user_key == user_key) & (ratings.c.movie_id == movie_id)
    removing = delete(ratings).where(rating).returning(ratings.c.rated_at)
    if removed := connection.execute(removing).first():
        deletions.record_rating(connection, user_key, movie_id, removed.rated_at)
        movies.add_to_rating_counts(connection, {movie_id: -1})
        histories.repack(connection, [user_key])
