"""scikit-learn's MultinomialNB, fitted for one movie at a time, is the oracle."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import MultinomialNB

from ml.algorithms.base import TrainingData
from ml.algorithms.head import MIN_RATERS, HeadIndex
from ml.algorithms.naive_bayes import NaiveBayes, Settings
from ml.algorithms.pairs import Pairs
from ml.algorithms.stacking import sigmoid
from ml.algorithms.viewer import Viewer
from ml.data.matrix import RatingMatrix
from ml.training.tuning import FOLDS, cross_validate
from tests.helpers import dataset_of


def matrix_of(stars):
    rows = [(user, movie, stars[user, movie]) for user, movie in np.argwhere(stars)]
    return RatingMatrix.of(dataset_of(rows), like_above=3)


def features_of(stars, target, encoding):
    others = (stars > 0).sum(axis=0) >= MIN_RATERS
    others[target] = False
    stars = stars[:, others].astype(float)
    return stars if encoding == "stars" else np.hstack([stars > 3, (stars > 0) & (stars <= 3)])


def oracle_log_odds(stars, target, settings, trained_on=True):
    features = features_of(stars, target, settings.encoding)
    raters = (stars[:, target] > 0) & trained_on
    estimator = MultinomialNB(alpha=settings.alpha, fit_prior=settings.fit_prior)
    estimator.fit(features[raters], stars[raters, target] > 3)
    return np.diff(estimator.predict_joint_log_proba(features))[:, 0]


def fit(ratings, settings):
    return NaiveBayes.fit(TrainingData.of(ratings), settings)


def log_odds(model, ratings, target, users):
    viewers = (Viewer(ratings.history(user).without(target), None, {}) for user in users)
    states = map(model.fold_in, viewers)
    return np.concatenate(
        [model.raw_log_odds([one], Pairs.of_one(len(one), np.array([target]))) for one in states]
    )


@given(
    stars=arrays(
        float, (14, 6), elements=st.sampled_from([0, 1, 2.5, 3, 3.5, 5]), fill=st.nothing()
    ),
    settings=st.builds(
        Settings, st.sampled_from(["stars", "thumbs"]), st.floats(0.1, 6), st.booleans()
    ),
)
def test_posteriors_equal_scikit_learns(stars, settings):
    ratings = matrix_of(stars) if stars.any() else assume(False)
    stars = ratings.sparse(ratings.stars).toarray()
    enough = np.flatnonzero(ratings.movie_counts >= MIN_RATERS)
    targets = [t for t in enough if 0 < ratings.like_counts[t] < ratings.movie_counts[t]]
    assume(len(targets) > 1)
    model = fit(ratings, settings)
    for target in targets:
        ours = log_odds(model, ratings, target, range(ratings.user_count))
        assert ours == pytest.approx(oracle_log_odds(stars, target, settings), abs=1e-5)


@pytest.mark.parametrize("settings", [Settings("stars", 1, True), Settings("thumbs", 4, False)])
def test_posteriors_equal_scikit_learns_on_real_movies(ml_1m, settings):
    ratings = RatingMatrix.of(ml_1m, like_above=3)
    stars, model = ratings.sparse(ratings.stars).toarray(), fit(ratings, settings)
    users = np.arange(0, 6040, 40)
    for target in ratings.catalogue.indices([1, 73, 1721, 2858]):
        ours = sigmoid(log_odds(model, ratings, target, users))
        theirs = sigmoid(oracle_log_odds(stars, target, settings)[users])
        assert ours == pytest.approx(theirs, abs=1e-4)


def test_the_textbooks_hand_example(monkeypatch):
    likes = np.array([[0, 1, 1, 1], [0, 0, 1, 0], [0, 0, 0, 1], [1, 1, 0, 1], [1, 1, 0, 0]])
    stars = np.where(likes, 5.0, 1.0)
    stars[4, 3] = 0  # The fifth viewer has not seen the target.
    ratings = matrix_of(stars)
    monkeypatch.setattr(
        HeadIndex.most_rated.__func__, "__defaults__", (None, 1)
    )  # 1 rater will do.
    model = fit(ratings, Settings("thumbs", 1, True))
    assert sigmoid(log_odds(model, ratings, 3, [4])) == pytest.approx(1458 / 1583)


def test_cross_validation_equals_refitting_scikit_learn_for_each_fold():
    stars = np.random.default_rng(1).integers(0, 6, (80, 7)).astype(float)
    best, report = cross_validate(matrix_of(stars), seed=3)

    rng = np.random.default_rng(3)
    rng.permutation(7)  # The target movies are drawn first.
    fold_of_user = rng.permutation(80) % FOLDS
    aucs = []
    for fold in range(FOLDS):
        scores = [oracle_log_odds(stars, t, best, fold_of_user != fold) for t in range(7)]
        held_out = (stars > 0) & (fold_of_user == fold)[:, None]
        aucs.append(roc_auc_score(stars[held_out] > 3, np.transpose(scores)[held_out]))
    assert report["best"]["auc_mean"] == pytest.approx(np.mean(aucs), abs=1e-3)
    assert report["best"]["auc_mean"] == max(row["auc_mean"] for row in report["grid"])
    assert len(report["grid"]) == 2 * 6 * 2
