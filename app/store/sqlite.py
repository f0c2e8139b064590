"""A SQLite file that several processes share."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import samestat
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, exc

from app.errors import UnavailableError


class SqliteFile:
    def __init__(self, path: Path, stopping: threading.Event) -> None:
        """Once `stopping` is set, nothing waits for its turn any longer."""
        self.path, self._opened, self._stopping = path, path.stat(), stopping
        # Asked for often, or a waiter would miss the short gaps between another worker's writes.
        self._turn = FileLock(path.resolve().with_name(f".{path.name}.lock"), poll_interval=0.002)

    def connect(self, wait_seconds: float) -> sqlite3.Connection:
        self.require_in_place()  # SQLite would start an empty database under the old name.
        connection = sqlite3.connect(self.path, wait_seconds, check_same_thread=False)
        for pragma in (
            "journal_mode = WAL",
            "synchronous = FULL",  # A commit survives a power cut.
            "fullfsync = ON",  # On macOS too.
            "foreign_keys = ON",
            "secure_delete = ON",  # Deleted rows are overwritten.
        ):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    @contextmanager
    def turn(self, wait_seconds: float) -> Iterator[None]:
        """Hold this round every write, its commit included, and every checkpoint.

        SQLite before 3.51.3 can corrupt a database if one connection writes while another starts
        a checkpoint (sqlite.org/wal.html, "The WAL-Reset Bug"). Its own write lock does not
        prevent that, since a commit checkpoints after letting go of it.
        """
        try:
            with self._turn.acquire(wait_seconds, cancel_check=self._stopping.is_set):
                self.require_in_place()
                yield
                self.require_in_place()
        except Timeout:
            raise UnavailableError("The database is locked by a long write.") from None
        except OSError as error:
            raise UnavailableError(f"The database is unavailable: {error.strerror}.") from error

    def begin(self, connection: Connection, wait_seconds: float) -> None:
        """Take SQLite's write lock, which another program may hold. Its own wait cannot be cut."""
        deadline = time.monotonic() + wait_seconds
        connection.exec_driver_sql("PRAGMA busy_timeout = 100")
        try:
            while True:
                try:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    return
                except exc.OperationalError as error:
                    busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                    if not busy or self._stopping.is_set() or time.monotonic() > deadline:
                        raise
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {wait_seconds * 1000:.0f}")

    def require_in_place(self) -> None:
        """Writes would follow the open file to wherever it was moved, or vanish with it."""
        if not (self.path.exists() and samestat(self.path.stat(), self._opened)):
            raise UnavailableError(
                "The database's file was moved or replaced while in use. Put it back."
            )
