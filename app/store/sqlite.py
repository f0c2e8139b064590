"""A SQLite file that several processes share."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import samestat
from pathlib import Path

from filelock import lock_descriptor
from sqlalchemy import Connection

from app.errors import BusyError, UnavailableError
from app.settings import WRITE_WAIT_SECONDS
from app.store.statements import cursor

# Often, or a waiter would miss the short gaps between another worker's writes.
POLL_SECONDS = 0.002


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self.path, self._opened = path, path.stat()
        self._lock_path = path.resolve().with_name(f".{path.name}.lock")

    def connect(self) -> sqlite3.Connection:
        self.require_in_place()  # SQLite would start an empty database under the old name.
        connection = sqlite3.connect(self.path, WRITE_WAIT_SECONDS, check_same_thread=False)
        for pragma in (
            "journal_mode = WAL",
            "synchronous = FULL",  # A commit survives a power cut.
            "fullfsync = ON",  # On macOS too.
            "wal_autocheckpoint = 4000",  # Pages. One that many commits changed is copied once.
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
        deadline = time.monotonic() + wait_seconds
        try:
            # Closing unlocks it. A FileLock would cost as much as all of a write's statements.
            with self._lock_path.open("ab", buffering=0) as lock:
                while not lock_descriptor(lock.fileno(), blocking=False):
                    if time.monotonic() > deadline:
                        raise BusyError
                    time.sleep(POLL_SECONDS)
                self.require_in_place()
                yield
                self.require_in_place()
        except OSError as error:
            raise UnavailableError(f"The database is unavailable: {error.strerror}.") from error

    def begin(self, connection: Connection, wait_seconds: float) -> None:
        """Take SQLite's write lock, which another program may hold."""
        driver = cursor(connection)
        driver.execute(f"PRAGMA busy_timeout = {wait_seconds * 1000:.0f}")
        try:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        finally:
            driver.execute(f"PRAGMA busy_timeout = {WRITE_WAIT_SECONDS * 1000}")

    def require_in_place(self) -> None:
        """Writes would follow the open file to wherever it was moved, or vanish with it."""
        if not (self.path.exists() and samestat(self.path.stat(), self._opened)):
            raise UnavailableError(
                "The database's file was moved or replaced while in use. Put it back."
            )
