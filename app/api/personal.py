"""Letterboxd and IMDb exports. The request's body is the file itself."""

from enum import IntEnum
from typing import Annotated, Any

from fastapi import Query, Response

from app.api.call import Call
from app.api.fields import UserIdInPath
from app.api.responses import json_response
from app.api.routing import READS, WRITES, guarded_router
from app.api.runtime import Cost
from app.service import personal
from app.service.answers import ImportOut, MatchOut
from app.service.state import State
from ml.errors import DataError
from ml.sources.files import File

router = guarded_router("ratings")

_FILE = {
    "required": True,
    "description": "Letterboxd's export zip or one of its files, or IMDb's or Criticker's.",
    "content": {
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        "text/csv": {"schema": {"type": "string"}},
    },
}


class Scale(IntEnum):
    STARS = 5
    OUT_OF_TEN = 10


ScaleInQuery = Annotated[Scale, Query(description="Of a file whose headings name none.")]
Name = Annotated[
    str,
    Query(max_length=255, description="The file's name, such as `watched.csv`, if it is a list."),
]


def _with_file(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"openapi_extra": options.get("openapi_extra", {}) | {"requestBody": _FILE}}


@router.post("/ratings/match", response_model=MatchOut, **_with_file(READS))
async def match_export(call: Call, name: Name = "", scale: ScaleInQuery = Scale.STARS) -> Response:
    """Matches an export to the catalogue, and stores nothing."""
    state, file = await _upload(call, name)
    return await call.answer(
        lambda: personal.describe_matches(state, personal.match(state, file, scale)), Cost.DEAR
    )


@router.post("/users/{user_id}/ratings/import", response_model=ImportOut, **_with_file(WRITES))
async def import_export(
    user_id: UserIdInPath,
    call: Call,
    name: Name = "",
    scale: ScaleInQuery = Scale.STARS,
    restore_deleted: bool = False,
) -> Response:
    """Stores the rows that match, creating the user if new, and lists the rest."""
    state, file = await _upload(call, name)
    matches = await call.run(lambda: personal.match(state, file, scale), Cost.DEAR)
    return json_response(await call.write(personal.storing(user_id, matches, restore_deleted)))


async def _upload(call: Call, name: str) -> tuple[State, File]:
    if call.headers.get("content-type", "").startswith("multipart/"):
        raise DataError("Send the file itself as the body, not a form: curl --data-binary @FILE")
    file = File(name or "The upload", await call.body())
    return await call.run(call.current), file
