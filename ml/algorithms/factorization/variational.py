"""Variational Bayesian matrix factorisation, by alternating closed-form updates.

Users and movies each have a Gaussian belief over some factors and, last, a bias. A rating is the
dot product of the factors, plus both biases, plus noise. Each side's prior is learned: its mean
by ridge regression on what the user rated or who rated the movie, and its covariance from what is
left. No penalty needs tuning, and factors that the data cannot support shrink away.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ml.data.matrix import RatingMatrix
from ml.models.batched import solve_packed
from ml.numerics.arrays import Floats, Indices
from ml.numerics.parallel import in_blocks

RIDGE_PENALTY = 100
# A movie's noise level starts as if this many ratings had shown it to be average.
NOISE_PRIOR_RATINGS = 50


@dataclass(frozen=True)
class Side:
    """The beliefs about all users, or all movies."""

    means: Floats  # (rows, size)
    covariances: Floats  # (rows, entries of an upper triangle)
    prior_means: Floats
    prior_covariance: Floats
    prior_weights: Floats | None = None  # From the side's features to `prior_means`.

    @classmethod
    def starting_at(cls, means: Floats) -> "Side":
        rows, size = means.shape
        covariances = np.zeros((rows, size * (size + 1) // 2), dtype=np.float32)
        return cls(means.astype(np.float32), covariances, np.zeros_like(means), 0.2 * np.eye(size))

    @property
    def variances(self) -> Floats:
        return self.covariances[:, np.diagonal(_packing(self.means.shape[1]))]

    @property
    def freedom(self) -> Floats:
        """How many of each row's parameters the ratings, and not the prior, have settled."""
        size = self.means.shape[1]
        precision = np.linalg.inv(self.prior_covariance)
        return size - self.covariances @ np.bincount(_packing(size).flat, precision.flat).astype(
            "f4"
        )

    def given(self, other: "Side", weights: sparse.csr_array, targets: sparse.csr_array) -> "Side":
        """Update every row with the other side held still.

        `weights` holds each rating's precision, and `targets` its value times that.
        """
        size = self.means.shape[1]
        packing, (first, second) = _packing(size), np.triu_indices(size)
        # The other side's bias is known, so it moves to the target; a 1 meets this side's bias.
        inputs = other.means.copy()
        inputs[:, -1] = 1
        moments = np.empty_like(other.covariances)

        def square(rows: slice) -> None:
            moments[rows] = inputs[rows].take(first, axis=1) * inputs[rows].take(second, axis=1)
            moments[rows] += other.covariances[rows] * (second < size - 1)

        in_blocks(square, len(moments), block_size=256)
        precision = np.linalg.inv(self.prior_covariance)
        pulls = targets @ inputs - weights @ (inputs * other.means[:, -1:])
        pulls = pulls + self.prior_means @ precision
        means, covariances = np.empty_like(self.means), np.empty_like(self.covariances)

        def solve(rows: slice) -> None:
            certainty = weights[rows] @ moments + precision[first, second]
            solved = solve_packed(certainty.T.copy(), pulls[rows].T.copy(), packing)
            covariances[rows], means[rows] = (part.T for part in solved)

        in_blocks(solve, len(means), block_size=128)
        return replace(self, means=means, covariances=covariances)

    def with_prior_from(self, features: Floats, rating_counts: Indices) -> "Side":
        rated = rating_counts > 0
        weights = ridge(features[rated], self.means[rated])
        prior_means = features @ weights
        gaps = (self.means - prior_means)[rated]
        doubt = (rated.astype(np.float32) @ self.covariances)[_packing(len(gaps.T))]
        covariance = (gaps.T @ gaps + doubt) / len(gaps)
        return replace(
            self, prior_means=prior_means, prior_covariance=covariance, prior_weights=weights
        )


@dataclass(frozen=True)
class Posterior:
    users: Side
    movies: Side
    precision: Floats  # Of a rating's noise, by movie: some films divide people.

    def residuals(self, ratings: RatingMatrix, targets: Floats) -> Floats:
        residuals = np.empty(len(ratings), dtype=np.float32)

        def subtract(rows: slice) -> None:
            user = self.users.means.take(ratings.users[rows], axis=0)
            movie = self.movies.means.take(ratings.movies[rows], axis=0)
            fitted = np.einsum("ij,ij->i", user[:, :-1], movie[:, :-1]) + user[:, -1] + movie[:, -1]
            residuals[rows] = targets[rows] - fitted

        in_blocks(subtract, len(ratings), block_size=16_384)
        return residuals

    def improved(
        self,
        ratings: RatingMatrix,
        targets: Floats,
        user_features: Floats,
        movie_features: Floats,
        sweeps: int,
    ) -> "Posterior":
        by_user = ratings.sparse(targets)
        by_movie = by_user.T.tocsr()
        posterior = self
        for _ in range(sweeps):
            precision = posterior.precision
            users = posterior.users.given(
                posterior.movies, *_weighted(by_user, precision[by_user.indices])
            ).with_prior_from(user_features, ratings.user_counts)
            movies = posterior.movies.given(
                users, *_weighted(by_movie, precision.repeat(ratings.movie_counts))
            ).with_prior_from(movie_features, ratings.movie_counts)
            posterior = Posterior(users, movies, precision)._with_noise_from(ratings, targets)
        return posterior

    def _with_noise_from(self, ratings: RatingMatrix, targets: Floats) -> "Posterior":
        # Fitted parameters shrink the residuals, so they are taken off the count of ratings.
        squares = self.residuals(ratings, targets) ** 2
        errors = np.bincount(ratings.movies, squares, len(ratings.catalogue))
        counts = ratings.movie_counts * (1 - self.users.freedom.sum() / len(ratings))
        counts = np.maximum(counts - self.movies.freedom, 0)
        variance = (errors.sum() + 1) / (counts.sum() + 1)
        precision = (counts + NOISE_PRIOR_RATINGS) / (errors + NOISE_PRIOR_RATINGS * variance)
        return replace(self, precision=precision.astype(np.float32))


def ridge(features: Floats, targets: Floats) -> Floats:
    """The last feature is a constant, which is not penalised."""
    penalty = np.diag(np.append(np.full(features.shape[1] - 1, RIDGE_PENALTY), 1e-6))
    return np.linalg.solve(features.T @ features + penalty, features.T @ targets)


def _weighted(targets: sparse.csr_array, weights: Floats) -> list[sparse.csr_array]:
    """Return the weights, and the targets times them, both laid out as `targets` is."""
    layout = targets.indices, targets.indptr
    return [
        sparse.csr_array((data, *layout), targets.shape)
        for data in (weights, targets.data * weights)
    ]


def _packing(size: int) -> Indices:
    """Where each entry of a symmetric matrix stands in its packed upper triangle."""
    places = np.zeros((size, size), dtype=np.intp)
    places[np.triu_indices(size)] = np.arange(size * (size + 1) // 2)
    return np.maximum(places, places.T)
