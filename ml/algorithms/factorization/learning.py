"""Fit taste factors, and keep what serving needs: the movies' side, and nothing of any user."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from ml.algorithms.factorization.content import Content
from ml.algorithms.factorization.factors import Factors, habits, liking
from ml.algorithms.factorization.variational import Posterior, Side, ridge
from ml.algorithms.head import MIN_RATERS
from ml.data.matrix import RatingMatrix
from ml.numerics.arrays import Floats, Indices

SWEEPS, WARM_SWEEPS = 10, 4
MAX_EMBEDDING_SIZE = 128
HABIT_PRIOR_RATINGS = 20


class FittedFactors(NamedTuple):
    factors: Factors
    residuals: Floats  # Of the liking, for each training rating.
    posterior: Posterior  # Lets a fit on more ratings start where this one ended.


def factor_count(ratings: RatingMatrix) -> int:
    return 32 if len(ratings) > 200_000 else 16 if len(ratings) > 10_000 else 4


def fit_factors(ratings: RatingMatrix, seed: int, start: Posterior | None = None) -> FittedFactors:
    learned = ratings.movie_counts >= MIN_RATERS
    targets = liking(ratings.stars, ratings.like_above).astype(np.float32)
    mean_liking = float(targets.mean(dtype=float))
    targets -= mean_liking

    audiences, user_embedding = _embed(
        ratings.sparse(learned[ratings.movies]), ratings.user_counts, seed
    )
    _, movie_embedding = _embed(ratings.sparse().T.tocsr(), ratings.movie_counts, seed)
    shortest = int(np.quantile(ratings.user_counts[ratings.user_counts > 0], 0.02))
    length = np.log(np.maximum(ratings.user_counts, shortest))
    user_features = np.column_stack([user_embedding, length, np.ones(len(length))])
    content = Content.fit(ratings)
    content_features = content.features(ratings.catalogue, ratings.movie_counts)
    movie_features = np.hstack([movie_embedding, content_features])

    posterior = (start or _first_guess(ratings, movie_embedding, targets, seed)).improved(
        ratings, targets, user_features, movie_features, WARM_SWEEPS if start else SWEEPS
    )
    users, movies = posterior.users, posterior.movies
    assert users.prior_weights is not None

    seen = ratings.movie_counts > 0
    content_weights = ridge(content_features[seen], movies.means[seen])
    content_errors = movies.means - content_features @ content_weights
    content_variances = (content_errors**2 + movies.variances)[seen].mean(axis=0)
    spread = np.append((users.means**2 + users.variances)[:, :-1].mean(axis=0), 1)
    is_factor = np.arange(len(spread)) < len(spread) - 1

    habit_lines, habit_leanings = _fit_habits(ratings, targets)

    factors = Factors(
        like_above=ratings.like_above,
        mean_liking=mean_liking,
        habit_lines=habit_lines,
        learned=learned,
        vectors=np.where(is_factor, movies.means, 1),
        leanings=np.column_stack([movies.means[:, -1], *habit_leanings]),
        variances=movies.variances * is_factor,
        precision=posterior.precision,
        audience=audiences @ users.prior_weights[:-2],
        rating_counts=ratings.movie_counts,
        prior_precision=np.linalg.inv(users.prior_covariance),
        prior_lines=users.prior_weights[-2:],
        shortest_history=shortest,
        content=content,
        content_weights=content_weights,
        content_variances=content_variances * is_factor,
        # What content cannot tell of a movie adds to the noise of its ratings.
        content_precision=float(1 / (1 / posterior.precision.mean() + content_variances @ spread)),
    ).with_catalogue(ratings.catalogue, ratings.movie_counts)
    return FittedFactors(factors, posterior.residuals(ratings, targets), posterior)


def _fit_habits(ratings: RatingMatrix, targets: Floats) -> tuple[Floats, list[Floats]]:
    """Return the lines that predict each habit from the liking, and each movie's leanings."""
    shown = habits(ratings.stars).T
    spread = np.square(targets).sum(dtype=float) + 1
    lines = np.array(
        [[targets[habit].sum(dtype=float) / spread for habit in shown], shown.mean(axis=1)]
    )
    left_over = (
        habit - targets * slope - share for habit, slope, share in zip(shown, *lines, strict=True)
    )
    counts = ratings.movie_counts + HABIT_PRIOR_RATINGS
    return lines, [np.bincount(ratings.movies, rest, len(counts)) / counts for rest in left_over]


def _embed(usable: sparse.csr_array, counts: Indices, seed: int) -> tuple[Floats, Floats]:
    """Summarise who rated what, whatever the stars: people choose films that they expect to like.

    Return the basis, and each row's sum of it divided by the root of the row's rating count.
    """
    scaled = sparse.diags_array(np.maximum(counts, 1).astype(np.float32) ** -0.5) @ usable
    size = int(np.clip(min(scaled.shape) // 20, 1, MAX_EMBEDDING_SIZE))
    basis = randomized_svd(scaled, size, n_iter=2, random_state=seed)[2].T
    basis[usable.sum(axis=0) == 0] = 0
    embedding = scaled @ basis
    scale = embedding.std() + 1e-6
    return basis / scale, embedding / scale


def _first_guess(ratings: RatingMatrix, embedding: Floats, targets: Floats, seed: int) -> Posterior:
    count = factor_count(ratings)
    means = np.random.default_rng(seed).normal(0, 0.05, (len(embedding), count + 1))
    leading = embedding[:, :count]
    means[:, : leading.shape[1]] += 0.15 * leading
    return Posterior(
        Side.starting_at(np.zeros((ratings.user_count, count + 1))),
        Side.starting_at(means),
        np.full(len(means), 1.5 / max(targets.var(), 0.1), dtype=np.float32),
    )
