"""Letterboxd and IMDb exports. The request's body is the file itself."""

from datetime import datetime
from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field

from app.api.fields import UserIdInPath
from app.api.movies import MovieOut
from app.api.ratings import as_time
from app.api.responses import READS, WRITES, extended, json_response
from app.api.routing import Call, guarded_router
from app.serving import personal
from app.serving.movies import describe
from app.serving.state import State
from ml.errors import DataError
from ml.sources.files import File
from ml.titles.matching import Cause, Matches

router = guarded_router("ratings")

_FILE = {"schema": {"type": "string", "format": "binary"}}
_UPLOAD = {
    "requestBody": {
        "required": True,
        "description": "Letterboxd's export zip or its ratings.csv, or IMDb's ratings file.",
        "content": {"application/octet-stream": _FILE},
    }
}


class Candidate(BaseModel):
    movie_id: int
    title: str


class UnmatchedOut(BaseModel):
    title: str
    year: int | None
    rating: float | None
    reason: Cause
    candidates: list[Candidate]


class Leftovers(BaseModel):
    unmatched: list[UnmatchedOut]
    advice: str | None = Field(description="Set when most titles are newer than the catalogue.")


class MatchedRating(BaseModel):
    movie_id: int
    rating: float
    rated_at: datetime | None


class MatchOut(Leftovers):
    ratings: list[MatchedRating] = Field(description="Ready to send as an inline history.")
    movies: list[MovieOut] = Field(description="The movie of each of `ratings`, in order.")


class ImportOut(Leftovers):
    imported: int
    kept: int = Field(description="Matched, but the user has a newer rating, which stays.")
    deleted: int = Field(description="Matched, but deleted since. See `restore_deleted`.")


@router.post("/ratings/match", response_model=MatchOut, **extended(READS, openapi_extra=_UPLOAD))
async def match_export(call: Call) -> Response:
    """Matches an export to the catalogue, and stores nothing."""
    state, file = await _upload(call)

    def answer() -> Response:
        matches = personal.match_export(state, file)
        movies = [state.catalogue.movie(rating.movie_id) for rating in matches.ratings]
        matched = {
            "ratings": [r._asdict() | {"rated_at": as_time(r.rated_at)} for r in matches.ratings],
            "movies": describe(state, movies),
        }
        return json_response(_leftovers(state, matches) | matched)

    return await call.lane.run(answer)


@router.post(
    "/users/{user_id}/ratings/import",
    response_model=ImportOut,
    **extended(WRITES, openapi_extra=_UPLOAD),
)
async def import_export(
    user_id: UserIdInPath, call: Call, restore_deleted: bool = False
) -> Response:
    """Stores the rows that match, creating the user if new, and lists the rest."""
    state, file = await _upload(call)
    matches = await call.lane.run(lambda: personal.match_export(state, file))
    stored = await call.run.write(
        lambda db: personal.store(db, user_id, matches.ratings, restore_deleted)
    )
    counts = stored._asdict()
    return await call.run.compute(lambda: json_response(_leftovers(state, matches) | counts))


async def _upload(call: Call) -> tuple[State, File]:
    if call.headers.get("content-type", "").startswith("multipart/"):
        raise DataError("Send the file itself as the body, not a form: curl --data-binary @FILE")
    file = File("The upload", await call.body())
    state = await call.run.read(call.current)
    return state, file


def _leftovers(state: State, matches: Matches) -> dict[str, Any]:
    advice = None
    if newer := personal.newer_edition(state, matches):
        finding, edition = newer
        command = f"matinee serve --data {edition} --home data/{edition}-home"
        advice = f"{finding} To start it in another home: {command}"
    return {"unmatched": personal.describe_unmatched(matches), "advice": advice}
