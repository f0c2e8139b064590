from dataclasses import replace

import numpy as np
import pytest

import ml
from ml.algorithms.recency import recency_weights
from ml.data.matrix import RatingMatrix
from ml.data.records import Movie
from ml.data.splits import latest, places_in_time
from ml.evaluation import reporting
from ml.evaluation.breakdown import auc_interval
from ml.evaluation.classification import auc
from tests.helpers import ALIEN, MATRIX, STAR_WARS, TOY_STORY, id_of, rated


def test_held_out_ratings_have_no_bearing_on_their_own_predictions(monkeypatch):
    dataset = ml.sample_dataset(viewers=300)
    ratings = RatingMatrix.of(dataset, 3)
    held_out = latest(
        ratings, places_in_time(ratings, np.random.default_rng(0).random(len(ratings)))
    )
    rows = dataset.ratings.iloc[
        np.lexsort((dataset.ratings["movie_id"], dataset.ratings["user_id"].cat.codes))
    ]
    altered = rows.assign(
        rating=np.where(held_out, 6 - rows["rating"], rows["rating"]),
        rated_at=rows["rated_at"] + held_out * 1e6,
    )
    predictions = []
    monkeypatch.setattr(
        reporting, "curves", lambda liked, probability: predictions.append(probability) or {}
    )

    honest, flipped = ml.train(dataset), ml.train(replace(dataset, ratings=altered))

    assert flipped.report["models"]["blend"]["auc"] < 0.5 < honest.report["models"]["blend"]["auc"]
    assert np.shape(predictions) == (4, held_out.sum())
    assert np.array_equal(predictions[:2], predictions[2:])


def test_the_artifact_has_no_array_with_a_row_for_each_user(model, sample, tmp_path):
    model.save(tmp_path / "model")
    by_movie = (path for path in (tmp_path / "model").glob("*.npy") if "detail" not in path.name)
    shapes = [np.load(path).shape for path in by_movie]
    assert max(map(max, shapes)) <= 2 * len(sample.movies) + 2 < len(sample.users)


def test_a_new_movie_is_judged_by_its_genres(model):
    later = model.with_movies(
        [
            Movie(98, "Scary", 1985, ("Horror",)),
            Movie(99, "Sweet", 1985, ("Children's", "Animation")),
        ]
    )
    horror, family = (
        [id_of(model.catalogue, title) for title in titles]
        for titles in (("The Shining", "Halloween", "Scream"), ("Bambi", "Aladdin", "Frozen"))
    )
    for liked, disliked, favourite, other in [(horror, family, 98, 99), (family, horror, 99, 98)]:
        history = dict.fromkeys(liked, 5) | dict.fromkeys(disliked, 2)
        assert (
            later.predict(history, favourite).probability
            > later.predict(history, other).probability
        )


def test_expected_ratings_follow_the_viewers_own(model):
    harsh, kind = (
        model.predict(dict.fromkeys([ALIEN, STAR_WARS, TOY_STORY], stars), MATRIX).expected_rating
        for stars in (1, 5)
    )
    assert harsh + 1 < kind


def test_ratings_with_one_time_share_their_recency():
    history = rated(np.arange(4), np.ones(4), [7, 9, 7, np.nan])
    assert recency_weights(history, np.array([0.5]))[0] == pytest.approx([0.375, 1, 0.375, 0.125])
    history = rated(np.arange(3), np.ones(3), [np.nan, 9, np.nan])
    assert recency_weights(history, np.array([0.5]))[0] == pytest.approx([0.375, 1, 0.375])


def test_the_auc_interval_matches_a_bootstrap_over_users():
    rng = np.random.default_rng(0)
    users = np.arange(3000).reshape(300, 10)
    scores = rng.normal(size=(300, 1)) + rng.normal(size=(300, 10))
    liked = scores + rng.normal(0, 2, (300, 1)) > 0
    resamples = rng.integers(0, 300, (400, 300))
    aucs = [auc(liked[rows].ravel(), scores[rows].ravel()) for rows in resamples]
    interval = auc_interval(liked.ravel(), scores.ravel(), users.ravel() // 10)
    assert interval == pytest.approx(np.quantile(aucs, [0.025, 0.975]), abs=0.01)


def test_the_report_breaks_the_figures_down(model):
    blend = model.report["models"]["blend"]
    for key in ("by_history_length", "by_movie_popularity"):
        assert sum(row["ratings"] for row in blend[key]) == model.report["protocol"]["test_ratings"]
    assert max(blend["signals"], key=lambda row: row["auc_alone"])["signal"] == "taste factors"
