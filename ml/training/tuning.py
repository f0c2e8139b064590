"""Choose the Naive Bayes settings by cross-validated AUC."""

from collections import defaultdict
from typing import Any

import numpy as np

from ml.algorithms.head import MAX_HEAD_MOVIES, HeadIndex
from ml.algorithms.naive_bayes import (
    FEATURES_PER_MOVIE,
    Settings,
    class_log_odds,
    feature_counts,
    feature_matrix,
    log_ratios,
)
from ml.classifier_names import NAIVE_BAYES
from ml.data.matrix import RatingMatrix
from ml.evaluation.classification import auc
from ml.numerics.linear_algebra import product

FOLDS = 5
ALPHAS = (1, 2, 3, 4, 5, 6)
# Scoring the classifiers of a random few movies ranks the settings at a tenth of the cost.
TARGET_MOVIES = 300


def cross_validate(ratings: RatingMatrix, seed: int) -> tuple[Settings, dict[str, Any]]:
    """Return the best settings and the report's grid.

    A classifier's samples are users, so users are what is dealt into folds. The counts that a
    fold is scored with are the total less the fold's own.
    """
    rng = np.random.default_rng(seed)
    head = HeadIndex.most_rated(ratings.movie_counts, MAX_HEAD_MOVIES)
    targets = rng.permutation(len(head))[:TARGET_MOVIES]
    fold_of_user = rng.permutation(ratings.user_count) % FOLDS

    scores: dict[Settings, list[float]] = defaultdict(list)
    for encoding in FEATURES_PER_MOVIE:
        total = feature_counts(ratings, head, encoding, targets)
        for number in range(FOLDS):
            fold = ratings[fold_of_user[ratings.users] == number]
            prior = class_log_odds(
                ratings.like_counts - fold.like_counts, ratings.movie_counts - fold.movie_counts
            )[head.movies[targets]]
            in_fold = np.flatnonzero(fold_of_user == number)
            features = feature_matrix(fold, head, encoding)[in_fold]
            stars = fold.sparse(fold.stars)[in_fold][:, head.movies[targets]].tocoo()
            liked = stars.data > np.float32(ratings.like_above)
            training_counts = total - feature_counts(fold, head, encoding, targets)
            for alpha in ALPHAS:
                ratios = log_ratios(training_counts, targets, Settings(encoding, alpha))
                evidence = product(features, ratios.T)[stars.row, stars.col]
                for fit_prior in (True, False):
                    score = auc(liked, evidence + fit_prior * prior[stars.col])
                    if score is not None:
                        scores[Settings(encoding, alpha, fit_prior)].append(score)

    # In the smallest data, no fold has both a like and a dislike.
    best = max(scores, key=lambda settings: np.mean(scores[settings]), default=Settings())
    return best, {
        "model": NAIVE_BAYES,
        "folds": FOLDS,
        "target_movies": len(targets),
        "grid": [grid_row(settings, aucs) for settings, aucs in scores.items()],
        "best": grid_row(best, scores[best]),
    }


def grid_row(settings: Settings, aucs: list[float]) -> dict[str, Any]:
    return {
        "encoding": settings.encoding,
        "alpha": settings.alpha,
        "fit_prior": settings.fit_prior,
        "auc_mean": float(np.mean(aucs)) if aucs else None,
        "auc_std": float(np.std(aucs)) if aucs else None,
    }
