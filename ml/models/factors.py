"""Taste factors: a vector for each movie, from which any viewer's own is solved at request time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ml.arrays import Floats, Indices, Mask
from ml.catalogue import Catalogue
from ml.history import History
from ml.models.content import Content

# Beside how much a viewer likes a movie, the factors predict how they use the scale on it: whether
# 1, 3 or 4 stars are likelier than the liking alone suggests.
HABITS = (1, 3, 4)


def liking(stars: Floats, like_above: float) -> Floats:
    """What the factors predict: stars, with one more between a dislike and a like."""
    return stars + (stars > like_above)


def habits(stars: Floats) -> Floats:
    return np.ceil(stars)[:, None] == HABITS


class Taste(NamedTuple):
    """A folded-in viewer."""

    # Dotted with a movie's vector, the columns give: the liking, the liking expected from which
    # movies were rated (whatever the stars), and each habit.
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
        centred = (liking(stars, self.like_above) - self.mean_liking)[:, None]
        slopes, intercepts = self.habit_lines
        return np.concatenate([centred, habits(stars) - centred * slopes - intercepts], axis=1)

    def fold_in(self, history: History) -> Taste:
        """Bayesian linear regression of the ratings on their movies' vectors."""
        movies, count = history.movies, len(history)
        vectors, gains = self._gains(movies)
        slope, intercept = self.prior_lines
        prior = self.audience.take(movies, axis=0).sum(axis=0) / max(count, 1) ** 0.5
        prior += slope * np.log(max(count, self.shortest_history)) + intercept

        gaps = self.targets(history.stars) - self.leanings.take(movies, axis=0)
        gaps[:, 0] -= vectors @ prior
        shifts = gains.T @ gaps
        # Dividing by 1 - leverage turns a residual into that of a fit without the rating.
        leverage = np.einsum("ij,ij->i", gains, vectors)
        surprises = (gaps[:, 0] - vectors @ shifts[:, 0]) / (1 - leverage)
        return Taste(np.column_stack([prior + shifts[:, 0], prior, shifts[:, 1:]]), surprises)

    def influence(self, history: History, taste: Taste, movie: int) -> Floats:
        """How much each rating moves the viewer's liking of this movie."""
        return self._gains(history.movies)[1] @ self.vectors[movie] * taste.surprises

    def _gains(self, movies: Indices) -> tuple[Floats, Floats]:
        """Return the movies' vectors, and how far one unit of each rating moves the viewer's."""
        vectors, precision = self.vectors.take(movies, axis=0), self.precision[movies]
        weighted = vectors * precision[:, None]
        certainty = self.prior_precision + weighted.T @ vectors
        certainty.flat[:: len(certainty) + 1] += precision @ self.variances.take(movies, axis=0)
        return vectors, weighted @ np.linalg.inv(certainty)
