"""Taste factors: a vector for each movie, from which any viewer's own is solved at request time."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ml.arrays import Floats, Indices, Mask
from ml.catalogue import Catalogue
from ml.compiled import Integers, Matrix, Matrix32, Real, Vector, compiled
from ml.history import History
from ml.models.content import Content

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
        movies = history.movies
        slope, intercept = self.prior_lines
        usual = intercept + slope * math.log(max(len(movies), self.shortest_history))
        gaps = self.targets(history.stars) - self.leanings.take(movies, axis=0)
        return Taste(
            *_regress(movies, gaps, self._gains(movies), self.vectors, self.audience, usual)
        )

    def influence(self, history: History, taste: Taste, movie: int) -> Floats:
        """How much each rating moves the viewer's liking of this movie."""
        return self._gains(history.movies) @ self.vectors[movie] * taste.surprises

    def _gains(self, movies: Indices) -> Floats:
        return _gains(movies, self.vectors, self.precision, self.variances, self.prior_precision)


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


@compiled
def _gains(
    movies: Integers, vectors: Matrix, precision: Vector, variances: Matrix, prior_precision: Matrix
) -> Matrix32:
    """Shape (ratings, size): how far one unit of each rating moves the viewer's vector."""
    size = len(prior_precision)
    # The two large products are twice as quick in single precision. The inverse needs double.
    weighted = np.empty((len(movies), size), dtype=np.float32)
    rated = np.empty((len(movies), size), dtype=np.float32)
    certainty = prior_precision.copy()
    for rating, movie in enumerate(movies):
        for i in range(size):
            rated[rating, i] = vectors[movie, i]
            weighted[rating, i] = vectors[movie, i] * precision[movie]
            certainty[i, i] += variances[movie, i] * precision[movie]
    certainty += weighted.T @ rated

    # Invert in place, by Gauss-Jordan. The matrix is positive definite, so it needs no pivoting.
    pivot_row = np.empty(size)
    for i in range(size):
        pivot, certainty[i, i] = certainty[i, i], 1.0
        for j in range(size):
            pivot_row[j] = certainty[i, j] / pivot
        for row in range(size):
            factor, certainty[row, i] = certainty[row, i], 0.0
            for j in range(size):
                certainty[row, j] -= factor * pivot_row[j]
        for j in range(size):
            certainty[i, j] = pivot_row[j]
    return weighted @ certainty.astype(np.float32)


@compiled
def _regress(
    movies: Integers,
    gaps: Matrix,
    gains: Matrix32,
    vectors: Matrix,
    audience: Matrix,
    usual: Vector,
) -> tuple[Matrix, Vector]:
    """Return the fields of a Taste. `gaps` holds the targets less the movies' leanings."""
    size = len(usual)
    weights = np.zeros((1 + gaps.shape[1], size))
    chosen, fitted = weights[0], weights[1]
    scale = 1 / np.sqrt(max(len(movies), 1))
    for movie in movies:
        for i in range(size):
            chosen[i] += audience[movie, i] * scale
    for i in range(size):
        chosen[i] += usual[i]
        fitted[i] = chosen[i]

    for rating, movie in enumerate(movies):
        expected = 0.0
        for i in range(size):
            expected += vectors[movie, i] * chosen[i]
        for target in range(gaps.shape[1]):
            gap = gaps[rating, target] - (expected if target == 0 else 0.0)
            for i in range(size):
                weights[1 + target, i] += gains[rating, i] * gap

    surprises = np.empty(len(movies))
    for rating, movie in enumerate(movies):
        residual, leverage = gaps[rating, 0], 0.0
        for i in range(size):
            residual -= vectors[movie, i] * fitted[i]
            leverage += vectors[movie, i] * gains[rating, i]
        # Dividing by 1 - leverage turns a residual into that of a fit without the rating.
        surprises[rating] = residual / (1 - leverage)
    return weights, surprises
