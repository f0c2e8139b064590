"""How a request says who is watching: a stored user, or a history that is not stored."""

from collections.abc import Mapping, Sequence
from typing import Annotated, NotRequired, Self

from pydantic import Field, model_validator, with_config
from typing_extensions import TypedDict

from app.api.call import Call
from app.api.fields import EXACT, MAX_HISTORY, Body, MovieId, Stars, Time, UserId
from app.service.answers import EventKind
from app.service.service import Found
from app.service.state import State
from ml.algorithms.viewer import Viewer


# Rows that come by the thousand are dicts, which validate several times faster than models.
@with_config(EXACT)
class RatingIn(TypedDict):
    movie_id: MovieId
    rating: Stars
    rated_at: NotRequired[Time | None]


@with_config(EXACT)
class EventIn(TypedDict):
    movie_id: MovieId
    kind: EventKind
    at: NotRequired[Time | None]


def as_row(rating: RatingIn) -> tuple[int | str, float, float | None]:
    return rating["movie_id"], rating["rating"], rating.get("rated_at")


def as_event(event: EventIn) -> tuple[int | str, EventKind, float | None]:
    return event["movie_id"], event["kind"], event.get("at")


class ViewerIn(Body):
    user_id: UserId | None = None
    ratings: Annotated[list[RatingIn], Field(max_length=MAX_HISTORY, fail_fast=True)] | None = None
    events: Annotated[list[EventIn], Field(max_length=MAX_HISTORY, fail_fast=True)] | None = None

    @model_validator(mode="after")
    def _one_viewer(self) -> Self:
        if (self.user_id is not None) == self.is_inline:
            raise ValueError("give either user_id or ratings, events or both")
        return self

    @property
    def is_inline(self) -> bool:
        return self.ratings is not None or self.events is not None

    @property
    def inline_length(self) -> int:
        return len(self.ratings or ()) + len(self.events or ())

    def viewer(self, state: State, stored: Mapping[str, Viewer]) -> Viewer:
        """A user who is not stored has an empty history."""
        if self.user_id is not None and self.user_id in stored:
            return stored[self.user_id]
        return state.model.viewer(map(as_row, self.ratings or ()), map(as_event, self.events or ()))

    def history_length(self, stored: Mapping[str, Viewer]) -> int:
        viewer = stored.get(self.user_id or "")
        return len(viewer.activity) if viewer else self.inline_length


async def look_up(call: Call, members: Sequence[ViewerIn], *, or_newcomers: bool = False) -> Found:
    """Only the key's holder may ask about newcomers: others would learn who is not one."""
    user_ids = [member.user_id for member in members if member.user_id is not None]
    state, stored = await call.runtime.viewers(user_ids, call.access)
    for user_id in user_ids:
        if user_id not in stored and not (or_newcomers and call.access.has_key):
            raise call.access.no_such_user(user_id)
    return state, stored
