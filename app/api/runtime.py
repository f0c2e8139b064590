"""What the routes of one worker share, and on which thread each kind of work runs."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sqlalchemy import Connection

from app.access import Access, api_key
from app.serving.service import Found, Service
from app.store import sources

T = TypeVar("T")

READING_THREADS = 8
LARGE_BODIES_PER_LANE = 2  # One arrives while the other is worked on.


class Lane:
    """Where work that can take seconds waits its turn, out of the way of everything else."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "lane")
        self.room_for_a_body = asyncio.Semaphore(LARGE_BODIES_PER_LANE)

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.thread.submit(work))


class Runtime:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._key = api_key(service.settings).encode()
        with service.database.reading() as connection:
            started_public = sources.read_home(connection).public
        public = service.settings.public
        self._public = started_public if public is None else public
        self._gathering: dict[Access, tuple[set[str], asyncio.Task[Found]]] = {}
        # Apart, so that neither waiting writes nor long batches hold up the quick reads.
        self._reading = ThreadPoolExecutor(READING_THREADS, "read")
        # One thread each: two that compute at once mostly fight over the interpreter lock.
        self._computing = ThreadPoolExecutor(1, "compute")
        self._writing = ThreadPoolExecutor(1, "write")
        # By route and access, so that a stranger never makes the key's holder wait.
        self.lanes: dict[tuple[str, Access], Lane] = defaultdict(Lane)

    def close(self) -> None:
        lanes = [lane.thread for lane in self.lanes.values()]
        for threads in (self._reading, self._computing, *lanes, self._writing):
            threads.shutdown()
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
        return await self.read(lambda: self.service.viewers(list(wanted), access))

    async def read(self, work: Callable[[], T]) -> T:
        """Run quick work. A SQLite read never waits, and costs less than a change of thread."""
        if self.service.database.is_sqlite:
            return work()
        return await asyncio.wrap_future(self._reading.submit(work))

    async def compute(self, work: Callable[[], T]) -> T:
        """Run work that can take more than a few milliseconds. Seconds need a Lane."""
        return await asyncio.wrap_future(self._computing.submit(work))

    async def query(self, work: Callable[[Connection], T]) -> T:
        def run() -> T:
            with self.service.database.reading() as connection:
                return work(connection)

        return await asyncio.wrap_future(self._reading.submit(run))

    async def write(self, work: Callable[[Connection], T]) -> T:
        """Run one transaction, after those that came before it."""

        def run() -> T:
            with self.service.database.writing() as connection:
                return work(connection)

        return await asyncio.wrap_future(self._writing.submit(run))
