"""Peers that rank movies. Each is fitted on likes, and then scores every movie for one user."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ml.data.matrix import RatingMatrix
from ml.evaluation.ranking import trending_scores
from ml.numerics.arrays import Floats
from ml.numerics.parallel import one_blas_thread

Scores = Callable[[int], Floats]


def most_liked(known: RatingMatrix) -> Scores:
    return lambda user: known.like_counts


def trending(known: RatingMatrix) -> Scores:
    scores = trending_scores(known, known.rated_at.max())
    return lambda user: scores


def als(known: RatingMatrix) -> Scores:
    from implicit.als import AlternatingLeastSquares

    with one_blas_thread():
        model = AlternatingLeastSquares(factors=64, regularization=30, alpha=2, random_state=0)
        model.fit(sparse.csr_matrix(known[known.liked].sparse()), show_progress=False)
    return lambda user: model.item_factors @ model.user_factors[user] + _tie_break(known)


def ease(known: RatingMatrix, penalty: float = 1500) -> Scores:
    movies = np.flatnonzero(known.like_counts)
    likes = known[known.liked].sparse()[:, movies]
    inverse = np.linalg.inv((likes.T @ likes).toarray() + penalty * np.eye(len(movies), dtype="f4"))
    weights = -inverse / inverse.diagonal()
    np.fill_diagonal(weights, 0)

    def scores(user: int) -> Floats:
        total = _tie_break(known)
        total[movies] += (likes[[user]] @ weights)[0]
        return total

    return scores


def _tie_break(known: RatingMatrix) -> Floats:
    """So that a user with no likes gets the most liked."""
    return known.like_counts * 1e-9
