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
from ml.numerics.linear_algebra import packing, ridge, solve_packed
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
        first, second = np.triu_indices(inputs.shape[1])
        moments = np.empty_like(other.covariances)
        certainty = np.empty((weights.shape[0], len(first)), dtype=np.float32)

        def square(rows: slice) -> None:
            moments[rows] = inputs[rows].take(first, axis=1) * inputs[rows].take(second, axis=1)
            moments[rows] += other.covariances[rows] * (second < second[-1])

        def gather(rows: slice) -> None:
            certainty[rows] = weights[rows] @ moments

        in_blocks(square, len(moments), block_size=256)
        in_blocks(gather, len(certainty), block_size=128)
        return cls(certainty, targets @ inputs - weights @ (inputs * other.means[:, -1:]))

    def beliefs(self, prior_means: Floats, prior_covariance: Floats) -> Beliefs:
        """Uses up `certainty`, whose memory the covariances take over."""
        precision, size = np.linalg.inv(prior_covariance), len(prior_covariance)
        pull, packed = self.pull + prior_means @ precision, precision[np.triu_indices(size)]
        means, covariances, places = np.empty_like(self.pull), self.certainty, packing(size)

        def solve(rows: slice) -> None:
            solved = solve_packed(
                (covariances[rows] + packed).T.copy(), pull[rows].T.copy(), places
            )
            covariances[rows], means[rows] = (part.T for part in solved)

        in_blocks(solve, len(means), block_size=128)
        return Beliefs(means, covariances)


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
    left = np.empty(len(ratings), dtype=np.float32)

    def subtract(rows: slice) -> None:
        user, movie = users.take(ratings.users[rows], 0), movies.take(ratings.movies[rows], 0)
        fitted = np.einsum("ij,ij->i", user[:, :-1], movie[:, :-1]) + user[:, -1] + movie[:, -1]
        left[rows] = targets[rows] - fitted

    in_blocks(subtract, len(ratings), block_size=16_384)
    return left
