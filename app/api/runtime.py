"""What the routes of one worker share, and on which thread each kind of work runs."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from typing import TypeVar

from app.access import Access, api_key
from app.api.write_queue import WriteQueue
from app.errors import StoppingError
from app.service.service import Found, Service

T = TypeVar("T")

READING_THREADS = 8
LARGE_BODIES_PER_LANE = 2  # One arrives while the other is worked on.


class Cost(Enum):
    """What a piece of work may take, which decides where it runs."""

    QUICK = auto()  # A few milliseconds.
    MODEST = auto()  # Up to about a tenth of a second.
    DEAR = auto()  # Seconds.


class Lane:
    """Where dear work waits its turn, out of the way of everything else."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "lane")
        self.room_for_a_body = asyncio.Semaphore(LARGE_BODIES_PER_LANE)


class Runtime:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._key, self._public = api_key(service.settings).encode(), service.is_public()
        self._gathering: dict[Access, tuple[set[str], asyncio.Task[Found]]] = {}
        self.writes = WriteQueue(service)
        # Apart, so that long batches do not hold up the quick reads.
        self._threads = {
            Cost.QUICK: ThreadPoolExecutor(READING_THREADS, "read"),
            # One thread: two that compute at once mostly fight over the interpreter lock.
            Cost.MODEST: ThreadPoolExecutor(1, "compute"),
        }
        # By route and access, so that a stranger never makes the key's holder wait.
        self.lanes: dict[tuple[str, Access], Lane] = defaultdict(Lane)

    def close(self) -> None:
        for threads in (*(lane.thread for lane in self.lanes.values()), *self._threads.values()):
            threads.shutdown()
        self.writes.close()
        self.service.database.close()

    def access(self, authorization: str) -> Access:
        scheme, _, key = authorization.partition(" ")
        matches = secrets.compare_digest(key.strip().encode(), self._key)
        return Access(matches and scheme.lower() == "bearer", self._public)

    async def viewers(self, user_ids: Iterable[str], access: Access) -> Found:
        """As Service.viewers, but with other users too: requests that come together share a lookup.

        It starts only after the last of them has joined, so it is never older than any request.
        """
        if access not in self._gathering:
            self._gathering[access] = set(), asyncio.create_task(self._look_up(access))
        wanted, lookup = self._gathering[access]
        wanted.update(user_ids)
        return await lookup  # Needs no shield: a request is cancelled only when the server stops.

    async def _look_up(self, access: Access) -> Found:
        wanted, _ = self._gathering.pop(access)
        return await self.run(lambda: self.service.viewers(list(wanted), access))

    async def run(
        self, work: Callable[[], T], cost: Cost = Cost.QUICK, lane: Lane | None = None
    ) -> T:
        if cost is Cost.QUICK and self.service.database.is_sqlite:
            return work()  # A SQLite read never waits, and costs less than a change of thread.
        threads = lane.thread if lane else self._threads[cost]
        try:
            return await asyncio.wrap_future(threads.submit(work))
        except asyncio.CancelledError:  # The server is stopping, and has waited long enough.
            raise StoppingError from None
