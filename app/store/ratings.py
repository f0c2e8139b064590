"""Queries on the ratings of one user, or of a few, and the rule that the later rating wins."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam, select

from app.store import deletions, histories, movies, tables, users
from app.store.statements import conflict_insert, run_many
from app.store.tables import Record, ratings
from ml.data.records import Kind, MovieId, Rating

_TITLED = (
    select(tables.movies.c.movie_id, tables.movies.c.title, ratings.c.rating, ratings.c.rated_at)
    .select_from(ratings.join(tables.users).join(tables.movies))
    .where(tables.users.c.user_id == bindparam("user"))
)
_ONE = (ratings.c.user_key == bindparam("user"), ratings.c.movie_key == bindparam("movie"))
_COLUMNS = tuple(ratings.c.keys())


def page(connection: Connection, user_id: str, limit: int, offset: int) -> Sequence[Record]:
    """Newest first."""
    order = ratings.c.rated_at.desc().nulls_last(), *movies.BY_ID
    query = _TITLED.order_by(*order).limit(limit).offset(offset)
    return connection.execute(query, {"user": user_id}).all()


def put(
    connection: Connection, given: Sequence[tuple[str, Rating]]
) -> dict[tuple[str, MovieId], Rating]:
    """Store (user_id, rating) pairs over what is there, creating users. Return them as stored.

    A rating with no time gets the present one, unless it repeats what stands: a retried
    request then changes nothing.
    """
    movie_keys = movies.keys(connection, (rating.movie_id for _, rating in given))
    user_keys = users.touch(connection, (user_id for user_id, _ in given))
    now, rows, added, stored = round(time.time(), 6), [], Counter[int](), {}
    with histories.patching(connection, user_keys.values()) as history_of:
        for (user_id, movie_id), (_, stars, at) in _latest(given, now).items():
            user_key, movie_key = user_keys[user_id], movie_keys[movie_id]
            entries = history_of[user_key].of_movie(movie_key)
            if at is None and _stands(stars, entries):
                at = entries[Kind.RATING][1]
            else:
                at = now if at is None else at
                history_of[user_key].put(movie_key, Kind.RATING, at, stars)
                rows.append((user_key, movie_key, stars, at, now))
            if Kind.RATING not in entries:
                added[movie_key] += 1
            stored[user_id, movie_id] = Rating(movie_id, stars, at)
    run_many(connection, replacing(connection.dialect.name, imported=False), rows)
    movies.add_to_rating_counts(connection, added)
    return stored


def put_imported(connection: Connection, user_id: str, given: Sequence[Rating]) -> int:
    """Store those of a user's ratings that are not older than what is there. Return how many."""
    if not given:
        return 0
    movie_keys = movies.keys(connection, (rating.movie_id for rating in given))
    user_key, now = users.touch(connection, [user_id])[user_id], round(time.time(), 6)
    latest = _latest([(user_id, rating) for rating in given], undated=0).values()
    rows = [(user_key, movie_keys[movie_id], stars, at, now) for movie_id, stars, at in latest]
    rated = connection.scalars(select(ratings.c.movie_key).filter_by(user_key=user_key))
    movies.add_to_rating_counts(connection, dict.fromkeys({*movie_keys.values()} - {*rated}, 1))
    count = run_many(connection, replacing(connection.dialect.name, imported=True), rows)
    histories.repack(connection, [user_key])
    return count


def _latest(
    given: Sequence[tuple[str, Rating]], undated: float
) -> dict[tuple[str, MovieId], Rating]:
    """Of two given for one user and movie, the later stands."""
    oldest_first = sorted(given, key=lambda pair: undated if (at := pair[1][2]) is None else at)
    return {(user_id, rating.movie_id): rating for user_id, rating in oldest_first}


def _stands(stars: float, entries: dict[int, tuple[float, float | None]]) -> bool:
    """Whether this is the stored rating, and no later like or dislike overrules it."""
    stored, rated_at = entries.get(Kind.RATING, (None, None))
    verdicts = (entries[kind][1] for kind in (Kind.LIKE, Kind.DISLIKE) if kind in entries)
    since = -1 if rated_at is None else rated_at
    return stored == stars and not any(at is not None and at > since for at in verdicts)


@cache
def replacing(
    dialect: str, imported: bool, columns: tuple[str, ...] = _COLUMNS, rows: int = 1
) -> Any:
    """An INSERT over what is stored. One that is `imported` gives way to a later rating."""
    insert = conflict_insert(dialect, ratings).values([dict.fromkeys(columns, 0)] * rows)
    old, new = ratings.c, insert.excluded
    # The same stars are no news to a model.
    stored_at = sa.case((old.rating == new.rating, old.stored_at), else_=new.stored_at)
    is_not_older = old.rated_at.is_(None) | (new.rated_at >= old.rated_at)  # No time is oldest.
    return insert.on_conflict_do_update(
        index_elements=ratings.primary_key,
        set_={"rating": new.rating, "rated_at": new.rated_at, "stored_at": stored_at},
        where=is_not_older if imported else None,
    )


def remove(connection: Connection, user_id: str, movie_id: MovieId) -> None:
    user_key = users.touch_existing(connection, user_id)
    movie_key = movies.keys(connection, [movie_id])[movie_id]
    removing = sa.delete(ratings).where(*_ONE).returning(ratings.c.rated_at)
    if removed := connection.execute(removing, {"user": user_key, "movie": movie_key}).first():
        deletions.record_entry(connection, user_key, movie_key, Kind.RATING, removed.rated_at)
        movies.add_to_rating_counts(connection, {movie_key: -1})
        with histories.patching(connection, [user_key]) as history_of:
            history_of[user_key].remove(movie_key, Kind.RATING)
