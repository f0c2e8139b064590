"""Copy a whole database: to a backup file, back from one, or to another server."""

import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import Timeout
from sqlalchemy import delete, func, insert, select

from app.errors import ConflictError
from app.files import in_use, replacing
from app.settings import Settings
from app.store import sources, tables
from app.store.database import Database
from ml.errors import DataError
from ml.progress import Progress

# These bytes of the header are 2 once a database has been in WAL mode, as every home's is.
_NEVER_SERVED = b"\1\1"


def back_up(database: Database, path: Path) -> None:
    """Copy one moment of a live SQLite database. Its writers carry on meanwhile."""
    if not database.is_sqlite:
        raise DataError("`backup` copies a SQLite home. For PostgreSQL, use pg_dump.")
    if path.exists() and path.samefile(database.name):
        raise DataError(f"{path} is the live database. Name another file.")
    if path.is_file() and path.stat().st_size and not _is_backup_of(database, path):
        raise DataError(f"{path} exists and is not a backup of this home. Name another file.")
    with replacing(path) as draft, database.reading() as connection:
        draft.touch(mode=0o600)
        connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))


def restore(backup: Path, settings: Settings) -> None:
    if settings.database_url:
        raise DataError("`restore` makes a SQLite home. Unset MATINEE_DATABASE_URL.")
    path = settings.sqlite_file
    try:
        with closing(_open_read_only(backup)) as source:
            source.execute("SELECT version_num, catalogue_revision FROM alembic_version, home")
            if (verdict := source.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            with in_use(settings.home).write_lock(blocking=False), replacing(path) as draft:
                # A log left by an earlier database would be replayed into this one.
                if in_the_way := next(path.parent.glob(f"{path.name}*"), None):
                    raise ConflictError(f"{in_the_way} exists. Restore into a new --home.")
                draft.touch(mode=0o600)
                source.execute("VACUUM INTO ?", (str(draft),))
    except Timeout:
        raise ConflictError(
            f"The home {settings.home} is in use. Stop its service, or restore into a new --home."
        ) from None
    except sqlite3.DatabaseError as error:
        raise DataError(f"Cannot restore {backup}: {error}.") from error


def copy_to_postgresql(settings: Settings, progress: Progress) -> tuple[str, str]:
    """Copy every row as it is, so that the models still fit. Return both databases' names."""
    from app.store import bulk

    if not settings.uses_postgresql:
        raise DataError("Set MATINEE_DATABASE_URL to the PostgreSQL database to copy to.")
    if not settings.sqlite_file.exists():
        raise DataError(f"There is no {settings.sqlite_file} to copy.")
    source = Database.open(settings.model_copy(update={"database_url": None}))
    target = Database.open(settings)
    with closing(target), source.snapshot() as reading, target.writing() as writing:
        if sources.every(writing):
            raise ConflictError(f"{target.name} already holds data. Name an empty database.")
        writing.execute(delete(tables.home))
        for table in tables.metadata.sorted_tables:
            if table in (tables.ratings, tables.events):
                bulk.insert(writing, table, bulk.read(reading, select(table)), progress)
            elif rows := [row._asdict() for row in reading.execute(select(table))]:
                writing.execute(insert(table), rows)
        for key in (tables.users.c.user_key, tables.movies.c.movie_key):
            sequence = func.pg_get_serial_sequence(key.table.name, key.name)
            writing.execute(select(func.setval(sequence, func.max(key))))
    return source.name, target.name


def _is_backup_of(database: Database, path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(20)[18:] != _NEVER_SERVED:
            return False
    try:
        with closing(_open_read_only(path)) as backup:
            # Homes of one edition share a fingerprint, but never the moment of their first import.
            first = backup.execute("SELECT min(imported_at) FROM sources").fetchone()[0]
    except sqlite3.DatabaseError:
        return False
    return first == database.read(sources.every)[0].imported_at


def _open_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
