"""Turn a classifier's scores into the answers that callers get."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from ml.algorithms.factorization.factors import Factors
from ml.algorithms.pairs import Pairs
from ml.algorithms.stacking import sigmoid
from ml.algorithms.viewer import Viewer, states_of
from ml.classifier_names import NAIVE_BAYES
from ml.data.records import MovieId
from ml.errors import NotFoundError

if TYPE_CHECKING:
    import pandas as pd

    from ml.recommender.model import Model

Basis = Literal["history", "population", "new_movie"]

BLOCK_SIZE = 40_000  # In ratings. It bounds the memory of a batch, and fits the processor's cache.
PAIR_SIZE = 50  # A pair and its features take about the room of this many.


class Prediction(NamedTuple):
    movie_id: MovieId
    title: str
    probability: float  # Of a like, calibrated.
    expected_rating: float | None  # None if the model has seen no stars.
    basis: Basis
    rated: float | None  # The viewer's own rating, which the prediction did not use.
    raw_probability: float | None  # Naive Bayes's own posterior.


class _Block(NamedTuple):
    viewers: list[Viewer]
    rated: list[float | None]  # Each one's rating of the movie that was left out.
    positions: list[list[int]]  # Of each one's pairs, among all that were asked.


def predictions(
    model: Model, name: str, viewers: Sequence[Viewer], movies: Sequence[int]
) -> list[Prediction]:
    """Answer pairs in order, given the viewer and the movie of each."""
    answers: list[Any] = [None] * len(movies)
    for block in _blocks(model, viewers, movies):
        positions = [position for own in block.positions for position in own]
        found = _answers(model, name, block, [movies[position] for position in positions])
        for position, answer in zip(positions, found, strict=True):
            answers[position] = answer
    return answers


def _blocks(model: Model, viewers: Sequence[Viewer], movies: Sequence[int]) -> Iterator[_Block]:
    """A movie that the viewer has a verdict on is predicted from the history without it."""
    asked: dict[Viewer, list[int]] = {}
    for position, viewer in enumerate(viewers):
        asked.setdefault(viewer, []).append(position)
    block, size = _Block([], [], []), 0
    for given, positions in asked.items():
        viewer = model.viewer(given)
        by_verdict: dict[int | None, list[int]] = {}
        for position in positions:
            by_verdict.setdefault(viewer.verdict_on(movies[position]), []).append(position)
        for left_out, own in by_verdict.items():
            if size > BLOCK_SIZE:
                yield block
                block, size = _Block([], [], []), 0
            block.viewers.append(viewer if left_out is None else viewer.without(movies[own[0]]))
            block.rated.append(None if left_out is None else viewer.rating_at(left_out))
            block.positions.append(own)
            size += len(viewer.history.movies) + PAIR_SIZE * len(own)
    if size:
        yield block


def _answers(model: Model, name: str, block: _Block, movies: list[int]) -> Iterator[Prediction]:
    classifier, viewers = model.classifier(name), block.viewers
    verdict_counts = [len(viewer.history.movies) for viewer in viewers]
    pairs = Pairs.of_many(verdict_counts, list(map(len, block.positions)), np.array(movies))
    chances, stars = classifier.stacker(classifier.features.of_pairs(viewers, pairs)).tolist()
    raw: Iterable[float | None] = repeat(None)
    if name == NAIVE_BAYES:
        raw = sigmoid(model.components[name].raw_log_odds(states_of(viewers, name), pairs)).tolist()

    bases: list[Basis] = ["history" if classifier.knows(one) else "population" for one in viewers]
    counts = model.components[Factors.name].rating_counts.take(pairs.movies).tolist()
    for owner, movie, count, chance, expected, posterior in zip(
        pairs.viewers.tolist(), movies, counts, chances, stars, raw, strict=False
    ):
        listed = model.catalogue.movies[movie]
        basis: Basis = bases[owner] if count else "new_movie"
        expected, rated = expected if model.knows_stars else None, block.rated[owner]
        yield Prediction(listed.movie_id, listed.title, chance, expected, basis, rated, posterior)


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
