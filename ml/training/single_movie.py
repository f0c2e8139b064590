"""The textbook's experiment: scikit-learn's own MultinomialNB, for one movie."""

import warnings
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split
from sklearn.naive_bayes import MultinomialNB

from ml.algorithms.naive_bayes import Settings
from ml.classifier_names import NAIVE_BAYES
from ml.data.matrix import RatingMatrix
from ml.data.splits import TEST_SHARE
from ml.errors import TooFewRatingsError
from ml.evaluation.classification import figures
from ml.numerics.arrays import Floats, Indices
from ml.recommender.report import Figures
from ml.training.tuning import ALPHAS, FOLDS, grid_row

RANDOM_STATE = 42
MIN_OF_EACH_CLASS = 10


class SingleMovie:
    """The movie's raters are the samples, and their stars for the other movies the features."""

    def __init__(self, ratings: RatingMatrix, movie: int) -> None:
        self.movie = ratings.catalogue.movies[movie]
        self.rows = np.flatnonzero(ratings.movies == movie)
        self.liked = ratings.liked[self.rows]
        others = np.setdiff1d(np.flatnonzero(ratings.movie_counts), [movie])
        likes, dislikes = int(self.liked.sum()), int((~self.liked).sum())
        if min(likes, dislikes) < MIN_OF_EACH_CLASS or not len(others):
            raise TooFewRatingsError(
                f"{self.movie.title} has {likes} likes and {dislikes} dislikes. The experiment "
                f"needs {MIN_OF_EACH_CLASS} of each, and ratings of other movies."
            )
        stars = ratings.sparse(ratings.stars)[ratings.users[self.rows]]
        self.features = stars[:, others].astype(float)
        self.training, self.test = train_test_split(
            np.arange(len(self.rows)), test_size=TEST_SHARE, random_state=RANDOM_STATE
        )

    def summary(self) -> dict[str, Any]:
        """The short form: alpha 1, fitted on the training users and measured on the rest."""
        return {
            "movie_id": self.movie.movie_id,
            "title": self.movie.title,
            "users": len(self.rows),
            "features": self.features.shape[1],
            "test_users": len(self.test),
            **self.measure(alpha=1, fit_prior=True),
        }

    def measure(self, alpha: float, fit_prior: bool) -> Figures:
        return figures(self.liked[self.test], self.predict(alpha, fit_prior))

    def predict(self, alpha: float, fit_prior: bool) -> Floats:
        estimator = MultinomialNB(alpha=alpha, fit_prior=fit_prior)
        estimator.fit(self.features[self.training], self.liked[self.training])
        return estimator.predict_proba(self.features[self.test])[:, -1]

    def cross_validate(self, samples: Indices) -> dict[str, Any]:
        grid = {"alpha": ALPHAS, "fit_prior": (True, False)}
        search = GridSearchCV(
            MultinomialNB(), grid, scoring="roc_auc", cv=StratifiedKFold(FOLDS), refit=False
        )
        with warnings.catch_warnings(action="ignore"):  # A fold with one class has no AUC.
            results = search.fit(self.features[samples], self.liked[samples]).cv_results_
        aucs = np.column_stack([results[f"split{fold}_test_score"] for fold in range(FOLDS)])
        rows = [
            grid_row(Settings("stars", **settings), scores[~np.isnan(scores)].tolist())
            for settings, scores in zip(results["params"], aucs, strict=True)
        ]
        best = max(rows, key=lambda row: row["auc_mean"] or 0)
        return {"model": NAIVE_BAYES, "folds": FOLDS, "grid": rows, "best": best}

    def refit(self) -> dict[str, Any]:
        """Choose the settings on the training users alone, so that the test stays a test."""
        best = self.cross_validate(self.training)["best"]
        settings = {"alpha": best["alpha"], "fit_prior": best["fit_prior"]}
        return {**settings, **self.measure(**settings)}
