"""Two processes' writers on one SQLite file. Two Database objects stand for them."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.errors import UnavailableError
from app.store import database
from app.store.database import Database


def test_a_writer_gets_in_between_the_writes_of_a_busy_one(settings):
    waiting, busy = Database.open(settings), Database.open(settings)
    gaps = 0

    def write():
        with waiting.writing():
            return gaps

    def gaps_missed():
        """Hold the lock until the other writer is well into its wait, then leave a few gaps."""
        nonlocal gaps
        gaps = 0
        with busy.writing():
            written = pool.submit(write)
            time.sleep(0.4)
        while not written.done():
            time.sleep(0.005)
            with busy.writing():
                gaps += 1
                time.sleep(0.095)  # In step with SQLite's own attempts, which would all miss.
        return written.result()

    with ThreadPoolExecutor(1) as pool:
        assert sum(gaps_missed() for _ in range(5)) <= 10


def test_a_writer_that_waits_too_long_is_told_so_and_can_write_later(settings, monkeypatch):
    monkeypatch.setattr(database, "WRITE_WAIT_SECONDS", 0.05)
    waiting, busy = Database.open(settings), Database.open(settings)
    with busy.writing(), pytest.raises(UnavailableError, match="locked"), waiting.writing():
        pass
    with waiting.writing() as connection:
        assert connection.exec_driver_sql("PRAGMA busy_timeout").scalar() == 50
