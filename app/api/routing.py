"""What stands between a request and its route: the access rule, the query and the body."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, get_type_hints

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError
from fastapi.params import Query
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from app.api import bodies
from app.api.responses import KEY_UNLESS_PUBLIC, NO_KEY, problems_of
from app.api.runtime import Lane, Runtime
from app.serving.state import State


class Call(Request):
    """A request that has passed its route's access rule, with the worker that serves it."""

    def __init__(self, request: Request) -> None:
        super().__init__(request.scope, request.receive)
        self.run: Runtime = request.scope["state"]["runtime"]
        self.service = self.run.service
        self.access = self.run.access(request.headers.get("authorization", ""))

    def current(self) -> State:
        return self.service.state(self.access)

    @property
    def lane(self) -> Lane:
        return self.run.lanes[self.scope["route"].name, self.access]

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

        return await self.lane.run(validated)


class GuardedRoute(APIRoute):
    """Enforces the access rule that a route declares, before its body is even read.

    A route that declares nothing needs the key. A FastAPI dependency would do this too, but costs
    as much as a prediction.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        security = (self.openapi_extra or {}).get("security")
        parameters = _query_parameters(self)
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
            if call.scope["query_string"]:
                _refuse_unknown_parameters(call, parameters)
            if takes_body_alone and (body := await _valid_body(call, hints["body"])):
                return await self.endpoint(body, call)  # FastAPI's general binding is slow.
            return await handle(call)

        return guarded


def _query_parameters(route: APIRoute) -> set[str]:
    """Those that the OpenAPI page lists for the route."""
    bound = {p.alias for p in get_flat_params(route.dependant) if isinstance(p.field_info, Query)}
    return bound | {extra["name"] for extra in (route.openapi_extra or {}).get("parameters", ())}


def _refuse_unknown_parameters(request: Request, known: set[str]) -> None:
    """FastAPI ignores them, so a misspelt filter would answer with the wrong movies."""
    if unknown := [name for name in request.query_params if name not in known]:
        problem = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
        raise RequestValidationError([problem | {"loc": ("query", name)} for name in unknown])


async def _valid_body(call: Call, schema: type[BaseModel]) -> BaseModel | None:
    """Return None if anything is amiss, so that FastAPI goes on to say what."""
    if call.headers.get("content-type") == "application/json":
        with suppress(ValueError, ClientDisconnect):
            if len(body := await call.body()) <= bodies.SMALL_BYTES:
                return schema.model_validate(from_json(body))
    return None


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=GuardedRoute)
