"""Queries on what a home was started from, and what it has imported since."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, func, select, update

from app.store import revisions
from app.store.statements import upsert
from app.store.tables import Record, home, movies, new_revision, sources, users
from ml.data.dataset import Dataset

NONE = "none"  # The source of a home that starts empty.
_HOME = select(home, revisions.OF_USERS.label("users_revision"))


def read_home(connection: Connection) -> Record:
    return connection.execute(_HOME).one()


def extent(connection: Connection) -> tuple[str, int]:
    """A revision that any change to users or movies replaces, and the number of movies."""
    row = read_home(connection)
    movie_count = connection.execute(select(func.count()).select_from(movies)).scalar_one()
    return f"{row.users_revision} {row.catalogue_revision}", movie_count


def every(connection: Connection) -> Sequence[Record]:
    return connection.execute(select(sources).order_by(sources.c.imported_at)).all()


def with_data(connection: Connection, *, published_only: bool = False) -> list[Record]:
    imported = (source for source in every(connection) if source.name != NONE)
    return [source for source in imported if source.reference or not published_only]


def published(connection: Connection) -> tuple[str | None, int]:
    """The name of the home's published data, and the number of its users."""
    name = connection.scalar(select(sources.c.name).where(sources.c.reference))
    return name, connection.execute(select(func.count()).where(users.c.reference)).scalar_one()


def start_empty(connection: Connection) -> None:
    """Unless the home has been started, start it with no data."""
    if not every(connection):
        add(connection, Dataset(NONE, None, [], [], fingerprint=NONE, events=None), NONE)


def add(connection: Connection, dataset: Dataset, location: str) -> None:
    """Record an import. The first one names the home's data and decides whether it is public."""
    copied = ("fingerprint", "name", "reference", "synthetic")
    row = {field: getattr(dataset, field) for field in copied}
    row |= {"location": location, "imported_at": time.time()}
    connection.execute(upsert(connection.dialect.name, sources, ("location",)), row)
    fingerprint = new_revision() if dataset.fingerprint == NONE else dataset.fingerprint
    unstarted = update(home).where(home.c.fingerprint.is_(None))
    connection.execute(unstarted.values(fingerprint=fingerprint, public=dataset.reference))
