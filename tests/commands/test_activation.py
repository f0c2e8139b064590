"""Which of two models answers after a training."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import ml

HELD_BACK = 3


@pytest.fixture
def train_on(matinee, tmp_path):
    def train_on(ratings, status=0):
        ratings.to_csv(tmp_path / "more.csv", index=False)
        matinee("import", tmp_path / "more.csv", "--merge", home=tmp_path)
        return matinee("train", home=tmp_path, status=status).err

    return train_on


def active_report(matinee, home):
    return json.loads(matinee("evaluate", "--json", home=home).out)


def of_users(ratings, first, last):
    return ratings[ratings["user_id"].astype(int).between(first, last)]


def test_a_lucky_tiny_model_gives_way_to_a_good_one(matinee, train_on, movielens, tmp_path):
    ratings = ml.read_dataset(movielens / "ml-100k").ratings
    train_on(of_users(ratings, 211, 220).groupby("user_id").head(6))
    assert "is active" in train_on(of_users(ratings, 1, 200))
    assert active_report(matinee, tmp_path)["dataset"]["ratings"] > 19_000


def test_a_site_that_grows_gets_each_new_model(train_on, sample):
    for last in (15, 40, 150, 160, 160, 400):
        assert "is active" in train_on(of_users(sample.ratings, 1, last))


def test_a_model_that_learned_noise_is_held_back_and_a_script_can_tell(
    matinee, train_on, sample, tmp_path
):
    ratings = of_users(sample.ratings, 1, 200)
    train_on(ratings)
    good = active_report(matinee, tmp_path)["model_version"]
    shuffled = ratings.assign(rating=np.random.default_rng(0).permutation(ratings["rating"]))
    advice = train_on(shuffled, status=HELD_BACK)
    assert "kept but not activated: its AUC" in advice
    assert active_report(matinee, tmp_path)["model_version"] == good

    matinee(*shlex.split(advice.splitlines()[-1])[1:4], home=tmp_path)
    assert active_report(matinee, tmp_path)["model_version"] != good


def test_a_model_that_only_ranks_worse_is_held_back(train_on, sample):
    """Accounts that all rate one run of obscure films, as the others would, hijack the lists."""
    ratings = of_users(sample.ratings, 1, 300)
    train_on(ratings)
    means = ratings.groupby("movie_id")["rating"].mean().round()
    obscure = ratings["movie_id"].value_counts().index[-60:]
    pushed = means[obscure].nlargest(10).index
    bots = of_users(sample.ratings, 301, 1500).groupby("user_id").head(3)
    extra = bots[["user_id"]].drop_duplicates().merge(pushed.to_frame(index=False), how="cross")
    assert "its NDCG" in train_on(pd.concat([bots, extra.assign(rating=5)]), status=HELD_BACK)
