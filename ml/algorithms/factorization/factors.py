"""Taste factors: a vector for each movie, from which any viewer's own is solved at request time."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ml.algorithms.factorization.content import Content
from ml.algorithms.factorization.fold_in import regress, whiten
from ml.data.catalogue import Catalogue
from ml.data.history import History
from ml.numerics.arrays import Floats, Indices, Mask
from ml.numerics.compiled import Matrix, Real, Vector, compiled

# Beside how much a viewer likes a movie, the factors predict how they use the scale on it: whether
# 1, 3 or 4 stars are likelier than the liking alone suggests.
HABITS = np.array([1, 3, 4])


@compiled
def liking(stars: Vector, like_above: Real) -> Vector:
    """What the factors predict: stars, with one more between a dislike and a like."""
    likings = stars.copy()
    for at in range(len(stars)):
        likings[at] += stars[at] > like_above
    return likings


@compiled
def habits(stars: Vector) -> Matrix:
    shown = np.empty((len(stars), len(HABITS)), dtype=np.bool_)
    for at in range(len(stars)):
        for habit in range(len(HABITS)):
            shown[at, habit] = math.ceil(stars[at]) == HABITS[habit]
    return shown


class Taste(NamedTuple):
    """A folded-in viewer."""

    # Dotted with a movie's vector, the rows give: the liking expected from which movies were rated
    # (whatever the stars), the liking itself, and each habit.
    weights: Floats
    surprises: Floats  # How far each rating lies above what the viewer's other ratings predict.


@dataclass(frozen=True, eq=False)
class Factors:
    like_above: float
    mean_liking: float
    habit_lines: Floats  # (2, habits): the slope and intercept that predict habits from liking.

    # One row for each movie. Those that are not `learned` hold only what their content predicts.
    learned: Mask
    vectors: Floats  # The factors, then a 1 that meets the viewer's bias.
    leanings: Floats  # The movie's bias in liking, then in each habit.
    variances: Floats  # Of `vectors`.
    precision: Floats  # How much one rating of the movie says.
    audience: Floats  # What choosing to rate the movie says of a viewer's factors.
    rating_counts: Indices

    prior_precision: Floats
    prior_lines: Floats  # (2, size): slope and intercept on the log of the history's length.
    shortest_history: int  # Training cannot say what shorter histories than its own imply.

    content: Content
    content_weights: Floats  # From content features to factors and bias.
    content_variances: Floats
    content_precision: float

    def with_catalogue(self, catalogue: Catalogue, rating_counts: Indices) -> "Factors":
        """Describe by their content all movies that were not learned, new ones included."""
        learned = np.pad(self.learned, (0, len(catalogue) - len(self.learned)))
        predicted = self.content.features(catalogue, rating_counts) @ self.content_weights

        def filled(trained: Floats, otherwise: Floats | float) -> Floats:
            rows = np.empty((len(catalogue), *trained.shape[1:]))
            rows[:] = otherwise
            rows[learned] = trained[self.learned]
            return rows

        ones = np.ones((len(catalogue), 1))
        return replace(
            self,
            learned=learned,
            vectors=filled(self.vectors, np.hstack([predicted[:, :-1], ones])),
            leanings=filled(self.leanings, np.pad(predicted[:, -1:], ((0, 0), (0, len(HABITS))))),
            variances=filled(self.variances, self.content_variances),
            precision=filled(self.precision, self.content_precision),
            audience=filled(self.audience, 0),
            rating_counts=rating_counts,
        )

    @property
    def taste_covariance(self) -> Floats:
        """How viewers differ in their factors."""
        return np.linalg.inv(self.prior_precision)[:-1, :-1]

    @cached_property
    def directions(self) -> Floats:
        """Movies as unit vectors, where each factor counts as much as viewers differ in it."""
        vectors = (self.vectors[:, :-1] @ np.linalg.cholesky(self.taste_covariance)).astype("f4")
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)

    def targets(self, stars: Floats) -> Floats:
        """Shape (ratings, 1 + habits): the centred liking, and the habits that it leaves over."""
        return _targets(stars, self.like_above, self.mean_liking, self.habit_lines)

    def fold_in(self, history: History) -> Taste:
        """Bayesian linear regression of the ratings on their movies' vectors."""
        log_length = math.log(max(len(history), self.shortest_history))
        prior = self.prior_precision, self.prior_lines, log_length
        return Taste(*regress(history.movies, self.targets(history.stars), self.table, *prior))

    def influence(self, history: History, taste: Taste, movies: Indices) -> Floats:
        """Shape (movies, ratings): how much each rating moves the viewer's liking of each movie."""
        root, whitened, trust = whiten(history.movies, self.table, self.prior_precision)
        pulls = np.linalg.solve(root, self.vectors[movies].T).T @ whitened[:, : len(history)]
        return pulls * trust * taste.surprises

    @cached_property
    def table(self) -> Floats:
        """All that a fold-in reads of a movie, in one short row: memory is slower than the sums."""
        precision = self.precision[:, None]
        parts = self.vectors, self.variances * precision, self.audience, self.leanings
        return np.hstack([*parts, np.sqrt(precision)], dtype=np.float32)


@compiled
def _targets(stars: Vector, like_above: Real, mean_liking: Real, habit_lines: Matrix) -> Matrix:
    likings, shown = liking(stars, like_above), habits(stars)
    targets = np.empty((len(stars), 1 + len(HABITS)))
    for at in range(len(stars)):
        centred = targets[at, 0] = likings[at] - mean_liking
        for habit in range(len(HABITS)):
            expected = centred * habit_lines[0, habit] + habit_lines[1, habit]
            targets[at, 1 + habit] = shown[at, habit] - expected
    return targets
