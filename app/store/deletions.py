"""Tombstones, which keep an import of older rows from bringing back what was deleted."""

import hmac
import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, literal, select

from app.store import sources
from app.store.statements import for_all, upsert
from app.store.tables import deleted_events, deleted_ratings, deleted_users, movies, users
from ml.data.records import Kind, MovieId, User, canonical_id

_USERS = select(deleted_users).where(deleted_users.c.digest.in_(bindparam("values")))
_ENTRIES = [
    select(users.c.user_id, movies.c.movie_id, kind, table.c.until)
    .select_from(table.join(users).join(movies))
    .where(users.c.user_id.in_(bindparam("values")))
    for table, kind in (
        (deleted_ratings, literal(int(Kind.RATING))),
        (deleted_events, deleted_events.c.kind),
    )
]


class Deletions(NamedTuple):
    """The time up to which rows stay deleted. A row with no time counts as older."""

    of_users: dict[str, float]
    of_entries: dict[tuple[str, MovieId, int], float]  # By user, movie and Kind.

    def covers(
        self, user_id: str, movie_id: MovieId, at: float | None, kind: Kind = Kind.RATING
    ) -> bool:
        entry = user_id, canonical_id(movie_id), kind
        until = max(self.of_users.get(user_id, -1), self.of_entries.get(entry, -1))
        return until >= 0 and not (at or 0) > until

    def spared(self, listed: Sequence[User]) -> list[User]:
        """A profile has no date, so it is taken to be the deleted one."""
        return [user for user in listed if user.user_id not in self.of_users]


def record_user(connection: Connection, user_id: str, last_active_at: float | None) -> None:
    row = {"digest": _digests(connection, [user_id])[0], "until": _until(last_active_at)}
    connection.execute(upsert(connection.dialect.name, deleted_users, ("until",)), row)


def record_entry(
    connection: Connection, user_key: int, movie_key: int, kind: Kind, at: float | None
) -> None:
    row = {"user_key": user_key, "movie_key": movie_key, "until": _until(at)}
    table = deleted_ratings
    if kind != Kind.RATING:
        table, row["kind"] = deleted_events, int(kind)
    connection.execute(upsert(connection.dialect.name, table, ("until",)), row)


def of(connection: Connection, user_ids: Sequence[str]) -> Deletions:
    id_of = dict(zip(_digests(connection, user_ids), user_ids, strict=True))
    return Deletions(
        {id_of[digest]: until for digest, until in for_all(connection, _USERS, list(id_of))},
        {row[:3]: row.until for query in _ENTRIES for row in for_all(connection, query, user_ids)},
    )


def _until(at: float | None) -> float:
    return max(time.time(), at or 0)  # A client's clock can be ahead.


def _digests(connection: Connection, user_ids: Sequence[str]) -> list[str]:
    """A deleted user's id is not kept, only a keyed hash that recognises it."""
    salt = sources.read_home(connection).salt.encode()
    return [hmac.digest(salt, user_id.encode(), "sha256").hex() for user_id in user_ids]


def mark_of_users(connection: Connection) -> str:
    """Changes whenever a user is deleted."""
    count, total = connection.execute(select(func.count(), func.sum(deleted_users.c.until))).one()
    return f"{count} {total}"
