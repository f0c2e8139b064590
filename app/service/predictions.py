"""Predictions as the API and the command line both give them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, cast

from app.access import OPERATOR, Access
from app.service.answers import PairError, PredictionOut, Reason
from app.service.service import Service
from ml.algorithms.viewer import Viewer
from ml.classifier_names import ClassifierName
from ml.data.catalogue import unknown_movie
from ml.data.records import MovieId, canonical_id
from ml.progress import Progress
from ml.recommender.model import Model
from ml.recommender.prediction import Prediction

DEFAULT_THRESHOLD = 0.5
PAIRS_PER_STEP = 50_000


def predict_one(
    model: Model,
    viewer: Viewer,
    user_id: str | None,
    movie_id: MovieId,
    name: ClassifierName,
    threshold: float = DEFAULT_THRESHOLD,
    explain: bool = False,
) -> PredictionOut:
    [answer] = _answers([user_id], [model.predict(viewer, movie_id, name)], model, name, threshold)
    if explain:
        answer["because"] = as_reasons(model.explain(viewer, movie_id, name))
    return answer


def predict_pairs(
    service: Service,
    access: Access,
    pairs: Sequence[tuple[str, MovieId]],
    name: ClassifierName,
    threshold: float = DEFAULT_THRESHOLD,
) -> list[PredictionOut | PairError]:
    """Answer (user_id, movie_id) pairs in order. One with an unknown id gets an `error`."""
    state, viewers = service.viewers(list(dict(pairs)), access)
    model, movies = state.model, state.catalogue.index_of
    is_known = [
        user_id in viewers and (movie_id in movies or canonical_id(movie_id) in movies)
        for user_id, movie_id in pairs
    ]
    known = list(compress(pairs, is_known))
    predictions = model.predict_many([(viewers[user], movie) for user, movie in known], name)
    answers = iter(_answers([user for user, _ in known], predictions, model, name, threshold))

    def failure(user_id: str, movie_id: MovieId) -> PairError:
        error = unknown_movie(movie_id) if user_id in viewers else access.no_such_user(user_id)
        return {
            "user_id": user_id,
            "movie_id": state.catalogue.shown(movie_id),
            "error": str(error),
        }

    return [
        next(answers) if is_answered else failure(*pair)
        for pair, is_answered in zip(pairs, is_known, strict=True)
    ]


def predict_in_steps(
    service: Service, pairs: Sequence[tuple[str, MovieId]], progress: Progress
) -> Iterator[PredictionOut | PairError]:
    for start in range(0, len(pairs), PAIRS_PER_STEP):
        progress("Predicting", start / len(pairs))
        step = pairs[start : start + PAIRS_PER_STEP]
        yield from predict_pairs(service, OPERATOR, step, service.settings.model)


def as_reasons(reasons: Iterable[Any]) -> list[Reason]:
    return [cast(Reason, reason._asdict()) for reason in reasons]


def _answers(
    user_ids: Sequence[str | None],
    predictions: Sequence[Prediction],
    model: Model,
    name: ClassifierName,
    threshold: float,
) -> list[PredictionOut]:
    answers = []
    for user_id, prediction in zip(user_ids, predictions, strict=True):
        movie_id, title, probability, expected_rating, basis, rated, raw_probability = prediction
        answer: PredictionOut = {
            "user_id": user_id,
            "movie_id": movie_id,
            "title": title,
            "prediction": "like" if probability >= threshold else "dislike",
            "probability": probability,
            "expected_rating": expected_rating,
            "basis": basis,
            "rated": rated,
            "model": name,
            "model_version": model.version,
        }
        if raw_probability is not None:
            answer["raw_probability"] = raw_probability
        answers.append(answer)
    return answers
