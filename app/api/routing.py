"""What stands between a request and its route: the access rule, and reading the body."""

import json
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, get_type_hints

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from app.api.responses import KEY_UNLESS_PUBLIC, NO_KEY
from app.api.runtime import Runtime
from app.serving.state import State

MAX_FIELDS = 50
SMALL_BODY_BYTES = 1024**2  # Larger bodies are first checked for objects that are too wide.


class Call(Request):
    """A request that has passed its route's access rule, with the worker that serves it."""

    def __init__(self, request: Request) -> None:
        super().__init__(request.scope, request.receive)
        self.run: Runtime = request.scope["state"]["runtime"]
        self.service = self.run.service
        self.access = self.run.access(request.headers.get("authorization", ""))

    def current(self) -> State:
        return self.service.state(self.access)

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
        hints = get_type_hints(self.endpoint)
        takes_body_alone = (
            hints.keys() == {"body", "call", "return"} and hints["return"] is Response
        )

        async def guarded(request: Request) -> Response:
            call = Call(request)
            if security == KEY_UNLESS_PUBLIC:
                call.access.require_reader()
            elif security != NO_KEY:
                call.access.require_key()
            if takes_body_alone and (body := await _valid_body(call, hints["body"])):
                return await self.endpoint(body, call)  # FastAPI's general binding is slow.
            return await handle(call)

        return guarded


async def _valid_body(call: Call, schema: type[BaseModel]) -> BaseModel | None:
    """Return None if anything is amiss, so that FastAPI goes on to say what."""
    if call.headers.get("content-type") == "application/json":
        with suppress(ValueError, ClientDisconnect):
            if len(body := await call.body()) <= SMALL_BODY_BYTES:
                return schema.model_validate(from_json(body))
    return None


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=GuardedRoute)
