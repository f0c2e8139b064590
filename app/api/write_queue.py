"""Decide which of a worker's writes are committed together, and when."""

import asyncio
import random
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeVar

from app.errors import BusyError, StoppingError
from app.service.service import Service
from app.service.writes import Write, commit
from app.settings import WRITE_WAIT_SECONDS

T = TypeVar("T")
Attempt = Future[dict[Write[Any], Any]]

MAX_ROWS = 1000  # In a group. A write with more goes alone.
POSTGRESQL_THREADS = 8
OVERTAKE_SECONDS = 0.05  # On PostgreSQL, the next group waits no longer for the one before.
PATIENCE_SECONDS, BRIEF_PATIENCE_SECONDS = 0.1, 0.002  # For a lock.
LONGEST_REST_SECONDS = 1.0


class Stage(Enum):
    NEW = auto()
    RUNNING = auto()
    RESTING = auto()  # It met a lock. Only later writes of its own subjects wait for it.
    RESTED = auto()


@dataclass(eq=False, slots=True)
class Entry:
    write: Write[Any]
    ended: asyncio.Future[None]
    stage: Stage = Stage.NEW
    attempt: Attempt | None = None  # The latest.
    arrived_at: float = field(default_factory=time.monotonic)


class WriteQueue:
    """What arrives during one commit shares the next, so a lone write waits for nothing.

    No write waits long in the database, where it would hold a thread, a connection and its group.
    """

    def __init__(self, service: Service) -> None:
        self._service, self._is_sqlite = service, service.database.is_sqlite
        self._threads = ThreadPoolExecutor(1 if self._is_sqlite else POSTGRESQL_THREADS, "write")
        self._entries: dict[Entry, None] = {}  # In order of arrival.
        self._leading: dict[Stage, Attempt] = {}  # The group that those at each stage wait for.

    def close(self) -> None:
        self._threads.shutdown()

    async def write(self, write: Write[T]) -> T:
        """Return once the write is on disk."""
        loop = asyncio.get_running_loop()
        entry = Entry(write, loop.create_future())
        self._entries[entry] = None
        if Stage.NEW not in self._leading:
            loop.call_soon(self._start_groups)  # After the other requests that are here already.
        try:
            await entry.ended
        except asyncio.CancelledError:  # The server is stopping, and has waited long enough.
            self._entries.pop(entry, None)
        # Only its own end tells whether a running write was stored. In a stop, this holds the
        # loop until then, or the server would be gone before the answer is sent.
        outcome = entry.attempt.result()[write] if entry.attempt else StoppingError()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _start_groups(self) -> None:
        for stage in (Stage.NEW, Stage.RESTED):
            if stage not in self._leading and (group := self._next_group(stage)):
                self._start(stage, group)

    def _next_group(self, stage: Stage) -> list[Entry]:
        group: list[Entry] = []
        rows, passed_over = 0, set[str]()
        for entry in self._entries:
            write = entry.write
            fits = not group or rows + len(write.rows) <= MAX_ROWS
            if entry.stage is stage and fits and passed_over.isdisjoint(write.subjects):
                group.append(entry)
                rows += len(write.rows)
            else:
                passed_over.update(write.subjects)
        return group

    def _start(self, stage: Stage, group: list[Entry]) -> None:
        loop, writes = asyncio.get_running_loop(), [entry.write for entry in group]
        attempt = self._threads.submit(commit, self._service, writes, self._patience(stage, group))
        self._leading[stage] = attempt
        for entry in group:
            entry.stage, entry.attempt = Stage.RUNNING, attempt
        attempt.add_done_callback(
            lambda _: loop.call_soon_threadsafe(self._settle, stage, attempt, group)
        )
        if stage is Stage.NEW and not self._is_sqlite:
            loop.call_later(OVERTAKE_SECONDS, self._make_way, stage, attempt)

    def _patience(self, stage: Stage, group: list[Entry]) -> float:
        """On PostgreSQL, a lock that one write waits for is no concern of the rest of its group."""
        is_brief = not self._is_sqlite and (stage is Stage.NEW or len(group) > 1)
        return BRIEF_PATIENCE_SECONDS if is_brief else PATIENCE_SECONDS

    def _settle(self, stage: Stage, attempt: Attempt, group: list[Entry]) -> None:
        outcomes, now = attempt.result(), time.monotonic()
        for entry in group:
            waited = now - entry.arrived_at
            if entry.ended.cancelled():
                self._entries.pop(entry, None)
            elif type(outcomes[entry.write]) is BusyError and waited < WRITE_WAIT_SECONDS:
                entry.stage = Stage.RESTING
                # At random, or two writes that block each other would keep meeting.
                rest = random.random() * min(waited, LONGEST_REST_SECONDS)
                asyncio.get_running_loop().call_later(rest, self._wake, entry)
            else:
                del self._entries[entry]
                entry.ended.set_result(None)
        self._make_way(stage, attempt)

    def _wake(self, entry: Entry) -> None:
        entry.stage = Stage.RESTED
        self._start_groups()

    def _make_way(self, stage: Stage, attempt: Attempt) -> None:
        if self._leading.get(stage) is attempt:
            del self._leading[stage]
        self._start_groups()
