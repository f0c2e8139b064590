"""A trained model: a pure function from a viewer's history and a movie to a prediction."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from ml.algorithms.components import COMPONENTS
from ml.algorithms.ease import Ease
from ml.algorithms.factorization.factors import Factors
from ml.algorithms.ranker import Ranker
from ml.algorithms.stacking import Classifier, Stacker, sigmoid
from ml.algorithms.viewer import Viewer
from ml.classifier_names import BLEND, NAIVE_BAYES
from ml.data.catalogue import Catalogue
from ml.data.filters import Filters
from ml.data.history import History, Ratings
from ml.data.records import Movie
from ml.errors import DataError, NotFoundError
from ml.numerics.arrays import Indices
from ml.recommender import artifact, browsing
from ml.recommender.artifact import as_type
from ml.recommender.ranking import Recommendation, rank
from ml.recommender.reasons import Reason, explain
from ml.recommender.report import Report

if TYPE_CHECKING:
    import pandas as pd

REMEMBERED = 50

Basis = Literal["history", "population", "new_movie"]


class Prediction(NamedTuple):
    movie_id: int
    title: str
    probability: float  # Of a like, calibrated.
    expected_rating: float
    basis: Basis
    rated: float | None  # The viewer's own rating, which the prediction did not use.
    raw_probability: float | None  # Naive Bayes's own posterior.


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    version: str
    data_fingerprint: str
    settings: dict[str, Any]
    report: Report
    catalogue: Catalogue
    rating_counts: Indices  # In training, by movie index.
    components: dict[str, Any]
    stackers: dict[str, Stacker]
    ranker: Ranker

    def __repr__(self) -> str:
        return f"<Model {self.version}: {', '.join(self.stackers)}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as a new folder, whole or not at all."""
        contents = {field.name: getattr(self, field.name) for field in fields(self)}
        artifact.write(Path(path), contents | {"catalogue": self.catalogue.movies})

    def with_movies(self, movies: Iterable[Movie]) -> Model:
        """Return a model that also knows movies that were added or changed after training."""
        catalogue, _ = self.catalogue.updated(movies)
        counts = np.pad(self.rating_counts, (0, len(catalogue) - len(self.catalogue)))
        components = {
            name: component.with_catalogue(catalogue, counts)
            for name, component in self.components.items()
        }
        return replace(self, catalogue=catalogue, rating_counts=counts, components=components)

    def viewer(self, ratings: Ratings | Viewer) -> Viewer:
        """Check and index a history: {movie_id: rating}, or rows of (movie_id, rating, time)."""
        if not isinstance(ratings, Viewer):
            return self.viewer_of(History.of(ratings, self.catalogue))
        if ratings.components is self.components:
            return ratings
        movie_ids = (ratings.catalogue.movies[movie].movie_id for movie in ratings.history.movies)
        return self.viewer_of(replace(ratings.history, movies=self.catalogue.indices(movie_ids)))

    def viewer_of(self, history: History) -> Viewer:
        """Take a sound history, in any order, whose movies are indices of this catalogue."""
        in_order = history[history.movies.argsort(kind="stable")]  # Quick if it is in order.
        return Viewer(in_order, self.catalogue, self.components)

    def predict(self, ratings: Ratings | Viewer, movie_id: int, model: str = BLEND) -> Prediction:
        viewer, movie = self.viewer(ratings), self.catalogue.index(movie_id)
        left_out = None if viewer.rating_of(movie) is None else movie
        return self._predict(model, viewer, left_out, [movie])[0]

    def predict_many(
        self, pairs: Sequence[tuple[Viewer, int]], model: str = BLEND
    ) -> list[Prediction]:
        """Answer (viewer, movie_id) pairs in order, scoring each viewer's movies together."""
        # A movie that the viewer has rated is predicted from the history without it.
        asked: dict[tuple[Viewer, int | None], list[tuple[int, int]]] = {}
        own = {viewer: self.viewer(viewer) for viewer in {viewer for viewer, _ in pairs}}
        for position, (given, movie_id) in enumerate(pairs):
            viewer, movie = own[given], self.catalogue.index(movie_id)
            left_out = None if viewer.rating_of(movie) is None else movie
            asked.setdefault((viewer, left_out), []).append((position, movie))

        predictions: list[Any] = [None] * len(pairs)
        for (viewer, left_out), rows in asked.items():
            answers = self._predict(model, viewer, left_out, [movie for _, movie in rows])
            for (position, _), prediction in zip(rows, answers, strict=True):
                predictions[position] = prediction
        return predictions

    def _predict(
        self, name: str, viewer: Viewer, left_out: int | None, movies: list[int]
    ) -> list[Prediction]:
        rated = None
        if left_out is not None:
            rated, viewer = viewer.rating_of(left_out), viewer.without(left_out)
        classifier, indices = self.classifier(name), np.array(movies)
        probabilities, stars = classifier.score(viewer, indices).tolist()
        raw = [None] * len(movies)
        if name == NAIVE_BAYES:
            raw = sigmoid(self.components[name].raw_log_odds(viewer.state(name), indices)).tolist()

        is_known = any(component.knows(viewer) for component in classifier.features.components)
        known: Basis = "history" if is_known else "population"
        predictions = []
        for movie, chance, expected, posterior in zip(
            movies, probabilities, stars, raw, strict=True
        ):
            listed = self.catalogue.movies[movie]
            basis = known if self.rating_counts[movie] else "new_movie"
            predictions.append(
                Prediction(listed.movie_id, listed.title, chance, expected, basis, rated, posterior)
            )
        return predictions

    def predict_pairs(
        self, pairs: pd.DataFrame, ratings: pd.DataFrame, model: str = BLEND
    ) -> pd.DataFrame:
        """Return `pairs` (user_id, movie_id) with a column for each field of Prediction.

        A model holds no users, so their histories come from `ratings`, such as `dataset.ratings`.
        """
        user_ids = pairs["user_id"].astype(str).tolist()
        rows_of_user = ratings.groupby(ratings["user_id"].astype(str)).indices
        columns = [
            ratings[c].to_numpy() for c in ("movie_id", "rating", "rated_at") if c in ratings
        ]
        viewers = {}
        for user_id in set(user_ids):
            if user_id not in rows_of_user:
                raise NotFoundError(f"The ratings have no user with id {user_id!r}.")
            history = (column[rows_of_user[user_id]].tolist() for column in columns)
            viewers[user_id] = self.viewer(zip(*history, strict=True))
        asked = zip(map(viewers.__getitem__, user_ids), pairs["movie_id"].tolist(), strict=True)
        predictions = self.predict_many(list(asked), model)
        return pairs.assign(
            **{name: [getattr(row, name) for row in predictions] for name in Prediction._fields}
        )

    def explain(self, ratings: Ratings | Viewer, movie_id: int, model: str = BLEND) -> list[Reason]:
        """List the ratings that moved this prediction most."""
        viewer, movie = self.viewer(ratings), self.catalogue.index(movie_id)
        if viewer.rating_of(movie) is not None:
            viewer = viewer.without(movie)
        return explain(self.classifier(model), viewer, np.array([movie]))[0]

    def explain_picks(
        self, viewer: Viewer, picks: Sequence[Recommendation], model: str = BLEND
    ) -> list[list[Reason]]:
        """Explain all of this viewer's recommendations, with less work than one by one."""
        movies = self.catalogue.indices(pick.movie.movie_id for pick in picks)
        return explain(self.classifier(model), self.viewer(viewer), movies)

    def recommend(self, ratings: Ratings | Viewer, **options: Any) -> list[Recommendation]:
        """List unrated movies that the viewer is likely to watch and like. Options as below."""
        return self.recommend_for_group([ratings], **options)

    def recommend_for_group(
        self,
        group: Sequence[Ratings | Viewer],
        *,
        limit: int = 10,
        offset: int = 0,
        filters: Filters | None = None,
        min_probability: float = 0,
        model: str = BLEND,
    ) -> list[Recommendation]:
        """List movies that no member has rated and all are likely to enjoy."""
        if not group or limit < 1 or offset < 0:
            raise DataError("Give at least one viewer, a limit from 1 and an offset from 0.")
        viewers = [self.viewer(ratings) for ratings in group]
        classifier, count, filters = self.classifier(model), offset + limit, filters or Filters()
        # Most requests are for the same plain first page, so a viewer remembers it.
        is_plain = len(viewers) == 1 and count <= REMEMBERED and not (filters or min_probability)
        question, ranked = viewers[0].last_ranking
        if not (is_plain and question == (classifier, count)):
            allowed = self.catalogue.available & filters.mask(self.catalogue)
            ranked = rank(classifier, self.ranker, viewers, allowed, count, min_probability)
            if is_plain:
                viewers[0].last_ranking = (classifier, count), ranked
        rows = zip(*(column.T[offset:].tolist() for column in ranked), strict=True)
        return [
            Recommendation(self.catalogue.movies[movie], min(chances), min(stars), chances)
            for movie, chances, stars in rows
        ]

    def similar(self, movie_id: int, limit: int = 10, offset: int = 0) -> list[tuple[Movie, float]]:
        """List the movies most like this one, each with its similarity from 0 to 1."""
        movie = self.catalogue.index(movie_id)
        factors, ease = self.components[Factors.name], self.components[Ease.name]
        likeness = browsing.similarities(self.catalogue, factors, ease, movie)
        order = np.argsort(-likeness)
        page = order[self.catalogue.available[order] & (order != movie)][offset : offset + limit]
        return [(self.catalogue.movies[index], float(likeness[index])) for index in page]

    @cached_property
    def starters(self) -> list[Movie]:
        """Well-known movies whose ratings say most about a newcomer's taste, best first."""
        order = browsing.starters(self.components[Factors.name], self.catalogue.available)
        return [self.catalogue.movies[index] for index in order]

    @cached_property
    def classifiers(self) -> dict[str, Classifier]:
        return {name: Classifier(one, self.components) for name, one in self.stackers.items()}

    def classifier(self, name: str) -> Classifier:
        if name not in self.classifiers:
            raise NotFoundError(f"There is no model {name!r}: use {' or '.join(self.classifiers)}.")
        return self.classifiers[name]


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. Raises ArtifactError, naming the file, if any part is not sound."""
    return artifact.read(Path(path), _build)


def _build(saved: dict[str, Any]) -> Model:
    kinds, components = {kind.name: kind for kind in COMPONENTS}, saved["components"].items()
    parts = {
        "catalogue": Catalogue(as_type(list[Movie], saved["catalogue"])),
        "components": {name: as_type(kinds[name], fields) for name, fields in components},
        "stackers": as_type(dict[str, Stacker], saved["stackers"]),
        "ranker": as_type(Ranker, saved["ranker"]),
    }
    model = Model(**saved | parts)
    if lacking := model.ranker.weights.keys() - model.components.keys():
        raise KeyError(min(lacking))
    model.classifiers[BLEND]  # Binds every feature to its signals, or fails.
    return model
