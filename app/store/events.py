"""Queries on the events of one user, or of a few, and the rule that the latest of a kind stays."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, func, select

from app.store import deletions, histories, movies, tables, users
from app.store.statements import upsert
from app.store.tables import Record, events
from ml.data.records import LATEST_TIME, Kind, MovieId, User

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


def put(connection: Connection, given: Sequence[Event], *, imported: bool = False) -> int:
    """Store events, creating users and placeholders as needed. Return how many are distinct.

    One with no time gets the present one, in the order given, unless it repeats what stands: a
    retried request then changes nothing, while a like after a dislike still counts. If it is
    `imported`, no time stays no time, the oldest.
    """
    movies.add_placeholders(connection, (event.movie_id for event in given))
    movie_keys = movies.keys(connection, (event.movie_id for event in given))
    user_ids = dict.fromkeys(event.user_id for event in given)
    user_keys = users.touch(connection, list(map(User, user_ids)))
    keyed = [((user_keys[e.user_id], movie_keys[e.movie_id]), e.kind, e.at) for e in given]
    stored = _times(connection, {pair for pair, _, _ in keyed})
    last_place = {(pair, kind): place for place, (pair, kind, _) in enumerate(keyed)}
    now, changed = time.time(), {}
    for place, (pair, kind, at) in enumerate(keyed):
        times, rivals = stored[pair], _RIVALS.get(kind, ())
        if at is None and imported:
            at = _NO_TIME
        elif at is None:
            is_last_word = all(last_place.get((pair, one), -1) < place for one in rivals)
            rival_time = max((times.get(one, _ABSENT) for one in rivals), default=_ABSENT)
            if kind in times and not (is_last_word and rival_time >= times[kind]):
                continue
            after_rival = min(rival_time + 2e-6, LATEST_TIME)  # A client's clock can be ahead.
            at = round(max(now + place * 2e-6, after_rival), 6)  # Times are kept in microseconds.
        if at > times.get(kind, _ABSENT):
            times[kind] = changed[*pair, int(kind)] = at
    if changed:
        rows = [
            dict(zip(events.c.keys(), (*key, None if at == _NO_TIME else at, now), strict=True))
            for key, at in changed.items()
        ]
        connection.execute(upsert(connection.dialect.name, events, ("at", "stored_at")), rows)
        histories.repack(connection, list({user_key for user_key, _, _ in changed}))
    return len(last_place)


def remove(connection: Connection, user_id: str, movie_id: MovieId, kind: Kind) -> None:
    user_key = users.touch_existing(connection, user_id)
    movie_key = movies.keys(connection, [movie_id])[movie_id]
    removing = delete(events).filter_by(user_key=user_key, movie_key=movie_key, kind=int(kind))
    if removed := connection.execute(removing.returning(events.c.at)).first():
        deletions.record_entry(connection, user_key, movie_key, kind, removed.at)
        histories.repack(connection, [user_key])


def _times(
    connection: Connection, pairs: set[tuple[int, int]]
) -> dict[tuple[int, int], dict[int, float]]:
    """For each pair of a user's key and a movie's, the time of every kind that is stored."""
    wanted = defaultdict(list)
    for user_key, movie_key in pairs:
        wanted[user_key].append(movie_key)
    times: dict[tuple[int, int], dict[int, float]] = {pair: {} for pair in pairs}
    for user_key, entries in histories.of(connection, list(wanted)):
        concerned = entries[np.isin(entries["movie_key"], wanted[user_key])]
        for movie_key, kind, _, at in concerned.tolist():
            times[user_key, movie_key][kind] = at if at >= 0 else _NO_TIME
    return times
