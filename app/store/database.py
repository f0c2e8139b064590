"""Connections to SQLite or PostgreSQL, and all that differs between the two."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, Select, create_engine, exc, func, make_url, select

from app.errors import NoHomeError, SettingsError, UnavailableError
from app.files import require_writable
from app.settings import Settings
from app.store import schema
from app.store.sqlite import SqliteFile
from app.store.statements import for_driver, in_chunks

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[Connection, P], T]

WRITE_WAIT_SECONDS = 600  # Longer than the largest import holds the lock.
_POSTGRESQL_TIMEOUTS = {"connect_timeout": 3, "tcp_user_timeout": 10_000}  # In s, and in ms.
_WRITE_LOCK = 0x6D6174696E6565  # Any number that other programs are unlikely to lock.


class Database:
    """Writers take turns, across processes too; readers never wait for them."""

    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if self.is_sqlite else url.set(query={}).render_as_string()
        self.holds_deleted_rows = False
        self._readers: dict[int, Any] = {}
        self._writers: set[Any] = set()  # The driver's connections that are in `writing`.
        self._stopping = threading.Event()
        connecting: dict[str, Any]
        if self.is_sqlite:
            self._file = SqliteFile(Path(self.name), self._stopping)
            connecting = {"creator": partial(self._file.connect, WRITE_WAIT_SECONDS)}
        else:
            connecting = {"connect_args": _postgresql_options(url)}
        self.engine = create_engine(
            url,
            **connecting,
            # `snapshot` and `writing` begin their own transactions; a lone read needs none.
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=not self.is_sqlite,  # Recovers from a server's restart.
            pool_reset_on_return=None,
            pool_size=8,
            max_overflow=-1,  # The number of threads is the limit.
            hide_parameters=True,  # Ratings and ids stay out of errors and logs.
        )
        # Closing folds SQLite's log into its file, which can then be copied alone.
        weakref.finalize(self, _close, self._readers, self.engine)

    @classmethod
    def open(cls, settings: Settings, *, create: bool = True) -> "Database":
        """Connect and migrate. Unless told to `create`, raise NoHomeError where nothing is yet."""
        try:
            database = cls(_url(settings, create))
        except ModuleNotFoundError as error:
            raise SettingsError(
                f"PostgreSQL needs {error.name}. In the checkout, run: pip install '.[postgres]'"
            ) from error
        try:
            revision = database.read(schema.stored_revision)
            if revision is None and not create:
                raise NoHomeError(database.name)
            if not schema.is_current(revision):
                database.write(schema.migrate)
        except UnavailableError as error:
            raise UnavailableError(f"Cannot use {database.name}. {error}") from error
        return database

    def close(self) -> None:
        _close(self._readers, self.engine)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement sees every write that was acknowledged before it."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.IntegrityError, exc.ProgrammingError, exc.DataError):
            raise  # A fault in Matinee, not an outage.
        except exc.DBAPIError as error:
            raise unavailable(error.orig) from error

    def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self.reading() as connection:
            return query(connection, *args, **kwargs)

    def write(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self.writing() as connection:
            return query(connection, *args, **kwargs)

    def fetch(self, query: Select[*tuple[Any, ...]], values: Sequence[Any]) -> list[Any]:
        """Run a query straight on the driver, with these values for `statements.VALUES`."""
        chunks = in_chunks(values) if values else [()]
        return [row for chunk in chunks for row in self._fetch(query, chunk)]

    def _fetch(self, query: Select[*tuple[Any, ...]], values: Sequence[Any]) -> list[Any]:
        sql = for_driver(query, self.engine.name, len(values))
        try:
            if self.is_sqlite:
                return self._reader().execute(sql, values).fetchall()
            with closing(self.engine.raw_connection()) as connection:
                cursor = connection.cursor()
                cursor.execute(sql, values)
                return list(cursor.fetchall())
        except self.engine.dialect.loaded_dbapi.Error as error:
            raise unavailable(error) from error

    def _reader(self) -> sqlite3.Connection:
        """A connection that this thread keeps: a trip to the pool costs more than a lookup."""
        thread = threading.get_ident()
        if thread not in self._readers:
            self._readers[thread] = self.engine.raw_connection()
        return self._readers[thread].driver_connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """All statements see the database as it stood at one moment."""
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ"
        with self.reading() as connection, _committing(connection):
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends."""
        turn = self._file.turn(WRITE_WAIT_SECONDS) if self.is_sqlite else nullcontext()
        with self.reading() as connection, turn, _committing(connection):
            driver = connection.connection.driver_connection
            self._writers.add(driver)
            try:
                if self.is_sqlite:
                    self._file.begin(connection, WRITE_WAIT_SECONDS)
                else:
                    connection.exec_driver_sql("BEGIN")
                    connection.execute(select(func.pg_advisory_xact_lock(_WRITE_LOCK)))
                yield connection
            finally:
                self._writers.discard(driver)

    def abandon_waiting_writes(self) -> None:
        """For a process that is stopping: writes that wait for a lock fail, and store nothing."""
        self._stopping.set()
        if not self.is_sqlite:
            for driver in list(self._writers):
                with suppress(self.engine.dialect.loaded_dbapi.Error):
                    driver.cancel()

    def require_in_place(self) -> None:
        if self.is_sqlite:
            self._file.require_in_place()

    def erase_deleted_rows(self) -> None:
        """Empty SQLite's log, where deleted rows linger. A long read or write can put this off."""
        if not self.is_sqlite:
            return
        self.holds_deleted_rows = True
        with suppress(UnavailableError), self.reading() as connection, self._file.turn(0.25):
            connection.detach()  # It will not go back to the pool with its short patience.
            connection.exec_driver_sql("PRAGMA busy_timeout = 250")
            busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            self.holds_deleted_rows = bool(busy)


