"""Queries on users."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select, true, update

from app.errors import BusyError, ConflictError, unknown_user
from app.store import deletions, movies, revisions
from app.store.statements import VALUES, conflict_insert, run_for, run_many
from app.store.tables import Record, events, home, new_revision, ratings, users
from ml.data.records import User

PROFILE = ("user_id", "gender", "age", "occupation", "zip_code")

# For Database.fetch. If none of the users exists, one row still gives the catalogue's revision.
REVISIONS = select(
    home.c.catalogue_revision, users.c.user_id, users.c.revision, users.c.reference
).outerjoin_from(home, users, users.c.user_id.in_(VALUES))
_RENEW = (
    update(users)
    .values(revision=bindparam("renewed"))
    .where(users.c.user_id.in_(VALUES))
    .returning(users.c.user_id, users.c.user_key, users.c.reference)
)
_FILL_IN = (
    update(users)
    .values({name: func.coalesce(users.c[name], bindparam(f"a_{name}")) for name in PROFILE[1:]})
    .where(users.c.user_id == bindparam("user"))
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


class Claimed(NamedTuple):
    key: int
    reference: bool
    is_new: bool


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
    if get(connection, user.user_id) or not claim(connection, [user.user_id])[user.user_id].is_new:
        raise ConflictError(f"The user id {user.user_id!r} is taken. Choose another.")
    fill_in(connection, [user])
    return connection.execute(_LISTED.where(users.c.user_id == user.user_id)).one()


def claim(
    connection: Connection, user_ids: Iterable[str], *, reference: bool = False
) -> dict[str, Claimed]:
    """Lock these users until the commit, adding the new ones, and renew every revision.

    Only what is read of them after this is sure to stay true, tombstones included.
    """
    wanted, revision = list(dict.fromkeys(user_ids)), new_revision()
    claimed = _renew(connection, wanted, revision, is_new=False)
    if new := [user_id for user_id in wanted if user_id not in claimed]:
        rows = [(user_id, revision, reference) for user_id in new]
        if run_many(connection, _add(connection.dialect.name), rows) < len(new):
            raise BusyError  # Another write has just added one of them.
        claimed |= _renew(connection, new, revision, is_new=True)
    if claimed:
        revisions.renew_users(connection)
    return claimed


def _renew(
    connection: Connection, user_ids: Sequence[str], revision: str, is_new: bool
) -> dict[str, Claimed]:
    rows = run_for(connection, _RENEW, user_ids, revision)
    return {user_id: Claimed(key, bool(reference), is_new) for user_id, key, reference in rows}


@cache
def _add(dialect: str) -> Any:
    row = dict.fromkeys(("user_id", "revision", "reference"), "")
    return conflict_insert(dialect, users).values(row).inline().on_conflict_do_nothing()


def take_back(connection: Connection, unused: Iterable[Claimed]) -> None:
    """Remove those of these users whom `claim` added."""
    removing = delete(users).where(users.c.user_key == bindparam("key"))
    if keys := [{"key": user.key} for user in unused if user.is_new]:
        connection.execute(removing, keys)


def touch(
    connection: Connection, user_ids: Iterable[str], *, reference: bool = False
) -> dict[str, int]:
    """Start a write to these users: claim them, and return their keys."""
    claimed = claim(connection, user_ids, reference=reference)
    for user_id, user in claimed.items():
        if user.reference and not reference:
            raise ConflictError(
                f"User {user_id!r} belongs to the published data and is read-only. "
                "Choose another id, such as one with a prefix of your own."
            )
    return {user_id: user.key for user_id, user in claimed.items()}


def touch_existing(connection: Connection, user_id: str) -> int:
    if not _renew(connection, [user_id], new_revision(), is_new=False):
        raise unknown_user(user_id)
    return touch(connection, [user_id])[user_id]


def fill_in(connection: Connection, claimed: Iterable[User]) -> None:
    """A profile is filled in where it has gaps, and never overwritten."""
    profiles = (([getattr(user, name) for name in PROFILE[1:]], user.user_id) for user in claimed)
    rows = [(*said, user_id) for said, user_id in profiles if said.count(None) < len(said)]
    run_many(connection, _FILL_IN, rows)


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
