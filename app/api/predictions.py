"""Will this viewer like this movie?"""

from typing import Annotated, Any, Literal

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field, StrictBool, with_config
from typing_extensions import TypedDict

from app.api.fields import EXACT, MAX_BATCH, Body, MovieId, Probability, UserId
from app.api.responses import READS, json_response
from app.api.routing import Call, guarded_router
from app.api.viewers import ViewerIn, look_up
from app.serving.predictions import DEFAULT_THRESHOLD, predict_one, predict_pairs
from app.settings import ModelName
from ml.recommender.model import Basis

router = guarded_router("predictions")

SMALL_BATCH = 50  # Each pair can cost a fold-in.
QUICK_HISTORY = 5000  # Anything longer is answered off the event loop.


class PredictIn(ViewerIn):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"user_id": 1, "movie_id": 2858},
                {"ratings": [{"movie_id": 260, "rating": 5}], "movie_id": 2571, "explain": True},
            ]
        }
    )

    movie_id: MovieId
    model: ModelName | None = None
    threshold: Probability = DEFAULT_THRESHOLD
    explain: StrictBool = False


@with_config(EXACT)
class Pair(TypedDict):
    user_id: UserId
    movie_id: MovieId


class BatchIn(Body):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"pairs": [{"user_id": 1, "movie_id": 2858}, {"user_id": 2, "movie_id": 1}]}
            ]
        }
    )

    pairs: Annotated[list[Pair], Field(max_length=MAX_BATCH, fail_fast=True)]
    model: ModelName | None = None
    threshold: Probability = DEFAULT_THRESHOLD


class Reason(BaseModel):
    movie_id: int
    title: str
    rating: float
    effect: float = Field(description="The probability with this rating, less that without it.")


class PredictionOut(BaseModel):
    user_id: str | None = Field(description="Null for an inline history.")
    movie_id: int
    title: str
    prediction: Literal["like", "dislike"]
    probability: float = Field(description="The calibrated probability of a like.")
    expected_rating: float
    basis: Basis
    rated: float | None = Field(description="The viewer's own rating, which was left out.")
    model: ModelName
    model_version: str
    raw_probability: float | None = Field(None, description="naive_bayes only: its own posterior.")
    because: list[Reason] | None = Field(None, description="With `explain` only.")


class PairError(BaseModel):
    user_id: str
    movie_id: int
    error: str


class BatchOut(BaseModel):
    predictions: list[PredictionOut | PairError]


@router.post("/predict", response_model=PredictionOut, **READS)
async def predict(body: PredictIn, call: Call) -> Response:
    """Give a stored `user_id`, or `ratings` that are used for this answer and not stored."""
    state, stored = await look_up(call, [body])

    def answer() -> dict[str, Any]:
        viewer, name = body.viewer(state, stored), body.model or call.service.settings.model
        return predict_one(
            state.model, viewer, body.user_id, body.movie_id, name, body.threshold, body.explain
        )

    if len(body.ratings or ()) > QUICK_HISTORY:
        return json_response(await call.lane.run(answer))
    return json_response(await call.run.compute(answer) if body.explain else answer())


@router.post("/predict/batch", response_model=BatchOut, **READS)
async def predict_batch(body: BatchIn, call: Call) -> Response:
    """Answers come in order. A pair with an unknown id gets `error`; the rest are answered."""

    def answer() -> Response:
        pairs = [(pair["user_id"], pair["movie_id"]) for pair in body.pairs]
        name = body.model or call.service.settings.model
        answers = predict_pairs(call.service, call.access, pairs, name, body.threshold)
        return json_response({"predictions": answers})

    return await (call.run.compute if len(body.pairs) <= SMALL_BATCH else call.lane.run)(answer)
