"""Will this viewer like this movie?"""

from typing import Annotated

from fastapi import Response
from pydantic import Field, StrictBool, with_config
from typing_extensions import TypedDict

from app.api.call import Call
from app.api.fields import EXACT, MAX_BATCH, Body, MovieId, Probability, UserId
from app.api.responses import json_response
from app.api.routing import READS, guarded_router, shortcut
from app.api.runtime import Cost
from app.api.viewers import ViewerIn, look_up
from app.service.answers import BatchOut, PredictionOut
from app.service.predictions import DEFAULT_THRESHOLD, predict_one, predict_pairs
from ml.classifier_names import ClassifierName

router = guarded_router("predictions")

SMALL_BATCH = 50  # Each pair can cost a fold-in.
QUICK_HISTORY = 5000  # Anything longer is answered off the event loop.


class PredictIn(ViewerIn):
    movie_id: MovieId
    model: ClassifierName | None = None
    threshold: Probability = DEFAULT_THRESHOLD
    explain: StrictBool = False


@with_config(EXACT)
class Pair(TypedDict):
    user_id: UserId
    movie_id: MovieId


class BatchIn(Body):
    pairs: Annotated[list[Pair], Field(max_length=MAX_BATCH, fail_fast=True)]
    model: ClassifierName | None = None
    threshold: Probability = DEFAULT_THRESHOLD


@router.post("/predict", response_model=PredictionOut, **READS)
@shortcut
async def predict(body: PredictIn, call: Call) -> Response:
    """Give a stored `user_id`, or `ratings` and `events` that serve for this answer only."""
    state, stored = await look_up(call, [body])

    def answer() -> PredictionOut:
        viewer, name = body.viewer(state, stored), body.model or call.service.settings.model
        return predict_one(
            state.model, viewer, body.user_id, body.movie_id, name, body.threshold, body.explain
        )

    if body.inline_length > QUICK_HISTORY:
        return await call.answer(answer, Cost.DEAR)
    # It needs no more of the database, so it needs no thread either.
    return await call.answer(answer, Cost.MODEST) if body.explain else json_response(answer())


@router.post("/predict/batch", response_model=BatchOut, **READS)
async def predict_batch(body: BatchIn, call: Call) -> Response:
    """Answers come in order. A pair with an unknown id gets `error`; the rest are answered."""

    def answer() -> BatchOut:
        pairs = [(pair["user_id"], pair["movie_id"]) for pair in body.pairs]
        name = body.model or call.service.settings.model
        answers = predict_pairs(call.service, call.access, pairs, name, body.threshold)
        return {"predictions": answers}

    return await call.answer(answer, Cost.MODEST if len(body.pairs) <= SMALL_BATCH else Cost.DEAR)
