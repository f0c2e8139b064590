"""Stored ratings. Each counts in its user's very next answer."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, with_config
from sqlalchemy import Connection

from app.api.fields import (
    EXACT,
    MAX_BATCH,
    Body,
    Limit,
    MovieIdInPath,
    Offset,
    Page,
    Stars,
    Time,
    UserId,
    UserIdInPath,
)
from app.api.responses import READS, WRITES
from app.api.routing import Call, guarded_router
from app.api.viewers import RatingIn, as_row
from app.store import ratings, users
from app.store.tables import Record
from ml.data.records import Rating
from ml.titles.normalising import display_title

router = guarded_router("ratings")


class StarsIn(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"rating": 4.5}]})

    rating: Stars
    rated_at: Time | None = None


@with_config(EXACT)
class UserRatingIn(RatingIn):
    user_id: UserId


class RatingsIn(Body):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"ratings": [{"user_id": "ada", "movie_id": 1, "rating": 5}]}]
        }
    )

    ratings: Annotated[list[UserRatingIn], Field(max_length=MAX_BATCH, fail_fast=True)]


class RatingOut(BaseModel):
    user_id: str
    movie_id: int
    title: str
    display_title: str
    rating: float
    rated_at: datetime | None

    @classmethod
    def of(cls, user_id: str, row: Record) -> "RatingOut":
        return cls.model_validate(
            row._asdict()
            | {
                "user_id": user_id,
                "display_title": display_title(row.title),
                "rated_at": as_time(row.rated_at),
            }
        )


class StoredOut(BaseModel):
    stored: int


def as_time(rated_at: float | None) -> datetime | None:
    return None if rated_at is None else datetime.fromtimestamp(rated_at, UTC)


@router.get("/users/{user_id}/ratings", **READS)
async def list_ratings(
    user_id: UserIdInPath, call: Call, limit: Limit = 100, offset: Offset = 0
) -> Page[RatingOut]:
    """Newest first."""

    def read(connection: Connection) -> Page[RatingOut]:
        user = users.find(connection, [user_id]).get(user_id)
        if user is None or not call.access.sees(reference=user.reference):
            raise call.access.no_such_user(user_id)
        rows, total = ratings.page(connection, user.user_key, limit, offset)
        return Page[RatingOut](items=[RatingOut.of(user_id, row) for row in rows], total=total)

    return await call.run.query(read)


@router.put("/users/{user_id}/ratings/{movie_id}", **WRITES)
async def put_rating(
    user_id: UserIdInPath, movie_id: MovieIdInPath, body: StarsIn, call: Call
) -> RatingOut:
    """Creates the user if new. Repeating the request changes nothing, not even the time."""
    rating = Rating(movie_id, body.rating, body.rated_at)
    row = await call.run.write(lambda connection: ratings.put_one(connection, user_id, rating))
    return RatingOut.of(user_id, row)


@router.delete("/users/{user_id}/ratings/{movie_id}", status_code=204, **WRITES)
async def delete_rating(user_id: UserIdInPath, movie_id: MovieIdInPath, call: Call) -> None:
    """Succeeds whether or not the user had rated the movie."""
    await call.run.write(lambda connection: ratings.remove(connection, user_id, movie_id))


@router.post("/ratings", **WRITES)
async def put_ratings(body: RatingsIn, call: Call) -> StoredOut:
    """Stores all of the ratings or none, creating users as needed."""
    given = [(rating["user_id"], Rating(*as_row(rating))) for rating in body.ratings]
    return StoredOut(stored=await call.run.write(lambda connection: ratings.put(connection, given)))
