"""Choose the Naive Bayes settings by cross-validated AUC."""

from collections import defaultdict
from typing import Any

import numpy as np

from ml.algorithms.head import MAX_TABLE_MOVIES, Slots
from ml.algorithms.naive_bayes import FEATURES_PER_MOVIE, Counter, Settings, class_log_odds
from ml.data.matrix import RatingMatrix
from ml.evaluation.classification import auc

FOLDS = 5
ALPHAS = (1, 2, 3, 4, 5, 6)
# Scoring the classifiers of a random few movies ranks the settings at a tenth of the cost.
TARGET_MOVIES = 300
# For data so small that no fold has both a like and a dislike.
FALLBACK = Settings("thumbs", 1, True)


def cross_validate(ratings: RatingMatrix, seed: int) -> tuple[Settings, dict[str, Any]]:
    """Return the best settings and the report's grid.

    A classifier's samples are users, so users are what is dealt into folds. The counts that a
    fold is scored with are the total less the fold's own.
    """
    rng = np.random.default_rng(seed)
    slots = Slots.most_rated(ratings, MAX_TABLE_MOVIES)
    targets = rng.permutation(len(slots))[:TARGET_MOVIES]
    fold_of_user = rng.permutation(ratings.user_count) % FOLDS
    folds = [ratings[fold_of_user[ratings.users] == fold] for fold in range(FOLDS)]

    scores: dict[Settings, list[float]] = defaultdict(list)
    for encoding in FEATURES_PER_MOVIE:
        counters = [Counter(fold, slots, encoding) for fold in folds]
        counts = [counter.count(targets) for counter in counters]
        total = sum(counts[1:], start=counts[0])
        for number, (fold, counter) in enumerate(zip(folds, counters, strict=True)):
            prior = class_log_odds(
                ratings.like_counts - fold.like_counts, ratings.movie_counts - fold.movie_counts
            )[slots.movies[targets]]
            in_fold = np.flatnonzero(fold_of_user == number)
            features = counter.features[in_fold]
            stars = fold.sparse(fold.stars)[in_fold][:, slots.movies[targets]].tocoo()
            liked = stars.data > np.float32(ratings.like_above)
            training_counts = total - counts[number]
            for alpha in ALPHAS:
                log_ratios = counter.log_ratios(training_counts, targets, alpha)
                evidence = (features @ log_ratios.T)[stars.row, stars.col]
                for fit_prior in (True, False):
                    score = auc(liked, evidence + fit_prior * prior[stars.col])
                    if score is not None:
                        scores[Settings(encoding, alpha, fit_prior)].append(score)

    best = max(scores, key=lambda settings: np.mean(scores[settings]), default=FALLBACK)
    return best, {
        "model": "naive_bayes",
        "folds": FOLDS,
        "target_movies": len(targets),
        "grid": [grid_row(settings, aucs) for settings, aucs in scores.items()],
        "best": grid_row(best, scores[best]),
    }


def grid_row(settings: Settings, aucs: list[float]) -> dict[str, Any]:
    return settings._asdict() | {
        "auc_mean": float(np.mean(aucs)) if aucs else None,
        "auc_std": float(np.std(aucs)) if aucs else None,
    }
