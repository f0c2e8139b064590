"""The figures that the docs promise, on the published MovieLens editions."""

from dataclasses import replace

import numpy as np
import pytest

import ml
from tests.helpers import ALIEN, AMERICAN_BEAUTY, GODFATHER, STAR_WARS, TOY_STORY, id_of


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
    # These are of a sample of 2,000 users, so they differ a little from the benchmark's.
    assert ranking["ndcg"] >= 0.168
    assert ranking["disliked_share"] <= 0.145


def test_the_smaller_of_two_tastes_shows(ml_1m_model):
    terminators_die_hard_matrix, austen = [1240, 589, 1036, 2571], [17, 838]
    picks = ml_1m_model.recommend(dict.fromkeys(terminators_die_hard_matrix + austen, 5))
    genres = [genre for pick in picks for genre in pick.movie.genres]
    assert genres.count("Action") >= 5
    assert genres.count("Romance") >= 1


def test_three_stars_for_horror_do_not_bring_horror_that_would_be_disliked(ml_1m_model):
    shining_halloween_exorcist = dict.fromkeys([1258, 1982, 1997], 3)
    assert min(p.probability for p in ml_1m_model.recommend(shining_halloween_exorcist)) > 0.38


@pytest.mark.parametrize(
    ("name", "scale", "least"), [("ml-100k", 5, 0.31), ("movietweetings-100k", 10, 0.115)]
)
def test_the_report_beats_trending_on_what_came_next(movielens, name, scale, least):
    future = ml.train(ml.read_dataset(movielens / name, scale=scale)).report["ranking"]["future"]
    assert future["ndcg"] >= least
    assert future["beaten_by"] is None


def test_a_site_of_thirty_users_that_borrows(movielens, ml_1m):
    everyone = ml.read_dataset(movielens / "ml-100k")
    first = everyone.ratings.sort_values("rated_at").groupby("user_id").head(20)
    later, is_own = everyone.ratings.drop(first.index), first["user_id"].astype(int) <= 30
    model = ml.train(replace(everyone, ratings=first[is_own]), borrow=ml_1m)
    test = later[later["user_id"].astype(int) > 600]
    answers = model.predict_pairs(test, first)
    assert ml.evaluate(replace(everyone, ratings=test), answers["probability"])["auc"] >= 0.75
    assert model.report["borrowed"]["linked_movies"] > 1500


def test_picks_on_ml_1m_follow_each_taste_and_name_their_cause(ml_1m_model):
    def picks(*titles):
        history = {id_of(ml_1m_model.catalogue, title): 5 for title in titles}
        return ml_1m_model.recommend(history, explain=True)

    mixed = picks(
        "Sound of Music, The", "My Fair Lady", "Singin' in the Rain", "Terminator, The", "Predator"
    )
    for genre in ("Musical", "Action"):
        assert sum(genre in pick.movie.genres for pick in mixed) >= 2

    history = {STAR_WARS: 5, GODFATHER: 4, TOY_STORY: 5, ALIEN: 4, AMERICAN_BEAUTY: 2}
    listed = ml_1m_model.recommend(history, limit=20, explain=True)
    (sequel,) = (pick for pick in listed if pick.movie.title.startswith("Godfather: Part II,"))
    assert sequel.picked_because.movie.movie_id == GODFATHER
