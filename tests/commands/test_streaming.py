"""Training on more than is held in memory, and training again from the active model."""

import json

import numpy as np
import pandas as pd
import pytest

import ml
from app.service.service import Service
from app.settings import Settings
from app.store import corpus, users
from ml.data import matrix
from ml.data.matrix import Counts, RatingMatrix
from ml.training import refit
from tests.helpers import as_events


def report_of(matinee, home):
    return json.loads(matinee("evaluate", "--json", home=home).out)


def active_model(home):
    return ml.load_model(home / "models" / (home / "models" / "ACTIVE").read_text().strip())


def auc_of(model, training, test):
    predicted = model.predict_pairs(test[["user_id", "movie_id"]], training)
    return ml.evaluate(ml.Dataset("test", test, [], []), predicted["probability"])["auc"]


@pytest.fixture
def small_memory(monkeypatch, sample):
    monkeypatch.setattr(corpus, "SAMPLE_ENTRIES", len(sample.ratings) // 2)
    monkeypatch.setattr(matrix, "MAX_PARTITION_RATINGS", len(sample.ratings) // 5)


@pytest.fixture
def add(matinee, tmp_path):
    def add(rows):
        rows.to_csv(tmp_path / "more.csv", index=False)
        matinee("import", tmp_path / "more.csv", "--merge", home=tmp_path)

    return add


def test_streamed_users_and_the_sample_are_all_that_is_stored(
    use_database, add, tmp_path, sample, request
):
    use_database()
    add(sample.ratings[::2])
    add(as_events(sample.ratings[::3], "watch"))
    service = Service(Settings(home=tmp_path))
    whole = RatingMatrix.of(stored := service.dataset(), 3)

    def read():
        with service.database.snapshot() as connection:
            return corpus.read(connection, 3, tmp_path, arrived_after=0)

    for column in ("users", "movies", "stars", "rated_at", "kinds"):
        assert np.array_equal(getattr(read().sample, column), getattr(whole, column))
    request.getfixturevalue("small_memory")
    streamed = read()
    service.database.close()
    assert len(streamed.sample) < 0.8 * len(whole)
    assert len(streamed.others) > 1
    summed = streamed.sample.partitioned(streamed.others).sum(Counts.of)
    assert all(map(np.array_equal, summed, Counts.of(whole)))
    assert (streamed.facts["ratings"], streamed.facts["events"]) == (
        len(stored.ratings),
        len(stored.events),
    )
    assert (streamed.stored_at[streamed.sample.kinds > 0] > 0).all()
    assert not streamed.stored_at.all()


def test_a_streamed_training_learns_from_everyone(matinee, add, tmp_path, sample, small_memory):
    training, test = (part.ratings for part in ml.split(sample))
    add(training)
    matinee("train", home=tmp_path)
    streamed = active_model(tmp_path)
    protocol = streamed.report["protocol"]
    assert "sampled" in protocol["description"]
    assert protocol["training_ratings"] + protocol["test_ratings"] == len(training)
    assert streamed.rating_counts.sum() == len(training)
    test = test[test["movie_id"].isin(training["movie_id"])]
    assert auc_of(streamed, training, test) > auc_of(ml.train(training), training, test) - 0.01


@pytest.fixture
def trained_once(matinee, add, tmp_path, sample, monkeypatch):
    """Return the ratings that are yet to come."""
    monkeypatch.setattr(refit, "MIN_ENTRIES", 0)
    is_later = sample.ratings["user_id"].astype(int) % 10 == 0
    add(sample.ratings[~is_later])
    matinee("train", home=tmp_path)
    return sample.ratings[is_later]


def test_a_routine_retraining_learns_what_is_new_and_says_whose_figures_it_shows(
    matinee, add, tmp_path, sample, trained_once
):
    first = report_of(matinee, tmp_path)
    new_movie = trained_once.drop_duplicates("user_id").assign(movie_id=2)
    add(pd.concat([trained_once, new_movie]))
    assert f"those of model {first['model_version']}" in matinee("train", home=tmp_path).out
    matinee("train", home=tmp_path)
    report, model = report_of(matinee, tmp_path), active_model(tmp_path)
    assert report["refit_of"]["model_version"] == first["model_version"]
    assert report["dataset"]["ratings"] == len(sample.ratings) + len(new_movie)
    assert model.predict({260: 5}, 2).basis == "history"

    matinee("train", "--full", home=tmp_path)
    assert report_of(matinee, tmp_path)["refit_of"] is None


@pytest.mark.parametrize("change", ["a deleted user", "noise", "much", "other likes"])
def test_some_changes_need_a_full_training(matinee, add, tmp_path, sample, trained_once, change):
    if change == "a deleted user":
        service = Service(Settings(home=tmp_path))
        service.database.write(users.remove, "1")
        service.database.close()
    elif change == "noise":
        stars = np.random.default_rng(0).permutation(trained_once["rating"])
        add(trained_once.assign(rating=stars))
    elif change == "much":
        add(sample.ratings.assign(user_id="again-" + sample.ratings["user_id"].astype(str)))
    flags = ["--like-above", 4] if change == "other likes" else []
    assert "Refitting" not in matinee("train", *flags, home=tmp_path, status=(0, 3)).err
