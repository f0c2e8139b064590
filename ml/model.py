"""A trained model: a pure function from a viewer's history and a movie to a prediction."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from ml import artifact
from ml.arrays import Indices
from ml.catalogue import Catalogue, unknown_movie
from ml.errors import NotFoundError
from ml.explanations import Reason, explain
from ml.models.base import Classifier
from ml.models.layer import sigmoid
from ml.models.naive_bayes import NaiveBayes
from ml.records import Movie
from ml.viewer import Ratings, Viewer

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_CLASSIFIER = "blend"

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
    report: dict[str, Any]
    catalogue: Catalogue
    rating_counts: Indices  # In training, by movie index.
    classifiers: dict[str, Classifier]

    def __repr__(self) -> str:
        return f"<Model {self.version}: {', '.join(self.classifiers)}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as a new folder, whole or not at all."""
        artifact.write(Path(path), vars(self))

    def with_movies(self, movies: Iterable[Movie]) -> Model:
        """Return a model that also knows movies that were added or changed after training."""
        catalogue = self.catalogue.updated(movies)
        counts = np.pad(self.rating_counts, (0, len(catalogue) - len(self.catalogue)))
        classifiers = {
            name: replace(classifier, source=classifier.source.with_catalogue(catalogue, counts))
            for name, classifier in self.classifiers.items()
        }
        return replace(self, catalogue=catalogue, rating_counts=counts, classifiers=classifiers)

    def viewer(self, ratings: Ratings | Viewer) -> Viewer:
        """Check and index a history: {movie_id: rating}, or rows of (movie_id, rating, time)."""
        return ratings if isinstance(ratings, Viewer) else Viewer.of(ratings, self.catalogue)

    def predict(
        self, ratings: Ratings | Viewer, movie_id: int, model: str = DEFAULT_CLASSIFIER
    ) -> Prediction:
        return self.predict_many([(self.viewer(ratings), movie_id)], model)[0]

    def predict_many(
        self, pairs: Sequence[tuple[Viewer, int]], model: str = DEFAULT_CLASSIFIER
    ) -> list[Prediction]:
        """Answer (viewer, movie_id) pairs in order, scoring each viewer's movies together."""
        classifier = self.classifier(model)
        source = classifier.source
        asked: dict[Viewer, list[tuple[int, int, float | None]]] = {}
        for position, (viewer, movie_id) in enumerate(pairs):
            movie = self._index_of(movie_id)
            if (rated := viewer.rating_of(movie)) is not None:
                viewer = viewer.without(movie)
            asked.setdefault(viewer, []).append((position, movie, rated))
        if not asked:
            return []

        queries = [
            (viewer.folded(source), np.array([movie for _, movie, _ in rows]))
            for viewer, rows in asked.items()
        ]
        probabilities, stars = (scores.tolist() for scores in classifier.score(queries))
        raw: list[float | None] = [None] * len(pairs)
        if isinstance(source, NaiveBayes):
            raw = sigmoid(np.concatenate([source.raw_log_odds(*q) for q in queries])).tolist()

        scores = zip(probabilities, stars, raw, strict=True)
        predictions: list[Any] = [None] * len(pairs)
        for (folded, _), rows in zip(queries, asked.values(), strict=True):
            known: Basis = "history" if folded.usable else "population"
            for position, movie, rated in rows:
                probability, expected, posterior = next(scores)
                basis = known if self.rating_counts[movie] else "new_movie"
                listed = self.catalogue.movies[movie]
                predictions[position] = Prediction(
                    listed.movie_id, listed.title, probability, expected, basis, rated, posterior
                )
        return predictions

    def predict_pairs(
        self, pairs: pd.DataFrame, ratings: pd.DataFrame, model: str = DEFAULT_CLASSIFIER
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

    def explain(
        self, ratings: Ratings | Viewer, movie_id: int, model: str = DEFAULT_CLASSIFIER
    ) -> list[Reason]:
        """List the ratings that moved this prediction most."""
        viewer, movie = self.viewer(ratings), self._index_of(movie_id)
        return explain(self.classifier(model), self.catalogue, viewer, movie)

    def classifier(self, name: str) -> Classifier:
        if name not in self.classifiers:
            raise NotFoundError(f"There is no model {name!r}: use {' or '.join(self.classifiers)}.")
        return self.classifiers[name]

    def _index_of(self, movie_id: int) -> int:
        if movie_id not in self.catalogue.index_of:
            raise unknown_movie(movie_id)
        return self.catalogue.index_of[movie_id]


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. Raises ArtifactError, naming the file, if any part is not sound."""
    return Model(**artifact.read(Path(path)))
