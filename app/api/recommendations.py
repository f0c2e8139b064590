"""What should this viewer, or this group, watch next?"""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any, Self

from fastapi import Query, Response
from pydantic import ConfigDict, Field, field_validator, model_validator

from app.api import fields
from app.api.call import Call
from app.api.fields import MAX_HISTORY, MovieId, UserIdInPath
from app.api.filters import Narrowing
from app.api.routing import READS, guarded_router, shortcut
from app.api.runtime import Cost
from app.api.viewers import ViewerIn, look_up
from app.service.answers import RecommendationsOut
from app.service.recommendations import Picks, recommend
from ml.classifier_names import ClassifierName
from ml.errors import DataError

router = guarded_router("recommendations")

MAX_GROUP = 20
MAX_EXPLAINED = 200  # Movies times members. Each takes a few milliseconds.
QUICK_LIST, QUICK_HISTORY = 50, 500  # Anything longer is answered off the event loop.
# Work is counted in ratings folded in. Past the limit, it can take over a tenth of a second.
WORK_PER_VIEWER, MODEST_WORK = 500, 25_000

IdsInBody = Annotated[list[MovieId], Field(max_length=MAX_HISTORY, fail_fast=True)]


class Choices(Narrowing):
    because_of: fields.MovieIdInUrl | None = Field(None, description="Only movies like this one.")
    watchlist: bool = Field(False, description="Only movies on the viewer's watchlist.")
    min_probability: float = Field(0, ge=0, le=1)
    explain: bool = False
    model: ClassifierName | None = None


class RecommendIn(Choices, ViewerIn):
    model_config = ConfigDict(strict=True)

    because_of: MovieId | None = None
    among: IdsInBody | None = None
    exclude: IdsInBody = []
    group: (
        Annotated[list[ViewerIn], Field(min_length=2, max_length=MAX_GROUP, fail_fast=True)] | None
    ) = None

    @field_validator(
        "genre", "person", "keyword", mode="before", json_schema_input_type=list[str] | str
    )
    @classmethod
    def _as_list(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @model_validator(mode="after")
    def _one_viewer(self) -> Self:
        if (self.user_id is not None) + self.is_inline + (self.group is not None) != 1:
            raise ValueError("give one of user_id, ratings (or events) and group")
        return self


@router.get("/users/{user_id}/recommendations", response_model=RecommendationsOut, **READS)
@shortcut
async def recommend_to_user(
    user_id: UserIdInPath, choices: Annotated[Choices, Query()], call: Call
) -> Response:
    """Movies that the user is likely both to watch and to like. Seen ones never come back.

    With the key, a user who is not stored gets what everyone likes.
    """
    return await _answer(call, [ViewerIn(user_id=user_id)], choices)


@router.post("/recommendations", response_model=RecommendationsOut, **READS)
async def recommend_to_viewers(body: RecommendIn, call: Call) -> Response:
    """For a stored user, an inline history (which may be empty), or a `group` of either."""
    return await _answer(call, body.group or [body], body)


async def _answer(call: Call, members: Sequence[ViewerIn], choices: Choices) -> Response:
    if choices.explain and choices.limit * len(members) > MAX_EXPLAINED:
        raise DataError(
            f"With explain, limit times the number of viewers is at most {MAX_EXPLAINED}."
        )
    state, stored = await look_up(call, members, or_newcomers=True)

    def rank() -> Picks:
        return recommend(
            state,
            [(member.user_id, member.viewer(state, stored)) for member in members],
            choices.model or call.service.settings.model,
            choices.explain,
            filters=choices.filters,
            because_of=choices.because_of,
            watchlist=choices.watchlist,
            min_probability=choices.min_probability,
            limit=choices.limit,
            offset=choices.offset,
        )

    is_short = len(members) == 1 and choices.offset + choices.limit <= QUICK_LIST
    is_short &= members[0].inline_length <= QUICK_HISTORY
    if is_short and not choices.explain and not choices.min_probability:
        cost = choices.cost
    else:
        work = sum(WORK_PER_VIEWER + member.history_length(stored) for member in members)
        work *= choices.limit if choices.explain else 1
        cost = Cost.MODEST if work <= MODEST_WORK else Cost.DEAR
    if cost is not Cost.QUICK:
        return await call.answer(lambda: rank().described(), cost)
    picks = rank()
    # Ranking empties the processor's cache, so requests that came together all rank first.
    await asyncio.sleep(0)
    return await call.answer(picks.described)
