"""The figures that the docs promise, on the published MovieLens editions."""

from dataclasses import replace

import numpy as np
import pytest

import ml
from tests.helpers import AMERICAN_BEAUTY


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("ml-1m", (1_000_209, 6040, 3883)),
        ("ml-100k", (100_000, 943, 1682)),
        ("ml-latest-small", (100_836, 610, 9742)),
    ],
)
def test_each_edition_is_recognised_and_read_whole(movielens, name, counts):
    dataset = ml.read_dataset(movielens / name)
    assert (dataset.name, dataset.reference) == (name, True)
    assert (len(dataset.ratings), len(dataset.users), len(dataset.movies)) == counts
    assert any("Misérables" in movie.title for movie in dataset.movies)


def site_of(movielens, users):
    dataset = ml.read_dataset(movielens / "ml-100k")
    ratings = dataset.ratings
    return replace(dataset, ratings=ratings[ratings["user_id"].astype(int).isin(users)])


@pytest.mark.parametrize(("first", "last"), [(1, 60), (301, 330), (501, 600)])
def test_a_small_site_tells_a_stranger_about_its_like_rate(movielens, first, last):
    site = site_of(movielens, range(first, last + 1))
    model, counts = ml.train(site), site.ratings["movie_id"].value_counts()
    liked = site.ratings["rating"] > 3
    # Obscure movies are liked less, so the truth is lower when every movie counts alike.
    like_rate, of_average_movie = (
        liked.mean(),
        liked.groupby(site.ratings["movie_id"]).mean().mean(),
    )
    for name in model.classifiers:
        said = [model.predict({}, movie_id, name).probability for movie_id in counts.index]
        assert of_average_movie - 0.04 < np.mean(said) < like_rate + 0.04
        assert np.average(said, weights=counts) == pytest.approx(like_rate, abs=0.04)


def test_naive_bayes_meets_its_targets(ml_1m_model):
    assert ml_1m_model.report["protocol"]["test_ratings"] == 197_656
    figures = ml_1m_model.report["models"]["naive_bayes"]
    assert figures["auc"] >= 0.785
    assert figures["calibration_error"] <= 0.035


def test_the_blend_meets_its_targets(ml_1m_model):
    figures = ml_1m_model.report["models"]["blend"]
    assert figures["auc"] >= 0.837
    assert figures["rmse"] <= 0.848
    assert figures["calibration_error"] <= 0.015


def test_the_single_movie_experiment_gives_the_textbooks_figures(ml_1m):
    report = ml.single_movie(ml_1m, AMERICAN_BEAUTY)
    textbook = report["models"]["naive_bayes"]
    assert textbook["confusion_matrix"] == {"tn": 60, "fp": 47, "fn": 148, "tp": 431}
    assert report["cross_validation"]["best"]["auc_mean"] == pytest.approx(0.658, abs=0.001)
    assert report["models"]["blend"]["auc"] >= 0.79
    assert report["models"]["blend"]["accuracy"] > report["baselines"]["always_like"]["accuracy"]


@pytest.mark.parametrize("name", ["movies.dat", "users.dat", "ratings.dat"])
def test_a_cut_off_file_of_an_edition_is_named(movielens, tmp_path, name):
    for path in (movielens / "ml-1m").glob("*.dat"):
        content = path.read_bytes()
        (tmp_path / path.name).write_bytes(content[:100_005] if path.name == name else content)
    with pytest.raises(ml.MatineeError, match=rf"{name}.*cut off"):
        ml.read_dataset(tmp_path)


def test_the_top_ten_meets_its_targets(ml_1m_model):
    ranking = ml_1m_model.report["ranking"]
    assert (
        ranking["ndcg"] >= 0.168
    )  # Of a sample of 2,000 users, so a little under the benchmark's.
    assert ranking["disliked_share"] <= 0.145
