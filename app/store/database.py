"""Connections to SQLite or PostgreSQL, and all that differs between the two."""

import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, Select, create_engine, exc, make_url

from app.errors import BusyError, NoHomeError, SettingsError, UnavailableError
from app.files import require_writable
from app.settings import WRITE_WAIT_SECONDS, Settings
from app.store import revisions, schema
from app.store.sqlite import SqliteFile
from app.store.statements import for_driver, in_chunks

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[Connection, P], T]

_POSTGRESQL_TIMEOUTS = {"connect_timeout": 3, "tcp_user_timeout": 10_000}  # In s, and in ms.
# Each shard has a lock. They count up from a number that other programs are unlikely to use.
_LOCK_0 = 0x6D6174696E6565
_TAKE_SHARD_0 = f"SELECT 0, pg_advisory_xact_lock({_LOCK_0})"
_TAKE_A_FREE_SHARD = (
    "SELECT n FROM generate_series(1, 1000) n "
    f"WHERE pg_try_advisory_xact_lock({_LOCK_0} + n) LIMIT 1"
)
_LOCK_FAILURES = ("55P03", "40P01")  # PostgreSQL's codes for a lock's timeout, and for a deadlock.


class Database:
    """Readers never wait for writers. On SQLite writers take turns, across processes too."""

    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if self.is_sqlite else url.set(query={}).render_as_string()
        self.holds_deleted_rows = False
        self._readers: dict[int, Any] = {}
        connecting: dict[str, Any]
        if self.is_sqlite:
            self._file = SqliteFile(Path(self.name))
            connecting = {"creator": self._file.connect}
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
            pool_use_lifo=True,  # The last connection used has the latest pages in its cache.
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
        driver = self.engine.dialect.loaded_dbapi
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            if isinstance(
                cause, driver.IntegrityError | driver.ProgrammingError | driver.DataError
            ):
                raise  # A fault in Matinee, not an outage.
            raise unavailable(cause) from error

    def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self.reading() as connection:
            return query(connection, *args, **kwargs)

    def write(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run the query in `writing`, and again if it has to give way to another write."""
        deadline = time.monotonic() + WRITE_WAIT_SECONDS
        while True:
            try:
                with self.writing() as connection:
                    return query(connection, *args, **kwargs)
            except BusyError:
                if time.monotonic() >= deadline:
                    raise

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
    def writing(
        self, patience: float = WRITE_WAIT_SECONDS, *, of_users: bool = False
    ) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends. BusyError if a lock outlasts `patience`.

        On PostgreSQL, imports and changes of movies take turns. A write `of_users` needs no turn:
        it locks its users' rows, and adds no movie but placeholders.
        """
        turn = self._file.turn(patience) if self.is_sqlite else nullcontext()
        with self.reading() as connection, turn, _committing(connection):
            if self.is_sqlite:
                self._file.begin(connection, patience)
                revisions.begin(connection, shard=0)
            else:
                timeout = f"SET LOCAL lock_timeout = {patience * 1000:.0f}"
                # What is read after taking a lock must include what its last holder wrote.
                connection.exec_driver_sql(f"BEGIN ISOLATION LEVEL READ COMMITTED; {timeout}")
                taking = _TAKE_A_FREE_SHARD if of_users else _TAKE_SHARD_0
                revisions.begin(connection, connection.exec_driver_sql(taking).scalar_one())
            yield connection
            revisions.publish(connection)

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
    is_busy = getattr(cause, "sqlite_errorname", "").startswith("SQLITE_BUSY")
    if is_busy or getattr(getattr(cause, "diag", None), "sqlstate", None) in _LOCK_FAILURES:
        return BusyError()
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
