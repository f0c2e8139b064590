"""Turn a classifier's scores into the answers that callers get."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from ml.algorithms.factorization.factors import Factors
from ml.algorithms.stacking import sigmoid
from ml.algorithms.viewer import Viewer
from ml.classifier_names import NAIVE_BAYES
from ml.data.records import MovieId
from ml.errors import NotFoundError

if TYPE_CHECKING:
    import pandas as pd

    from ml.recommender.model import Model

Basis = Literal["history", "population", "new_movie"]


class Prediction(NamedTuple):
    movie_id: MovieId
    title: str
    probability: float  # Of a like, calibrated.
    expected_rating: float | None  # None if the model has seen no stars.
    basis: Basis
    rated: float | None  # The viewer's own rating, which the prediction did not use.
    raw_probability: float | None  # Naive Bayes's own posterior.


def predictions(
    model: Model, name: str, viewer: Viewer, left_out: int | None, movies: list[int]
) -> list[Prediction]:
    """A movie that the viewer has a verdict on is predicted from the history without it."""
    rated = None
    if left_out is not None:
        rated, viewer = viewer.rating_at(left_out), viewer.without(movies[0])
    classifier, indices = model.classifier(name), np.array(movies)
    probabilities, stars = classifier.score(viewer, indices).tolist()
    raw = [None] * len(movies)
    if name == NAIVE_BAYES:
        raw = sigmoid(model.components[name].raw_log_odds(viewer.state(name), indices)).tolist()

    is_known = any(component.knows(viewer) for component in classifier.features.components)
    known: Basis = "history" if is_known else "population"
    counts, answers = model.components[Factors.name].rating_counts, []
    for movie, chance, expected, posterior in zip(movies, probabilities, stars, raw, strict=True):
        listed, basis = model.catalogue.movies[movie], known if counts[movie] else "new_movie"
        expected = expected if model.knows_stars else None
        answers.append(
            Prediction(listed.movie_id, listed.title, chance, expected, basis, rated, posterior)
        )
    return answers


def frame_of_predictions(
    model: Model, name: str, pairs: pd.DataFrame, ratings: pd.DataFrame, events: pd.DataFrame | None
) -> pd.DataFrame:
    user_ids = pairs["user_id"].astype(str).tolist()
    rated, happened = (
        _rows_by_user(frame, set(user_ids), names)
        for frame, names in ((ratings, ("rating", "rated_at")), (events, ("kind", "at")))
    )
    if unknown := set(user_ids) - rated.keys() - happened.keys():
        raise NotFoundError(f"The ratings have no user with id {min(unknown)!r}.")
    viewers = {
        one: model.viewer(rated.get(one, ()), happened.get(one, ())) for one in set(user_ids)
    }
    asked = zip(map(viewers.__getitem__, user_ids), pairs["movie_id"].tolist(), strict=True)
    answers = model.predict_many(list(asked), name)
    return pairs.assign(
        **{field: [getattr(row, field) for row in answers] for field in Prediction._fields}
    )


def _rows_by_user(
    frame: pd.DataFrame | None, user_ids: set[str], names: tuple[str, str]
) -> dict[str, Iterable[tuple[Any, ...]]]:
    if frame is None:
        return {}
    columns = [frame[name].to_numpy() for name in ("movie_id", *names) if name in frame]
    groups = frame.groupby(frame["user_id"].astype(str)).indices.items()
    return {
        user_id: zip(*(column[rows].tolist() for column in columns), strict=True)
        for user_id, rows in groups
        if user_id in user_ids
    }
