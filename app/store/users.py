"""Queries on users."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, true, update

from app.errors import ConflictError, unknown_user
from app.store import deletions, movies
from app.store.statements import VALUES, conflict_insert, for_all
from app.store.tables import Record, events, home, new_revision, ratings, users
from ml.data.records import User

PROFILE = ("user_id", "gender", "age", "occupation", "zip_code")

# For Database.fetch. If none of the users exists, one row still gives the catalogue's revision.
REVISIONS = select(
    home.c.catalogue_revision, users.c.user_id, users.c.revision, users.c.reference
).outerjoin_from(home, users, users.c.user_id.in_(VALUES))
_KEYS = select(users.c.user_id, users.c.user_key, users.c.reference).where(
    users.c.user_id.in_(bindparam("values"))
)
_LISTED = select(
    *(users.c[name] for name in (*PROFILE, "reference")),
    *(
        select(func.count())
        .where(table.c.user_key == users.c.user_key)
        .scalar_subquery()
        .label(name)
        for name, table in (("rating_count", ratings), ("event_count", events))
    ),
)
_RENEW_ALL = update(home).values(users_revision=bindparam("revision"))


def find(connection: Connection, user_ids: Sequence[str]) -> dict[str, Record]:
    """Return the `user_key` and `reference` of those of the users who exist."""
    return {row.user_id: row for row in for_all(connection, _KEYS, user_ids)}


def get(connection: Connection, user_id: str) -> Record | None:
    return connection.execute(_LISTED.where(users.c.user_id == user_id)).first()


def page(
    connection: Connection, limit: int, offset: int, *, reference_only: bool
) -> tuple[Sequence[Record], int]:
    """Return some users, in the order they were added, and how many there are in all."""
    shown = users.c.reference if reference_only else true()
    query = _LISTED.where(shown).order_by(users.c.user_key).limit(limit).offset(offset)
    total = connection.execute(select(func.count()).select_from(users).where(shown)).scalar_one()
    return connection.execute(query).all(), total


def every(connection: Connection) -> dict[int, User]:
    """All users, by key."""
    query = select(users.c.user_key, *(users.c[name] for name in PROFILE))
    return {key: User(*rest) for key, *rest in connection.execute(query.order_by(users.c.user_key))}


def create(connection: Connection, user: User) -> Record:
    if get(connection, user.user_id):
        raise ConflictError(f"The user id {user.user_id!r} is taken. Choose another.")
    connection.execute(insert(users), _row(user, reference=False))
    return connection.execute(_LISTED.where(users.c.user_id == user.user_id)).one()


def touch(
    connection: Connection, changed: Sequence[User], *, reference: bool = False
) -> dict[str, int]:
    """Start a write to these users: add the new ones, renew every revision, and return the keys."""
    if not changed:
        return {}
    rows = [_row(user, reference) for user in changed]
    connection.execute(_RENEW_ALL, {"revision": new_revision()})
    stored = connection.execute(_add_or_renew(connection.dialect.name), rows).all()
    for user_id, _, is_reference in stored:
        if is_reference and not reference:
            raise ConflictError(
                f"User {user_id!r} belongs to the published data and is read-only. "
                "Choose another id, such as one with a prefix of your own."
            )
    return {user_id: user_key for user_id, user_key, _ in stored}


@cache
def _add_or_renew(dialect: str) -> Any:
    statement = conflict_insert(dialect, users)
    # A profile is filled in where it has gaps, and never overwritten.
    gaps = {name: func.coalesce(users.c[name], statement.excluded[name]) for name in PROFILE[1:]}
    return statement.on_conflict_do_update(
        index_elements=["user_id"], set_=gaps | {"revision": statement.excluded.revision}
    ).returning(users.c.user_id, users.c.user_key, users.c.reference)


def touch_existing(connection: Connection, user_id: str) -> int:
    if not find(connection, [user_id]):
        raise unknown_user(user_id)
    return touch(connection, [User(user_id)])[user_id]


def remove(connection: Connection, user_id: str) -> None:
    user_key = touch_existing(connection, user_id)
    rated = select(ratings.c.movie_key, ratings.c.rated_at).where(ratings.c.user_key == user_key)
    times = dict(connection.execute(rated).all())
    movies.add_to_rating_counts(connection, dict.fromkeys(times, -1))
    last_event = connection.scalar(
        select(func.max(events.c.at)).where(events.c.user_key == user_key)
    )
    last = max(filter(None, [last_event, *times.values()]), default=None)
    deletions.record_user(connection, user_id, last)
    connection.execute(delete(users).where(users.c.user_key == user_key))


def _row(user: User, reference: bool) -> dict[str, Any]:
    profile = {name: getattr(user, name) for name in PROFILE}
    return profile | {"reference": reference, "revision": new_revision()}
