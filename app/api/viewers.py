"""How a request says who is watching: a stored user, or a history that is not stored."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from app.api.fields import MAX_HISTORY, Body, MovieId, Stars, Time, UserId, seconds
from app.api.runtime import Call
from app.serving.state import State
from ml.records import Rating
from ml.viewer import Viewer


class RatingIn(Body):
    movie_id: MovieId
    rating: Stars
    rated_at: Time | None = None

    def record(self) -> Rating:
        return Rating(self.movie_id, self.rating, seconds(self.rated_at))


class ViewerIn(Body):
    user_id: UserId | None = None
    ratings: Annotated[list[RatingIn], Field(max_length=MAX_HISTORY)] | None = None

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
            return Viewer.of([rating.record() for rating in member.ratings or ()], state.catalogue)
        if member.user_id not in stored:
            raise call.access.no_such_user(member.user_id)
        return stored[member.user_id]

    return state, [viewer(member) for member in members]
