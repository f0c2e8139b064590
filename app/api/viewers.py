"""How a request says who is watching: a stored user, or a history that is not stored."""

from collections.abc import Mapping, Sequence
from typing import Annotated, NotRequired, Self

from pydantic import Field, model_validator, with_config
from typing_extensions import TypedDict

from app.api.call import Call
from app.api.fields import EXACT, MAX_HISTORY, Body, MovieId, Stars, Time, UserId
from app.service.service import Found
from app.service.state import State
from ml.algorithms.viewer import Viewer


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

    def viewer(self, state: State, stored: Mapping[str, Viewer]) -> Viewer:
        if self.user_id is None:
            return state.model.viewer(map(as_row, self.ratings or ()))
        return stored[self.user_id]

    def history_length(self, stored: Mapping[str, Viewer]) -> int:
        return len((self.ratings or ()) if self.user_id is None else stored[self.user_id].history)


async def look_up(call: Call, members: Sequence[ViewerIn]) -> Found:
    user_ids = [member.user_id for member in members if member.user_id is not None]
    state, stored = await call.runtime.viewers(user_ids, call.access)
    for user_id in user_ids:
        if user_id not in stored:
            raise call.access.no_such_user(user_id)
    return state, stored
