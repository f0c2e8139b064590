"""Which of two models answers after a training."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import ml
from app.access import api_key
from app.main import create_app
from app.settings import Settings
from ml.training import rehearsal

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
    for last in (15, 40, 45, 150):
        assert "is active" in train_on(of_users(sample.ratings, 1, last))


def test_a_model_that_learned_noise_is_held_back_and_a_script_can_tell(
    matinee, train_on, sample, tmp_path
):
    ratings = of_users(sample.ratings, 1, 200)
    train_on(ratings)
    good = active_report(matinee, tmp_path)["model_version"]
    shuffled = ratings.assign(rating=np.random.default_rng(0).permutation(ratings["rating"]))
    advice = train_on(shuffled, status=HELD_BACK)
    assert "kept but not activated" in advice
    assert active_report(matinee, tmp_path)["model_version"] == good

    matinee(*shlex.split(advice.splitlines()[-1])[1:4], home=tmp_path)
    assert active_report(matinee, tmp_path)["model_version"] != good


def test_a_flood_of_noise_that_harms_the_old_users_is_held_back(train_on, sample):
    train_on(sample.ratings)
    stars = np.random.default_rng(0).integers(1, 6, 50_000)
    noise = [(f"bot-{n // 50}", 10_001 + n % 211, one, 2e9) for n, one in enumerate(stars)]
    assert "its AUC" in train_on(pd.DataFrame(noise, columns=sample.ratings.columns), HELD_BACK)


def test_a_model_that_only_ranks_worse_is_held_back(train_on, sample, monkeypatch):
    train_on(of_users(sample.ratings, 1, 150))
    monkeypatch.setattr(
        rehearsal, "fit_ranker", lambda prior, *_: replace(prior, weights=-prior.weights)
    )
    assert "its NDCG" in train_on(of_users(sample.ratings, 151, 400), status=HELD_BACK)


def test_ratings_that_are_sent_again_are_not_taken_for_new(matinee, train_on, sample, tmp_path):
    ratings = of_users(sample.ratings, 1, 150)
    train_on(ratings)
    settings = Settings(home=tmp_path)
    with TestClient(
        create_app(settings), headers={"Authorization": f"Bearer {api_key(settings)}"}
    ) as owner:
        owner.post("/ratings", json={"ratings": ratings.to_dict("records")}).raise_for_status()
    assert "is active" in matinee("train", home=tmp_path).err
