"""How a request says who is watching: a stored user, or a history that is not stored."""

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

    def resolve(self, call: Call) -> tuple[State, Viewer]:
        if self.user_id is not None:
            return call.service.viewer(self.user_id, call.access)
        state = call.service.state()
        return state, Viewer.of([rating.record() for rating in self.ratings or ()], state.catalogue)
