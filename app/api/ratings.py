"""Stored ratings. Each counts in its user's very next answer."""

from typing import Annotated

from fastapi import Response
from pydantic import Field, with_config

from app.api import fields
from app.api.call import Call
from app.api.fields import EXACT, MAX_BATCH, Body, Limit, MovieIdInPath, Offset, UserIdInPath
from app.api.responses import json_response
from app.api.routing import READS, WRITES, guarded_router, shortcut
from app.api.runtime import Cost
from app.api.viewers import RatingIn, as_row
from app.service import users
from app.service.answers import Page, RatingOut, StoredOut
from ml.data.records import Rating

router = guarded_router("ratings")


class StarsIn(Body):
    rating: fields.Stars
    rated_at: fields.Time | None = None


@with_config(EXACT)
class UserRatingIn(RatingIn):
    user_id: fields.UserId


class RatingsIn(Body):
    ratings: Annotated[list[UserRatingIn], Field(max_length=MAX_BATCH, fail_fast=True)]


@router.get("/users/{user_id}/ratings", response_model=Page[RatingOut], **READS)
async def list_ratings(
    user_id: UserIdInPath, call: Call, limit: Limit = 100, offset: Offset = 0
) -> Response:
    """Newest first."""
    return await call.answer(
        lambda: users.rated(call.service, call.access, user_id, limit, offset), Cost.MODEST
    )


@router.put("/users/{user_id}/ratings/{movie_id}", response_model=RatingOut, **WRITES)
@shortcut
async def put_rating(
    user_id: UserIdInPath, movie_id: MovieIdInPath, body: StarsIn, call: Call
) -> Response:
    """Creates the user if new. Repeating the request changes nothing, not even the time."""
    rating = Rating(movie_id, body.rating, body.rated_at)
    return json_response(await call.write(users.rating_one(user_id, rating)))


@router.delete("/users/{user_id}/ratings/{movie_id}", status_code=204, **WRITES)
async def delete_rating(user_id: UserIdInPath, movie_id: MovieIdInPath, call: Call) -> None:
    """Succeeds whether or not the user had rated the movie."""
    await call.write(users.removing_rating(user_id, movie_id))


@router.post("/ratings", **WRITES)
async def put_ratings(body: RatingsIn, call: Call) -> StoredOut:
    """Stores all of the ratings or none, creating users as needed."""
    given = [(rating["user_id"], Rating(*as_row(rating))) for rating in body.ratings]
    return await call.write(users.rating_many(given))
