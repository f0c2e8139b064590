"""Queries on the events of one user, or of a few, and the rule that the latest of a kind stays."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from app.store import deletions, histories, movies, tables, users
from app.store.statements import run_many, upsert
from app.store.tables import Record, events
from ml.data.records import LATEST_TIME, Kind, MovieId

# The kinds that overrule each, if they are later.
_RIVALS = {
    Kind.LIKE: (Kind.DISLIKE, Kind.RATING),
    Kind.DISLIKE: (Kind.LIKE, Kind.RATING),
    Kind.WATCH: (Kind.DISMISS,),
    Kind.DISMISS: (Kind.WATCH,),
}
_NO_TIME, _ABSENT = -1.0, -2.0  # Both are before any time.


class Event(NamedTuple):
    user_id: str
    movie_id: MovieId
    kind: Kind
    at: float | None = None


def page(
    connection: Connection, user_id: str, kinds: Collection[Kind], limit: int, offset: int
) -> tuple[Sequence[Record], int]:
    """Return some of a user's events, newest first, and how many there are of these kinds."""
    query = (
        select(tables.movies.c.movie_id, tables.movies.c.title, events.c.kind, events.c.at)
        .select_from(events.join(tables.users).join(tables.movies))
        .where(tables.users.c.user_id == user_id, events.c.kind.in_(list(map(int, kinds))))
    )
    total = connection.execute(query.with_only_columns(func.count())).scalar_one()
    query = query.order_by(events.c.at.desc().nulls_last(), *movies.BY_ID, events.c.kind)
    return connection.execute(query.limit(limit).offset(offset)).all(), total


def put(connection: Connection, given: Sequence[Event], *, imported: bool = False) -> None:
    """Store events, creating users and placeholders as needed.

    One with no time gets the present one, in the order given, unless it repeats what stands: a
    retried request then changes nothing, while a like after a dislike still counts. If it is
    `imported`, no time stays no time, the oldest.
    """
    user_keys = users.touch(connection, (event.user_id for event in given))
    movie_keys = movies.keys_with_placeholders(connection, (event.movie_id for event in given))
    keyed = [(user_keys[e.user_id], movie_keys[e.movie_id], e.kind, e.at) for e in given]
    last_place = {row[:3]: place for place, row in enumerate(keyed)}
    now, rows = time.time(), []
    with histories.patching(connection, user_keys.values()) as history_of:
        for place, (user, movie, kind, at) in enumerate(keyed):
            entries, rivals = history_of[user].of_movie(movie), _RIVALS.get(kind, ())
            times = {one: _NO_TIME if t is None else t for one, (_, t) in entries.items()}
            if at is None and not imported:
                is_last_word = all(last_place.get((user, movie, one), -1) < place for one in rivals)
                rival_time = max((times.get(one, _ABSENT) for one in rivals), default=_ABSENT)
                if kind in times and not (is_last_word and rival_time >= times[kind]):
                    continue
                after_rival = min(rival_time + 2e-6, LATEST_TIME)  # A client's clock can be ahead.
                at = round(max(now + place * 2e-6, after_rival), 6)  # Kept in microseconds.
            if (_NO_TIME if at is None else at) > times.get(kind, _ABSENT):
                history_of[user].put(movie, kind, at)
                rows.append((user, movie, int(kind), at, now))
    run_many(connection, upsert(connection.dialect.name, events, ("at", "stored_at")), rows)


def remove(connection: Connection, user_id: str, movie_id: MovieId, kind: Kind) -> None:
    user_key = users.touch_existing(connection, user_id)
    movie_key = movies.keys(connection, [movie_id])[movie_id]
    removing = delete(events).filter_by(user_key=user_key, movie_key=movie_key, kind=int(kind))
    if removed := connection.execute(removing.returning(events.c.at)).first():
        deletions.record_entry(connection, user_key, movie_key, kind, removed.at)
        with histories.patching(connection, [user_key]) as history_of:
            history_of[user_key].remove(movie_key, kind)
