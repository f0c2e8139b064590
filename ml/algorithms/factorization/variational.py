"""Variational Bayesian matrix factorisation (Lim and Teh, 2007), by alternating updates.

Users and movies each have a Gaussian belief over some factors and, last, a bias. A target t is the
dot product of the factors, plus both biases, plus noise of a precision w that the movie sets. With
x the other side's factors and a 1, b its bias, and a prior N(m, S), each update is

    covariance = (S^-1 + sum w E[x x'])^-1       mean = covariance (S^-1 m + sum w (t - b) E[x])

Each side's prior is learned: m by ridge regression on that side's features, and S from what is
left. No penalty needs tuning, and factors that the data cannot support shrink away.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ml.data.matrix import RatingMatrix
from ml.numerics.arrays import Floats, Mask
from ml.numerics.compiled import Integers32, Matrix32, Output32, Vector32, compiled_nogil
from ml.numerics.linear_algebra import packing, product, ridge, solve_packed
from ml.numerics.parallel import in_blocks


class Beliefs(NamedTuple):
    means: Floats  # (rows, size)
    covariances: Floats  # (rows, entries of an upper triangle)

    @property
    def variances(self) -> Floats:
        return self.covariances[:, packing(self.means.shape[1]).diagonal()]

    def freedom(self, prior_covariance: Floats) -> Floats:
        """How many of each row's parameters the ratings, and not the prior, have settled."""
        size, precision = len(prior_covariance), np.linalg.inv(prior_covariance)
        return size - self.covariances @ np.bincount(packing(size).flat, precision.flat).astype(
            "f4"
        )

    def second_moment(self, rows: Mask) -> Floats:
        """The sum of E[z z'] over these rows."""
        means = self.means[rows].astype(float)
        return means.T @ means + (rows.astype("f4") @ self.covariances)[packing(len(means.T))]


class Evidence(NamedTuple):
    """What ratings say of each row: the two sums of the update."""

    certainty: Floats  # Packed as covariances are.
    pull: Floats

    @classmethod
    def of(cls, weights: sparse.csr_array, targets: sparse.csr_array, other: Beliefs) -> "Evidence":
        """`weights` holds each rating's w, and `targets` its w t."""
        inputs = other.means.copy()
        inputs[:, -1] = 1
        moments = np.empty(other.covariances.shape, dtype=np.float32)

        def square(rows: slice) -> None:
            _moments(moments[rows], inputs[rows], other.covariances[rows])

        in_blocks(square, len(moments), block_size=1024)
        pull = product(targets, inputs) - product(weights, inputs * other.means[:, -1:])
        return cls(product(weights, moments), pull)

    def beliefs(self, prior_means: Floats, prior_covariance: Floats) -> Beliefs:
        """Uses up `certainty`, whose memory the covariances take over."""
        precision, size = np.linalg.inv(prior_covariance), len(prior_covariance)
        pull = (self.pull + prior_means @ precision).astype(np.float32)
        packed, places = precision[np.triu_indices(size)].astype(np.float32), packing(size)
        means, covariances = np.empty_like(pull), self.certainty

        def solve(rows: slice) -> None:
            matrices = covariances[rows] + packed
            covariances[rows], means[rows] = solve_packed(matrices, pull[rows], places)

        in_blocks(solve, len(means), block_size=256)
        return Beliefs(means, covariances)


@compiled_nogil
def _moments(packed: Output32, inputs: Matrix32, covariances: Matrix32) -> None:
    """Fill in each row's E[x x']. The last input is the constant, of which there is no doubt."""
    size = inputs.shape[1]
    for row in range(len(inputs)):
        entry = 0
        for i in range(size):
            for j in range(i, size):
                doubt = covariances[row, np.uint32(entry)] if j < size - 1 else np.float32(0)
                packed[row, np.uint32(entry)] = inputs[row, i] * inputs[row, j] + doubt
                entry += 1


class Prior(NamedTuple):
    weights: Floats  # From features F to means.
    covariance: Floats

    @classmethod
    def fit(cls, gram: Floats, cross: Floats, second_moment: Floats, penalty: float) -> "Prior":
        """From F'F, F'E[z] and the sum of E[z z']. The last feature is a constant 1."""
        weights = ridge(gram, cross, penalty)
        explained = weights.T @ cross
        scatter = second_moment - explained - explained.T + weights.T @ gram @ weights
        return cls(weights, scatter / gram[-1, -1])


class Solved(NamedTuple):
    """One partition's ratings, and what the factors leave of each one's target."""

    ratings: RatingMatrix
    residuals: Floats


def residuals(ratings: RatingMatrix, targets: Floats, users: Floats, movies: Floats) -> Floats:
    left = targets.astype(np.float32)
    raters, rated = (one.astype(np.int32, copy=False) for one in (ratings.users, ratings.movies))

    def subtract(rows: slice) -> None:
        left[rows] -= _fitted(raters[rows], rated[rows], users, movies)

    in_blocks(subtract, len(ratings), block_size=65_536)
    return left


@compiled_nogil
def _fitted(raters: Integers32, rated: Integers32, users: Matrix32, movies: Matrix32) -> Vector32:
    fitted, bias = np.empty(len(raters), dtype=np.float32), users.shape[1] - 1
    for at in range(len(raters)):
        user, movie = raters[at], rated[at]
        total = users[user, bias] + movies[movie, bias]
        for i in range(bias):
            total += users[user, i] * movies[movie, i]
        fitted[at] = total
    return fitted
