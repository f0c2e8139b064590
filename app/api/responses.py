"""How answers and failures become HTTP, and how the OpenAPI page describes the failures."""

import json
import logging
import traceback
from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from app.errors import ConflictError, KeyNeededError, UnavailableError
from ml.errors import DataError, MatineeError, NotFoundError, TooLargeError

log = logging.getLogger("matinee")

MAX_PROBLEMS = 20
_STATUS: dict[type[MatineeError], int] = {
    KeyNeededError: 401,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    DataError: 422,
    UnavailableError: 503,
}
_MEANING = {
    400: "The request cannot be decoded, or its URL or headers are too long.",
    401: "The API key is needed.",
    404: "The user or movie is unknown.",
    408: "A large body took too long to arrive.",
    409: "The id is taken, or belongs to the published data.",
    413: "The request is past a size limit.",
    422: "A field is wrong.",
    503: "The database or the model is missing.",
}


class Problem(BaseModel):
    type: str
    loc: list[str | int]
    msg: str


class Failure(BaseModel):
    detail: str | list[Problem]


def failures(*statuses: int) -> dict[int | str, Any]:
    return {status: {"model": Failure, "description": _MEANING[status]} for status in statuses}


def json_response(content: Any) -> Response:
    """Send an answer that Matinee built itself, without validating it a second time."""
    return Response(to_json(content), media_type="application/json")


def failure(status: int, detail: Any) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    # json.dumps escapes the lone surrogates that an unknown field's name can hold.
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


def problems_of(errors: Sequence[Any]) -> list[dict[str, Any]]:
    """The input is not echoed: it can be megabytes long."""
    return [{key: error[key] for key in Problem.model_fields} for error in errors[:MAX_PROBLEMS]]


def _free_the_body(error: Exception) -> None:
    """FastAPI's frame and its error refer to each other, and the collector seldom runs."""
    traceback.clear_frames(error.__traceback__)


def translate_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        _free_the_body(error)
        response = failure(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(MatineeError)
    async def expected(request: Request, error: MatineeError) -> Response:
        status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 503)
        if status == 503:
            log.warning("%s", error)
        return failure(status, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        _free_the_body(error)
        problems = problems_of(error.errors())
        if isinstance(error.body, bytes):
            problems[-1]["msg"] = "Send JSON, with the header 'Content-Type: application/json'."
        return failure(422, problems)
