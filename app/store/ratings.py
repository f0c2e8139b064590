"""Queries on the ratings of one user, or of a few, and the rule that the later rating wins."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from app.store import deletions, histories, movies, tables, users
from app.store.statements import conflict_insert
from app.store.tables import Record, events, ratings
from ml.data.records import Kind, MovieId, Rating, User

_TITLED = (
    select(tables.users.c.user_id, tables.movies.c.movie_id, tables.movies.c.title)
    .add_columns(ratings.c.rating, ratings.c.rated_at)
    .select_from(ratings.join(tables.users).join(tables.movies))
    .where(tables.users.c.user_id == bindparam("user"))
)
_ONE = (ratings.c.user_key == bindparam("user"), ratings.c.movie_key == bindparam("movie"))
_TIME, _NOW = (sa.cast(bindparam(name), sa.Double) for name in ("time", "now"))
_IS_SAME = ratings.c.rating == bindparam("stars")
_IS_OVERRULED = sa.exists().where(
    events.c.user_key == ratings.c.user_key,
    events.c.movie_key == ratings.c.movie_key,
    events.c.kind <= int(Kind.DISLIKE),
    events.c.at > func.coalesce(ratings.c.rated_at, -1),
)
_IS_RETRY = _IS_SAME & _TIME.is_(None) & ~_IS_OVERRULED
_CHANGE = sa.update(ratings).values(
    rating=bindparam("stars"),
    rated_at=sa.case((_IS_RETRY, ratings.c.rated_at), else_=func.coalesce(_TIME, _NOW)),
    stored_at=sa.case((_IS_SAME, ratings.c.stored_at), else_=_NOW),  # It is no news to a model.
)


def gives_way_to(rated_at: ColumnElement[float]) -> ColumnElement[bool]:
    """An import replaces a stored rating only with one that is not older. No time is oldest."""
    return ratings.c.rated_at.is_(None) | (rated_at >= ratings.c.rated_at)


def page(connection: Connection, user_id: str, limit: int, offset: int) -> Sequence[Record]:
    """Newest first."""
    order = ratings.c.rated_at.desc().nulls_last(), *movies.BY_ID
    query = _TITLED.order_by(*order).limit(limit).offset(offset)
    return connection.execute(query, {"user": user_id}).all()


def put(
    connection: Connection, given: Sequence[tuple[str, Rating]], *, imported: bool = False
) -> int:
    """Store (user_id, rating) pairs, creating users as needed. Return how many of them stand.

    A rating with no time gets the present one, unless it repeats what stands: a retried
    request then changes nothing. Of two given for one movie and user, the later stands. It
    replaces whatever is stored, unless it is `imported`: then no time stays no time, the oldest.
    """
    if not given:
        return 0
    movie_keys = movies.keys(connection, (rating.movie_id for _, rating in given))
    user_keys = users.touch(connection, [User(user_id) for user_id in dict(given)])
    now = round(time.time(), 6)

    def when(rating: Rating) -> float | None:
        return now if rating.rated_at is None and not imported else rating.rated_at

    oldest_first = sorted(given, key=lambda pair: when(pair[1]) or 0)
    latest = {(user_keys[user_id], movie_keys[r.movie_id]): r for user_id, r in oldest_first}
    rows = [
        dict(zip(ratings.c.keys(), (*pair, r.rating, when(r), now), strict=True))
        for pair, r in latest.items()
    ]
    new = set(map(tuple, connection.execute(_add_new(connection.dialect.name), rows)))
    movies.add_to_rating_counts(connection, Counter(movie_key for _, movie_key in new))
    changes = [
        {"user": user, "movie": movie, "stars": r.rating, "time": r.rated_at, "now": now}
        for (user, movie), r in latest.items()
        if (user, movie) not in new
    ]
    change = _CHANGE.where(*_ONE)
    if imported:
        change = change.where(gives_way_to(_TIME)).values(rated_at=_TIME)
    changed = connection.execute(change, changes).rowcount if changes else 0
    histories.repack(connection, list(user_keys.values()))
    return len(new) + changed


@cache
def _add_new(dialect: str) -> Any:
    insert = conflict_insert(dialect, ratings).on_conflict_do_nothing()
    return insert.returning(*ratings.primary_key)


def put_one(connection: Connection, user_id: str, rating: Rating) -> Record:
    """Store a rating and return it as stored."""
    put(connection, [(user_id, rating)])
    query = _TITLED.where(tables.movies.c.movie_id == rating.movie_id)
    return connection.execute(query, {"user": user_id}).one()


def remove(connection: Connection, user_id: str, movie_id: MovieId) -> None:
    user_key = users.touch_existing(connection, user_id)
    movie_key = movies.keys(connection, [movie_id])[movie_id]
    removing = sa.delete(ratings).where(*_ONE).returning(ratings.c.rated_at)
    if removed := connection.execute(removing, {"user": user_key, "movie": movie_key}).first():
        deletions.record_entry(connection, user_key, movie_key, Kind.RATING, removed.rated_at)
        movies.add_to_rating_counts(connection, {movie_key: -1})
        histories.repack(connection, [user_key])
