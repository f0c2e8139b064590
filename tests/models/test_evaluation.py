import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import ml
from ml.data.matrix import RatingMatrix
from ml.data.splits import Question, latest, places_in_time, with_a_like
from ml.errors import TooFewRatingsError
from ml.evaluation.classification import figures
from ml.evaluation.ranking import future_figures, ranking_figures
from tests.helpers import dataset_of, rated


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


def test_too_few_users_says_how_much_is_needed():
    rows = [(user, movie, 1 + movie % 5) for user in range(3) for movie in range(10)]
    with pytest.raises(TooFewRatingsError, match="needs 10 users with 6 or more ratings"):
        ml.train(dataset_of(rows))


def test_with_one_class_it_recommends_and_says_what_predicting_needs():
    model = ml.train(dataset_of([(user, movie, 5) for user in range(30) for movie in range(10)]))
    assert model.recommend({1: 5})[0].probability is None
    with pytest.raises(ml.MatineeError, match="10 likes and 10 dislikes"):
        model.predict({1: 5}, 2)


def test_ranking_figures_by_hand():
    asked = Question(0, None, rated(np.array([1, 2, 3]), [5, 4, 1]))
    assert ranking_figures([asked], [np.array([3, 4, 1])], 3, 30) == pytest.approx(
        {
            "ndcg": 0.5 / (1 + 1 / np.log2(3)),
            "recall": 0.5,
            "disliked_share": 0.5,
            "distinct_movies": 3,
            "coverage": 0.1,
        }
    )


def test_the_future_is_measured_beside_its_baselines_and_a_winner_is_named(model, sample):
    future = model.report["ranking"]["future"]
    assert future["ndcg"] > max(baseline["ndcg"] for baseline in future["baselines"].values())
    assert future["beaten_by"] is None

    ratings, cut = RatingMatrix.of(sample, 3), sample.ratings["rated_at"].quantile(0.9)
    known = ratings[ratings.rated_at < cut]
    asked = with_a_like(known, ratings[ratings.rated_at >= cut], 3000, seed=0)
    backwards = replace(model, ranker=replace(model.ranker, weights=-model.ranker.weights))
    worse = future_figures(backwards, known, asked, cut)
    assert (worse["beaten_by"], worse["baselines"]) == ("most_liked", future["baselines"])
