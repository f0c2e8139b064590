import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import ml
from ml.data.matrix import RatingMatrix
from ml.data.splits import latest, places_in_time
from ml.errors import TooFewRatingsError
from ml.evaluation.classification import figures
from tests.helpers import dataset_of


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 19))))
def test_figures_equal_scikit_learns(rows):
    liked, twentieths = map(np.array, zip((True, 15), (False, 5), *rows, strict=True))
    probability = twentieths / 20
    expected = {
        "accuracy": metrics.accuracy_score(liked, probability >= 0.5),
        "precision": metrics.precision_score(liked, probability >= 0.5),
        "recall": metrics.recall_score(liked, probability >= 0.5),
        "f1": metrics.f1_score(liked, probability >= 0.5),
        "auc": metrics.roc_auc_score(liked, probability),
        "log_loss": metrics.log_loss(liked, probability),
        "brier": metrics.brier_score_loss(liked, probability),
    }
    ours = figures(liked, probability)
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


def test_calibration_error_weighs_bins_by_their_counts():
    ours = figures(np.array([True, True, True, False]), np.array([0.9, 0.9, 0.9, 0.3]))
    assert ours["calibration_error"] == pytest.approx((3 * 0.1 + 0.3) / 4)


def test_undefined_figures_are_none():
    ours = figures(np.array([False, False]), np.array([0.1, 0.2]))
    assert (ours["auc"], ours["precision"], ours["recall"]) == (None, None, None)


def test_the_held_out_ratings_are_each_users_latest_fifth(sample):
    ratings = RatingMatrix.of(sample, 3)
    held_out = latest(ratings, places_in_time(ratings, np.zeros(len(ratings))))
    training, test = ratings[~held_out], ratings[held_out]
    assert (test.user_counts == ratings.user_counts // 5).all()
    for user in range(50):
        assert training.history(user).rated_at.max() <= test.history(user).rated_at.min()


def test_the_order_of_rows_has_no_bearing_on_the_report():
    dataset = ml.sample_dataset(viewers=80)
    shuffled = replace(dataset, ratings=dataset.ratings.sample(frac=1, random_state=0))
    assert ml.train(shuffled).report["models"] == ml.train(dataset).report["models"]


@pytest.mark.parametrize("movies", [6, 10, 300])
def test_the_smallest_data_trains_with_no_nan_and_says_that_it_had_no_times(movies):
    rng = np.random.default_rng(0)
    rows = [(u, m, rng.integers(1, 6)) for u in range(10) for m in rng.permutation(movies)[:6]]
    model = ml.train(dataset_of(rows))
    json.dumps(model.report, allow_nan=False)
    assert model.report["protocol"]["split"] == "random"
    for name in model.classifiers:
        for history in ({}, {rows[0][1]: 5}):  # The ratings are noise, so nothing can be sure.
            prediction = model.predict(history, rows[1][1], name)
            assert 0.1 < prediction.probability < 0.9
            assert 1.5 < prediction.expected_rating < 4.5


@pytest.mark.parametrize(("users", "stars"), [(3, [1, 5]), (30, [5, 4])])
def test_too_few_ratings_or_one_class_says_how_much_is_needed(users, stars):
    rows = [(user, movie, stars[movie % 2]) for user in range(users) for movie in range(10)]
    with pytest.raises(TooFewRatingsError, match="needs 10 users with 6 or more ratings"):
        ml.train(dataset_of(rows))
