"""Tombstones, which keep an import of older rows from bringing back what was deleted."""

import hmac
import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from app.store import sources
from app.store.statements import for_all, upsert
from app.store.tables import deleted_ratings, deleted_users, movies, users
from ml.data.records import User

_USERS = select(deleted_users).where(deleted_users.c.digest.in_(bindparam("values")))
_RATINGS = (
    select(users.c.user_id, movies.c.movie_id, deleted_ratings.c.until)
    .select_from(deleted_ratings.join(users).join(movies))
    .where(users.c.user_id.in_(bindparam("values")))
)


class Deletions(NamedTuple):
    """The time up to which rows stay deleted. A row with no time counts as older."""

    of_users: dict[str, float]
    of_ratings: dict[tuple[str, int], float]

    def covers(self, user_id: str, movie_id: int, rated_at: float | None) -> bool:
        until = max(self.of_users.get(user_id, -1), self.of_ratings.get((user_id, movie_id), -1))
        return until >= 0 and not (rated_at or 0) > until

    def spared(self, listed: Sequence[User]) -> list[User]:
        """A profile has no date, so it is taken to be the deleted one."""
        return [user for user in listed if user.user_id not in self.of_users]


def record_user(connection: Connection, user_id: str, last_rated_at: float | None) -> None:
    row = {"digest": _digests(connection, [user_id])[0], "until": _until(last_rated_at)}
    connection.execute(upsert(connection.dialect.name, deleted_users, ("until",)), row)


def record_rating(
    connection: Connection, user_key: int, movie_key: int, rated_at: float | None
) -> None:
    row = {"user_key": user_key, "movie_key": movie_key, "until": _until(rated_at)}
    connection.execute(upsert(connection.dialect.name, deleted_ratings, ("until",)), row)


def of(connection: Connection, user_ids: Sequence[str]) -> Deletions:
    id_of = dict(zip(_digests(connection, user_ids), user_ids, strict=True))
    return Deletions(
        {id_of[digest]: until for digest, until in for_all(connection, _USERS, list(id_of))},
        {(r.user_id, r.movie_id): r.until for r in for_all(connection, _RATINGS, user_ids)},
    )


def _until(rated_at: float | None) -> float:
    return max(time.time(), rated_at or 0)  # A client's clock can be ahead.


def _digests(connection: Connection, user_ids: Sequence[str]) -> list[str]:
    """A deleted user's id is not kept, only a keyed hash that recognises it."""
    salt = sources.read_home(connection).salt.encode()
    return [hmac.digest(salt, user_id.encode(), "sha256").hex() for user_id in user_ids]
