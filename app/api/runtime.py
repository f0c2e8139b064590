"""What the routes of one worker share, and on which thread each kind of work runs."""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import Security
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer
from sqlalchemy import Connection

from app.access import Access, api_key
from app.serving.service import Service
from app.store import sources

T = TypeVar("T")

READING_THREADS = 8


class Runtime:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._key = api_key(service.settings).encode()
        with service.database.reading() as connection:
            started_public = sources.read_home(connection).public
        public = service.settings.public
        self._public = started_public if public is None else public
        # Apart, so that neither waiting writes nor long batches hold up the quick reads.
        self._reading = ThreadPoolExecutor(READING_THREADS, "read")
        self._computing = ThreadPoolExecutor(2, "compute")
        self._writing = ThreadPoolExecutor(1, "write")

    def close(self) -> None:
        for threads in (self._reading, self._computing, self._writing):
            threads.shutdown()
        self.service.database.close()

    def access(self, authorization: str) -> Access:
        scheme, _, key = authorization.partition(" ")
        matches = secrets.compare_digest(key.strip().encode(), self._key)
        return Access(matches and scheme.lower() == "bearer", self._public)

    async def read(self, work: Callable[[], T]) -> T:
        """Run quick work. A SQLite read never waits, and costs less than a change of thread."""
        if self.service.database.is_sqlite:
            return work()
        return await asyncio.wrap_future(self._reading.submit(work))

    async def compute(self, work: Callable[[], T]) -> T:
        """Run work that can take more than a few milliseconds."""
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


class Call(NamedTuple):
    """One request's view of the worker."""

    run: Runtime
    service: Service
    access: Access


class _Guard(HTTPBearer):
    """Applies an access rule. As a security scheme, it also puts the key into the OpenAPI page."""

    def __init__(self, rule: Callable[[Access], None]) -> None:
        super().__init__(scheme_name="apiKey", description="`matinee key` prints it.")
        self.rule = rule

    async def __call__(self, request: HTTPConnection) -> Any:
        runtime: Runtime = request.scope["state"]["runtime"]
        access = runtime.access(request.headers.get("authorization", ""))
        self.rule(access)
        return Call(runtime, runtime.service, access)


Reader = Annotated[Call, Security(_Guard(Access.require_reader))]
Writer = Annotated[Call, Security(_Guard(Access.require_key))]
