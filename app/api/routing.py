"""What stands between a request and its route: the access rule, and the binding of arguments."""

import inspect
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from fastapi import APIRouter, Depends, FastAPI, Request, Response, Security
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError
from fastapi.params import Cookie, Header, Path
from fastapi.routing import APIRoute, iter_route_contexts
from fastapi.security import HTTPBearer
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from app.access import Access
from app.api import bodies
from app.api.call import Call
from app.api.responses import failures

Endpoint = TypeVar("Endpoint", bound=Callable[..., Coroutine[Any, Any, Response]])

_NOT_QUERY = (Cookie, Header, Path)
_SHORTCUTS: set[object] = set()


class KeyRule(HTTPBearer):
    """An access rule, as a security dependency."""

    def __init__(self, require: Callable[[Access], None]) -> None:
        super().__init__(scheme_name="apiKey", description="`matinee key` prints it.")
        self.require = require

    async def __call__(self, request: Request) -> None:  # type: ignore[override]
        self.require(Call(request).access)


async def anyone() -> None:
    """Declares that a route needs no key. One that declares no rule does."""


KEY = KeyRule(Access.require_key)
_COMMON = (400, 401, 404, 408, 413, 422, 503)
# The options of each kind of route.
OPEN: dict[str, Any] = {"dependencies": [Depends(anyone)], "responses": failures(503)}
READS: dict[str, Any] = {
    "dependencies": [Security(KeyRule(Access.require_reader))],
    "responses": failures(*_COMMON),
    "openapi_extra": {"security": [{}]},  # Tells clients that a public home needs no key.
}
WRITES: dict[str, Any] = {"dependencies": [Security(KEY)], "responses": failures(*_COMMON, 409)}


def shortcut(endpoint: Endpoint) -> Endpoint:
    """Call this endpoint directly when a request is plain and valid. FastAPI takes all others.

    FastAPI's general binding costs as much as a prediction. The endpoint may take path parameters,
    a query model, a body model and the Call, and depend on nothing but its access rule.
    """
    _SHORTCUTS.add(endpoint)
    return endpoint


def check_shortcuts(app: FastAPI) -> None:
    """Refuse to start if a shortcut would skip anything, wherever that was added."""
    for route in iter_route_contexts(app.routes):
        if route.endpoint in _SHORTCUTS:
            needs = route.dependant
            bound = (*needs.path_params, *needs.query_params, *needs.body_params)
            taken = inspect.signature(needs.call).parameters.keys() - {needs.request_param_name}
            depended_on = {one.call for one in needs.dependencies} - {_rule(route.original_route)}
            if depended_on or taken != {field.name for field in bound}:
                raise TypeError(f"{route.name} needs more than @shortcut gives it. Take that off.")


def begins_a_route(app: FastAPI, prefix: str) -> bool:
    first_parts = {str(route.path).split("/")[1] for route in iter_route_contexts(app.routes)}
    return prefix.split("/")[1] in first_parts


class GuardedRoute(APIRoute):
    """Refuses a caller before the body is read, which FastAPI does ahead of any dependency."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, rule = super().get_route_handler(), _rule(self)
        parameters = get_flat_params(self.dependant)
        known = {one.alias for one in parameters if not isinstance(one.field_info, _NOT_QUERY)}

        async def guarded(request: Request) -> Response:
            call = Call(request)
            if isinstance(rule, KeyRule):
                rule.require(call.access)
            if call.scope["query_string"] and rule is not anyone:  # Monitors add cache-busters.
                _refuse_unknown_parameters(call, known)
            if self.endpoint in _SHORTCUTS and (arguments := await self._bind(call)):
                return await self.endpoint(**arguments)
            return await handle(call)

        return guarded

    async def _bind(self, call: Call) -> dict[str, Any] | None:
        """Return None if anything is amiss or unusual, such as a list in the query."""
        needs = self.dependant
        given = [(field, call.path_params[field.name]) for field in needs.path_params]
        given += [(field, dict(call.query_params)) for field in needs.query_params]
        given += [(field, await _small_json(call)) for field in needs.body_params]
        arguments: dict[str, Any] = {str(needs.request_param_name): call}
        for field, value in given:
            arguments[field.name], errors = field.validate(value)
            if errors:
                return None
        return arguments


def _rule(route: Any) -> object:
    declared = (one.dependency for one in route.dependencies)
    return next((one for one in declared if isinstance(one, KeyRule) or one is anyone), KEY)


async def _small_json(call: Call) -> Any:
    if call.headers.get("content-type") == "application/json":
        with suppress(ValueError, ClientDisconnect):
            if len(body := await call.body()) <= bodies.SMALL_BYTES:
                return from_json(body)
    return b""  # No model takes this, where an optional one would take None.


def _refuse_unknown_parameters(request: Request, known: set[str]) -> None:
    """FastAPI ignores them, so a misspelt filter would answer with the wrong movies."""
    if unknown := [name for name in request.query_params if name not in known]:
        problem = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
        raise RequestValidationError([problem | {"loc": ("query", name)} for name in unknown])


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=GuardedRoute)
