"""What the routes of one worker share, and on which thread each kind of work runs."""

import asyncio
import json
import secrets
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from sqlalchemy import Connection

from app.access import Access, api_key
from app.api.responses import KEY_UNLESS_PUBLIC, NO_KEY
from app.serving.service import Service
from app.store import sources

T = TypeVar("T")

READING_THREADS = 8
MAX_FIELDS = 50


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


class Call(Request):
    """A request that has passed its route's access rule, with the worker that serves it."""

    def __init__(self, request: Request) -> None:
        super().__init__(request.scope, request.receive)
        self.run: Runtime = request.scope["state"]["runtime"]
        self.service = self.run.service
        self.access = self.run.access(request.headers.get("authorization", ""))

    async def json(self) -> Any:
        return _DECODER.decode((await self.body()).decode("utf-8-sig"))


def _not_too_wide(fields: dict[str, Any]) -> dict[str, Any]:
    """Validation would build an error for each unknown field, at great cost."""
    if len(fields) > MAX_FIELDS:
        raise HTTPException(422, f"An object has {len(fields):,} fields; none takes that many.")
    return fields


_DECODER = json.JSONDecoder(object_hook=_not_too_wide)


class GuardedRoute(APIRoute):
    """Enforces the access rule that a route declares, before its body is even read.

    A route that declares nothing needs the key. A FastAPI dependency would do this too, but costs
    as much as a prediction.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        security = (self.openapi_extra or {}).get("security")

        async def guarded(request: Request) -> Response:
            call = Call(request)
            if security == KEY_UNLESS_PUBLIC:
                call.access.require_reader()
            elif security != NO_KEY:
                call.access.require_key()
            return await handle(call)

        return guarded


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=GuardedRoute)
