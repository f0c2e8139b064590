"""Predictions as the API and the command line both give them."""

from collections.abc import Sequence
from typing import Any

from app.access import Access
from app.serving.service import Service
from ml.catalogue import unknown_movie
from ml.model import Model, Prediction
from ml.viewer import Viewer

DEFAULT_THRESHOLD = 0.5


def predict_one(
    model: Model,
    viewer: Viewer,
    user_id: str | None,
    movie_id: int,
    name: str,
    threshold: float = DEFAULT_THRESHOLD,
    explain: bool = False,
) -> dict[str, Any]:
    answer = _answer(model.predict(viewer, movie_id, name), user_id, model, name, threshold)
    if explain:
        answer["because"] = [reason._asdict() for reason in model.explain(viewer, movie_id, name)]
    return answer


def predict_pairs(
    service: Service,
    access: Access,
    pairs: Sequence[tuple[str, int]],
    name: str,
    threshold: float = DEFAULT_THRESHOLD,
) -> list[dict[str, Any]]:
    """Answer (user_id, movie_id) pairs in order. One with an unknown id gets an `error`."""
    state, viewers = service.viewers(list(dict(pairs)), access)
    model, movies = state.model, state.catalogue.index_of
    known = [(viewers[user], movie) for user, movie in pairs if user in viewers and movie in movies]
    predictions = iter(model.predict_many(known, name))

    def answer(user_id: str, movie_id: int) -> dict[str, Any]:
        if user_id in viewers and movie_id in movies:
            return _answer(next(predictions), user_id, model, name, threshold)
        error = unknown_movie(movie_id) if user_id in viewers else access.no_such_user(user_id)
        return {"user_id": user_id, "movie_id": movie_id, "error": str(error)}

    return [answer(*pair) for pair in pairs]


def _answer(
    prediction: Prediction, user_id: str | None, model: Model, name: str, threshold: float
) -> dict[str, Any]:
    answer = {
        "user_id": user_id,
        "movie_id": prediction.movie_id,
        "title": prediction.title,
        "prediction": "like" if prediction.probability >= threshold else "dislike",
        "probability": prediction.probability,
        "expected_rating": prediction.expected_rating,
        "basis": prediction.basis,
        "rated": prediction.rated,
        "model": name,
        "model_version": model.version,
    }
    if prediction.raw_probability is not None:
        answer["raw_probability"] = prediction.raw_probability
    return answer
