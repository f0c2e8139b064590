"""A typed FastAPI route that does nothing: the most that any FastAPI service could reach."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Question(BaseModel):
    user_id: int
    movie_id: int


class Answer(BaseModel):
    prediction: str
    probability: float


@app.post("/predict")
async def predict(question: Question) -> Answer:
    return Answer(prediction="like", probability=0.5)
