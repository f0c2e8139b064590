"""The access rules as security dependencies, and the options of a route under each."""

from collections.abc import Callable
from typing import Any

from fastapi import Depends, Security
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer

from app.access import Access
from app.api.responses import failures


def access_of(request: HTTPConnection) -> Access:
    return request.scope["state"]["runtime"].access(request.headers.get("authorization", ""))


class KeyRule(HTTPBearer):
    def __init__(self, require: Callable[[Access], None]) -> None:
        super().__init__(scheme_name="apiKey", description="`matinee key` prints it.")
        self.require = require

    async def __call__(self, request: HTTPConnection) -> None:
        self.require(access_of(request))


async def anyone() -> None:
    """Declares that a route needs no key. One that declares no rule does."""


KEY = KeyRule(Access.require_key)
_COMMON = (400, 401, 404, 408, 413, 422, 503)
OPEN: dict[str, Any] = {"dependencies": [Depends(anyone)], "responses": failures(503)}
READS: dict[str, Any] = {
    "dependencies": [Security(KeyRule(Access.require_reader))],
    "responses": failures(*_COMMON),
    "openapi_extra": {"security": [{}]},  # Tells clients that a public home needs no key.
}
WRITES: dict[str, Any] = {"dependencies": [Security(KEY)], "responses": failures(*_COMMON, 409)}
