"""The sweeps that fit the factors. Users' beliefs stay in their partition, and are never kept."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ml.algorithms.base import TrainingData
from ml.algorithms.factorization.embedding import principal_axes
from ml.algorithms.factorization.settings import Settings, targets
from ml.algorithms.factorization.variational import Beliefs, Evidence, Prior, Solved, residuals
from ml.data.matrix import RatingMatrix
from ml.data.partitions import Partitioned
from ml.numerics.arrays import Floats, Mask
from ml.numerics.linear_algebra import product
from ml.numerics.parallel import one_blas_thread


class Posterior(NamedTuple):
    """Where a sweep ends, and where a fit on more ratings can start."""

    movies: Beliefs
    precision: Floats  # Of a rating's noise, by movie: some films divide people.
    movie_prior: tuple[Floats, Floats] | None  # Means and covariance. None to fit it to `movies`.
    # A user's prior mean is A @ implicit_factors + (log length, 1) @ length_lines.
    implicit_factors: Floats
    length_lines: Floats
    user_prior_covariance: Floats


class Learned(NamedTuple):
    posterior: Posterior
    user_spread: Floats  # The mean square of each of the users' factors.
    solved: Partitioned[Solved]


@dataclass(frozen=True, eq=False)
class _Users:
    """One partition, laid out for the sweeps."""

    ratings: RatingMatrix
    targets: sparse.csr_array
    targets_by_movie: sparse.csr_array
    implicit: sparse.csr_array  # A: who rated what, over the root of each user's count.
    lengths: Floats  # (log length, 1), and zeros for a user with no ratings.

    def gram(self, basis: Floats) -> Floats:
        features = np.hstack([product(self.implicit, basis), self.lengths])
        return features.T @ features

    def beliefs(self, posterior: Posterior) -> Beliefs:
        weighted = _weighted(self.targets, posterior.precision[self.targets.indices])
        means = product(self.implicit, posterior.implicit_factors)
        means += self.lengths @ posterior.length_lines
        evidence = Evidence.of(*weighted, posterior.movies)
        return evidence.beliefs(means, posterior.user_prior_covariance)

    def statistics(self, own: Beliefs) -> tuple[Evidence, Floats, Floats, Floats]:
        """The movies' evidence at precision 1, and then the sums behind the users' prior."""
        by_movie = self.targets_by_movie
        evidence = Evidence.of(*_weighted(by_movie, np.ones_like(by_movie.data)), own)
        second_moment = own.second_moment(self.ratings.user_counts > 0)
        return evidence, self.implicit.T @ own.means, self.lengths.T @ own.means, second_moment

    def solved(self, own: Beliefs, movies: Floats) -> Solved:
        return Solved(self.ratings, residuals(self.ratings, self.targets.data, own.means, movies))

    def noise(self, own: Beliefs, movies: Floats, prior: Prior) -> tuple[Floats, float]:
        """Each movie's squared errors, and the users' freedom that made them smaller."""
        squares = self.solved(own, movies).residuals ** 2
        freedom = own.freedom(prior.covariance)[self.ratings.user_counts > 0]
        return np.bincount(self.ratings.movies, squares, len(movies)), freedom.sum()


@one_blas_thread()
def learn(
    data: TrainingData,
    settings: Settings,
    lines: Floats,
    learned: Mask,
    content: Floats,
    start: Posterior | None,
) -> Learned:
    counts, seen = data.counts.ratings, data.counts.ratings > 0
    users = data.partitions.map(_lay_out, settings, lines, learned, data.counts.shortest_history)
    basis, embedding = _embeddings(data, users, settings)
    basis[~learned] = 0
    features = np.hstack([embedding, content])
    user_gram, movie_gram = users.sum(_Users.gram, basis), features[seen].T @ features[seen]

    variance = users.sum(lambda part: np.square(part.targets.data).sum(dtype=float)) / counts.sum()
    posterior = start or _first_guess(data, settings, embedding, variance)

    def prior_of(movies: Beliefs) -> tuple[Floats, Floats]:
        cross = features[seen].T @ movies.means[seen]
        prior = Prior.fit(movie_gram, cross, movies.second_moment(seen), settings.prior_penalty)
        return features @ prior.weights, prior.covariance

    for _ in range(settings.warm_sweeps if start else settings.sweeps):
        placed = users.map(_Users.beliefs, posterior)
        evidence, by_movie, by_length, second_moment = users.sum(_Users.statistics, placed)
        cross = np.vstack([basis.T @ by_movie.astype(float), by_length])
        user_prior = Prior.fit(user_gram, cross, second_moment, settings.prior_penalty)

        for sums in evidence:
            sums *= posterior.precision[:, None]
        movies = evidence.beliefs(*posterior.movie_prior or prior_of(posterior.movies))
        _, covariance = movie_prior = prior_of(movies)

        # Fitted parameters shrink the residuals, so they are taken off the count of ratings.
        errors, freedom = users.sum(_Users.noise, placed, movies.means, user_prior)
        free = (counts * (1 - freedom / counts.sum()) - movies.freedom(covariance)).clip(0)
        typical, weight = (errors.sum() + 1) / (free.sum() + 1), settings.noise_prior_ratings
        posterior = Posterior(
            movies,
            ((free + weight) / (errors + weight * typical)).astype(np.float32),
            movie_prior,
            (basis @ user_prior.weights[:-2]).astype(np.float32),
            user_prior.weights[-2:],
            user_prior.covariance,
        )
    spread = second_moment.diagonal()[:-1] / user_gram[-1, -1]
    return Learned(posterior, spread, users.map(_Users.solved, placed, posterior.movies.means))


def _lay_out(
    ratings: RatingMatrix, settings: Settings, lines: Floats, learned: Mask, shortest: int
) -> _Users:
    counts, no_levels = ratings.user_counts, np.empty(0, dtype=np.intp)
    scores = targets(ratings.stars, ratings.like_above, settings.like_bonus, no_levels, lines)
    by_user = ratings.sparse(scores[:, 0])
    implicit = ratings.sparse(learned[ratings.movies] / np.sqrt(counts[ratings.users]))
    lengths = np.column_stack([np.log(np.maximum(counts, shortest)), np.ones(len(counts))])
    return _Users(ratings, by_user, by_user.T.tocsr(), implicit, lengths * (counts > 0)[:, None])


def _embeddings(
    data: TrainingData, users: Partitioned[_Users], settings: Settings
) -> tuple[Floats, Floats]:
    """The basis that embeds users, and the movies' embedding. Both have a mean square of 1."""
    movie_count, scale = len(data.catalogue), np.maximum(data.counts.ratings, 1) ** -0.5
    size = int(np.clip(min(data.counts.users, movie_count) // 20, 1, settings.max_embedding_size))

    def axes(rows: Partitioned[sparse.csr_array], count: int) -> tuple[Floats, Floats]:
        vectors, values = principal_axes(rows, movie_count, size, data.seed)
        return vectors / (np.linalg.norm(values) / (count * size) ** 0.5 + 1e-6), values

    basis, _ = axes(users.map(lambda part: part.implicit), data.counts.users)
    by_movie = data.partitions.map(lambda ratings: ratings.sparse(scale[ratings.movies]))
    return basis, np.multiply(*axes(by_movie, movie_count))


def _first_guess(
    data: TrainingData, settings: Settings, embedding: Floats, variance: float
) -> Posterior:
    count = [count for least, count in settings.sizes if data.counts.ratings.sum() >= least][-1]
    means = np.random.default_rng(data.seed).normal(0, 0.05, (len(embedding), count + 1))
    leading = embedding[:, :count]
    means[:, : leading.shape[1]] += 0.15 * leading
    covariances = np.zeros((len(means), (count + 1) * (count + 2) // 2), dtype=np.float32)
    precision = np.full(len(means), 1.5 / max(variance, 0.1), dtype=np.float32)
    zeros, covariance = np.zeros_like(means), 0.2 * np.eye(count + 1)
    movies = Beliefs(means.astype(np.float32), covariances)
    return Posterior(movies, precision, (zeros, covariance), zeros, zeros[:2], covariance)


def _weighted(
    values: sparse.csr_array, weights: Floats
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the weights, and the values times them, both laid out as `values` is."""
    layout = values.indices, values.indptr
    return (
        sparse.csr_array((weights, *layout), values.shape),
        sparse.csr_array((values.data * weights, *layout), values.shape),
    )
