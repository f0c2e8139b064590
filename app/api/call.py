"""A request, together with the worker that serves it."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import HTTPException, Request, Response

from app.api import bodies
from app.api.responses import json_response, problems_of
from app.api.runtime import Cost, Lane, Runtime
from app.service.state import State
from app.service.writes import Write

T = TypeVar("T")


class Call(Request):
    def __init__(self, request: Request) -> None:
        super().__init__(request.scope, request.receive)
        self.runtime: Runtime = request.scope["state"]["runtime"]
        self.service = self.runtime.service
        self.access = self.runtime.access(request.headers.get("authorization", ""))

    def current(self) -> State:
        return self.service.state(self.access)

    @property
    def lane(self) -> Lane:
        return self.runtime.lanes[self.scope["route"].name, self.access]

    async def run(self, work: Callable[[], T], cost: Cost = Cost.QUICK) -> T:
        """The one way for a route to do anything but a write that takes time."""
        return await self.runtime.run(work, cost, self.lane if cost is Cost.DEAR else None)

    async def write(self, write: Write[T]) -> T:
        return await self.runtime.writes.write(write)

    async def answer(self, work: Callable[[], object], cost: Cost = Cost.QUICK) -> Response:
        """Run the work and encode its result there too: a long answer takes long to encode."""
        return await self.run(lambda: json_response(work()), cost)

    async def json(self) -> Any:
        """FastAPI would validate on the event loop, so a large body is handed to it validated."""
        body = await self.body()
        if len(body) <= bodies.SMALL_BYTES:
            return bodies.decode(body)

        def validated() -> Any:
            bodies.check_structure(body)
            field = self.scope["route"].body_field
            value, errors = field.validate(bodies.decode(body), loc=("body",))
            if errors:  # FastAPI would turn any other exception into a 400.
                raise HTTPException(422, problems_of(errors))
            return value

        return await self.run(validated, Cost.DEAR)
