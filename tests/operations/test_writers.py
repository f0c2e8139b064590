"""Two processes' writers on one SQLite file. Two Database objects stand for them."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from app.errors import UnavailableError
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


def test_a_writer_that_waits_too_long_is_told_so_and_can_write_later(settings):
    waiting, busy = Database.open(settings), Database.open(settings)
    with busy.writing(), pytest.raises(UnavailableError, match="locked"), waiting.writing(0.05):
        pass
    with waiting.writing() as connection:
        connection.exec_driver_sql("UPDATE home SET public = false")


def test_no_write_begins_while_a_commit_may_still_checkpoint(settings):
    """That overlap is the race that corrupts a database under SQLite before 3.51.3."""
    first, second, order = Database.open(settings), Database.open(settings), []

    def write():
        with second.writing():
            order.append("the second writes")

    @event.listens_for(first.engine, "after_cursor_execute")
    def linger(connection, cursor, statement, *_):
        if statement == "COMMIT":  # SQLite's own lock is free by now.
            pool.submit(write)
            time.sleep(0.2)
            order.append("the first is done")

    with ThreadPoolExecutor(1) as pool, first.writing():
        pass
    assert order == ["the first is done", "the second writes"]


def test_no_write_begins_while_the_log_is_being_emptied(settings):
    erasing, writing, order = Database.open(settings), Database.open(settings), []

    def write():
        with writing.writing():
            order.append("write")

    @event.listens_for(erasing.engine, "before_cursor_execute")
    def linger(connection, cursor, statement, *_):
        if "wal_checkpoint" in statement:
            pool.submit(write)
            time.sleep(0.2)
            order.append("checkpoint")

    with ThreadPoolExecutor(1) as pool:
        erasing.erase_deleted_rows()
    assert order == ["checkpoint", "write"]
