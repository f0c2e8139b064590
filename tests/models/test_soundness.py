"""Input that would be read as something else, and arithmetic that fails, give no wrong answer."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import ml
from ml.errors import ArtifactError, DataError, NotFoundError
from ml.evaluation.breakdown import auc_interval
from ml.numerics.linear_algebra import ridge_inverse
from tests.helpers import ALIEN, MATRIX, STAR_WARS, TOY_STORY


def test_another_spelling_of_a_genre_changes_nothing_for_other_movies(model):
    def tagged(genre):
        first = replace(model.catalogue.movies[0], genres=(genre,))
        return model.with_movies([first, ml.Movie(99, "New", 2030, ("Horror",))])

    usual, odd = tagged("Horror"), tagged("horror")
    assert odd.predict({ALIEN: 5}, 99) == usual.predict({ALIEN: 5}, 99)
    assert list(odd.catalogue.by_genre) == list(model.catalogue.by_genre)


def test_a_model_keeps_a_genre_that_is_respelled_everywhere(model):
    movies = [*model.catalogue.movies, ml.Movie(99, "New", 2030, ("Horror",))]
    shouted = [replace(one, genres=tuple(map(str.upper, one.genres))) for one in movies]
    expected = model.with_movies(movies).predict({ALIEN: 5}, 99)
    assert model.with_movies(shouted).predict({ALIEN: 5}, 99) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"movie_id": 7}, "movie 7 by user new .* do not list"),
        ({"movie_id": 10**9}, "do not list"),
        ({"movie_id": ALIEN + 0.5}, "do not list"),
        ({"rating": np.nan}, "not from 0.5 to 5"),
        ({"rating": 10}, "not from 0.5 to 5"),
        ({"rating": "good"}, "as numbers"),
        ({"rated_at": np.inf}, "seconds since 1970"),
        ({"user_id": None}, "no user id"),
        ({"user_id": 5}, "as text"),
        ({"movie_id": MATRIX}, f"movie {MATRIX} by user new is listed twice"),
    ],
)
def test_an_unsound_rating_in_a_data_set_is_refused(sample, row, message):
    sound = {"user_id": "new", "movie_id": ALIEN, "rating": 4, "rated_at": 1e9}
    added = pd.DataFrame([sound | {"movie_id": MATRIX}, sound | row])
    with pytest.raises(DataError, match=message):
        ml.train(replace(sample, ratings=pd.concat([sample.ratings, added])))


def test_a_movie_that_a_data_set_lists_twice_is_refused(sample):
    with pytest.raises(DataError, match=f"movie {ALIEN} twice"):
        ml.train(replace(sample, movies=[*sample.movies, ml.Movie(ALIEN, "Another")]))


def test_a_viewer_from_another_model_means_the_same_films(model):
    small = ml.sample_dataset(viewers=40)
    other = ml.train(replace(small, movies=[ml.Movie(7, "Shifts the indices"), *small.movies]))
    history = {STAR_WARS: 5, ALIEN: 1, TOY_STORY: 4}
    foreign, own = other.viewer(history), model.viewer(history)
    picks = model.recommend(own)
    assert model.viewer(own) is own
    assert model.recommend(foreign) == picks
    assert model.predict(foreign, ALIEN) == model.predict(own, ALIEN)
    assert model.explain(foreign, MATRIX) == model.explain(own, MATRIX)
    assert model.explain_picks(foreign, picks) == model.explain_picks(own, picks)
    assert model.predict_many([(foreign, MATRIX)]) == [model.predict(own, MATRIX)]
    with pytest.raises(NotFoundError, match="id 7"):
        model.predict(other.viewer({7: 5}), MATRIX)


@pytest.mark.parametrize("entry", [5, np.nan])
def test_a_table_that_cannot_be_factorised_is_refused(entry):
    with pytest.raises(ArtifactError, match="positive definite"):
        ridge_inverse(np.array([[1, entry], [entry, 1]], dtype=np.float32), penalty=1)


@pytest.mark.parametrize(
    ("field", "factor"), [("prior_precision", -1), ("length_lines", np.nan), ("vectors", np.nan)]
)
def test_unsound_factors_give_no_answer(model, field, factor):
    factors = model.components["factors"]
    factors = replace(factors, **{field: getattr(factors, field) * factor})
    with pytest.raises(ArtifactError, match="Train it again"):
        replace(model, components=model.components | {"factors": factors}).predict(
            {ALIEN: 5}, MATRIX
        )


def test_a_perfect_auc_on_ten_ratings_proves_little():
    low, high = auc_interval(np.arange(10) >= 5, np.arange(10) / 10, np.arange(10))
    assert low < 0.6
    assert high == 1


@pytest.mark.parametrize(("users", "each"), [(10, 1), (10, 5), (30, 1), (30, 4), (200, 4)])
@pytest.mark.parametrize("true_auc", [0.5, 0.75, 0.9])
def test_the_auc_interval_covers_the_truth_on_small_samples(users, each, true_auc):
    rng, owners, covered = np.random.default_rng(0), np.arange(users).repeat(each), []
    for _ in range(300):
        liked = rng.random(len(owners)) < rng.beta(3, 2, users)[owners]
        noise = rng.normal(size=users)[owners] + rng.normal(size=len(owners))
        if interval := auc_interval(liked, noise + 2 * norm.ppf(true_auc) * liked, owners):
            covered.append(interval[0] <= true_auc <= interval[1])
    assert np.mean(covered) >= 0.92
