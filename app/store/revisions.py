"""Tell workers what a transaction changed, with no row that writers would have to queue for."""

import secrets
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy import Connection, func, select

from app.store.statements import run_many, upsert
from app.store.tables import catalogue_changes, home, new_revision, user_revisions

CHANGES_KEPT = 1000  # A worker that is further behind reads the whole catalogue.

# Of all users together. Any write to one of them changes it.
OF_USERS = select(sa.cast(func.coalesce(func.sum(user_revisions.c.revision), 0), sa.Text))

Step = tuple[str, str]  # A revision of the catalogue, and the one that replaces it.


@dataclass
class _Transaction:
    shard: int
    catalogue_revision: str | None = None


def begin(connection: Connection, shard: int) -> None:
    """No other open transaction may have this shard."""
    connection.info[_Transaction] = _Transaction(shard)


def shard(connection: Connection) -> int:
    """Which row of each sharded counter is this transaction's own."""
    return connection.info[_Transaction].shard


def renew_users(connection: Connection) -> None:
    renewing = upsert(connection.dialect.name, user_revisions, ("revision",))
    run_many(connection, renewing, [(shard(connection), secrets.randbits(48))])


def next_of_catalogue(connection: Connection) -> str:
    """The revision with which to mark changed movies. It becomes the catalogue's at the commit."""
    transaction = connection.info[_Transaction]
    transaction.catalogue_revision = transaction.catalogue_revision or new_revision()
    return transaction.catalogue_revision


def publish(connection: Connection) -> Step | None:
    """The last thing before a commit, so that the catalogue's one row is locked for a moment."""
    transaction = connection.info[_Transaction]
    revision, transaction.catalogue_revision = transaction.catalogue_revision, None
    if not revision:
        return None
    replaced = connection.scalar(select(home.c.catalogue_revision).with_for_update())
    changes = catalogue_changes
    number = (connection.scalar(select(func.max(changes.c.number))) or 0) + 1
    row = {"number": number, "replaced_revision": replaced, "revision": revision}
    connection.execute(sa.insert(changes), row)
    connection.execute(sa.delete(changes).where(changes.c.number <= number - CHANGES_KEPT))
    connection.execute(sa.update(home).values(catalogue_revision=revision))
    return str(replaced), revision