@contextmanager
def _committing(connection: Connection) -> Iterator[None]:
    """End the transaction that the block begins."""
    try:
        yield
        connection.exec_driver_sql("COMMIT")
    except BaseException:
        try:
            connection.exec_driver_sql("ROLLBACK")
        except exc.SQLAlchemyError:
            connection.invalidate()  # Closing rolls back, whatever the failure left.
        raise


def unavailable(cause: BaseException | None) -> UnavailableError:
    """Keep the driver's reason, but not the server's address, which comes before it."""
    reason = str(cause).partition("\n")[0].rpartition(": ")[2].strip()
    return UnavailableError(f"The database is unavailable: {reason.rstrip('.')}.")


def _postgresql_options(url: URL) -> dict[str, Any]:
    defaults = {name: v for name, v in _POSTGRESQL_TIMEOUTS.items() if name not in url.query}
    # A prepared statement stays in one session, and a pooler such as PgBouncer switches sessions.
    return defaults | ({"prepare_threshold": None} if url.get_driver_name() == "psycopg" else {})


def _close(readers: dict[int, Any], engine: Engine) -> None:
    while readers:
        readers.popitem()[1].close()
    engine.dispose()


def _url(settings: Settings, create: bool) -> URL:
    try:
        url = make_url(settings.database_url or "sqlite://")
    except (exc.ArgumentError, ValueError):
        raise SettingsError("MATINEE_DATABASE_URL is not a database URL.") from None
    if url.drivername == "postgres":  # As hosting services spell it.
        return url.set(drivername="postgresql")
    if url.drivername in ("postgresql", "postgresql+psycopg", "postgresql+psycopg2"):
        return url
    in_memory = settings.database_url and url.database in (None, "", ":memory:")
    if url.drivername not in ("sqlite", "sqlite+pysqlite") or in_memory:
        raise SettingsError(
            "MATINEE_DATABASE_URL must name a SQLite file or a PostgreSQL database."
        )
    path = Path(url.database or settings.sqlite_file)
    if not create and not (path.is_file() and path.stat().st_size):
        raise NoHomeError(str(path))
    if not settings.database_url:
        require_writable(settings.home)
    if not path.exists():
        if (log := path.with_name(f"{path.name}-wal")).exists():  # A new database would erase it.
            raise UnavailableError(f"{log} holds the last writes of {path}. Put that file back.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)  # Ratings are personal. SQLite's side files copy this mode.
    return url.set(database=str(path))
