"""How a request says who is watching: a stored user, or a history that is not stored."""

from collections.abc import Sequence
from typing import Annotated, NotRequired, Self

from pydantic import Field, model_validator, with_config
from typing_extensions import TypedDict

from app.api.fields import EXACT, MAX_HISTORY, Body, MovieId, Stars, Time, UserId
from app.api.routing import Call
from app.serving.state import State
from ml.viewer import Viewer


# Rows that come by the thousand are dicts, which validate several times faster than models.
@with_config(EXACT)
class RatingIn(TypedDict):
    movie_id: MovieId
    rating: Stars
    rated_at: NotRequired[Time | None]


def as_row(rating: RatingIn) -> tuple[int, float, float | None]:
    return rating["movie_id"], rating["rating"], rating.get("rated_at")


class ViewerIn(Body):
    user_id: UserId | None = None
    ratings: Annotated[list[RatingIn], Field(max_length=MAX_HISTORY, fail_fast=True)] | None = None

    @model_validator(mode="after")
    def _one_viewer(self) -> Self:
        if (self.user_id is None) == (self.ratings is None):
            raise ValueError("give either user_id or ratings")
        return self


def resolve(call: Call, members: Sequence[ViewerIn]) -> tuple[State, list[Viewer]]:
    user_ids = [member.user_id for member in members if member.user_id is not None]
    state, stored = call.service.viewers(user_ids, call.access)

    def viewer(member: ViewerIn) -> Viewer:
        if member.user_id is None:
            return Viewer.of(map(as_row, member.ratings or ()), state.catalogue)
        if member.user_id not in stored:
            raise call.access.no_such_user(member.user_id)
        return stored[member.user_id]

    return state, [viewer(member) for member in members]
