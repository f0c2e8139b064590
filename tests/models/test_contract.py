"""What every classifier must do, on the sample, whose tastes are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ml
from ml.data.records import Movie
from ml.errors import DataError, NotFoundError
from tests.helpers import ALIEN, MATRIX, STAR_WARS, TOY_STORY, id_of

pytestmark = pytest.mark.parametrize("name", ["blend", "naive_bayes"])


def history_of(dataset, user_id):
    rows = dataset.ratings[dataset.ratings["user_id"] == user_id]
    return list(rows[["movie_id", "rating", "rated_at"]].itertuples(index=False, name=None))


def test_it_beats_the_movies_like_rate_and_is_calibrated(model, name):
    figures = model.report["models"][name]
    assert figures["auc"] > model.report["baselines"]["movie_like_rate"]["auc"] + 0.03
    assert figures["calibration_error"] < 0.05


def test_taste_carries_over_to_like_films(model, name):
    horror = [id_of(model.catalogue, title) for title in ("The Shining", "Halloween", "Scream")]
    exorcist = id_of(model.catalogue, "The Exorcist")
    fan, stranger, hater = (
        model.predict(history, exorcist, name).probability
        for history in (dict.fromkeys(horror, 5), {}, dict.fromkeys(horror, 1))
    )
    assert fan > stranger > hater


def test_the_viewers_own_rating_is_reported_and_not_used(model, name):
    without = model.predict({STAR_WARS: 5}, MATRIX, name)
    assert model.predict({STAR_WARS: 5, MATRIX: 1}, MATRIX, name) == without._replace(rated=1)


def test_basis_says_what_the_answer_rests_on(model, name):
    assert model.predict({STAR_WARS: 5}, MATRIX, name).basis == "history"
    assert model.predict({MATRIX: 5}, MATRIX, name).basis == "population"
    later = model.with_movies([Movie(99, "New (2030)", 2030, ("Horror", "Unheard-of"))])
    prediction = later.predict({STAR_WARS: 5}, 99, name)
    assert prediction.basis == "new_movie"
    assert 0.1 < prediction.probability < 0.9
    assert 0 < later.predict({99: 5}, MATRIX, name).probability < 1


def test_the_order_of_listing_never_matters(model, sample, name):
    history = [(movie, stars, time // 5e6) for movie, stars, time in history_of(sample, "7")]
    assert model.predict(history, ALIEN, name) == model.predict(history[::-1], ALIEN, name)


def test_single_and_batch_scoring_agree(model, sample, name):
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame(
        {"user_id": rng.integers(1, 9, 80), "movie_id": rng.choice(model.catalogue.ids, 80)}
    )
    scored = model.predict_pairs(pairs, sample.ratings, name)
    singly = [
        model.predict(history_of(sample, str(user)), movie, name).probability
        for user, movie in pairs.to_numpy()
    ]
    assert scored["rated"].notna().any()
    assert scored["probability"].tolist() == pytest.approx(singly, abs=1e-5)


def test_each_reasons_effect_is_what_removing_that_rating_does(model, sample, name):
    history = history_of(sample, "3")
    reasons = model.explain(history, TOY_STORY, name)
    assert len(reasons) == 5
    assert reasons == sorted(reasons, key=lambda reason: -abs(reason.effect))
    full = model.predict(history, TOY_STORY, name).probability
    for reason in reasons:
        rest = [row for row in history if row[0] != reason.movie_id]
        without = model.predict(rest, TOY_STORY, name).probability
        assert full - without == pytest.approx(reason.effect, abs=1e-5)


def test_extreme_histories_give_probabilities_strictly_inside_0_and_1(model, name):
    for stars in (0.5, 5):
        prediction = model.predict(dict.fromkeys(model.catalogue.index_of, stars), MATRIX, name)
        assert 0 < prediction.probability < 1
        assert 0.5 <= prediction.expected_rating <= 5


def test_bad_histories_are_refused(model, name):
    with pytest.raises(NotFoundError, match="424242"):
        model.predict({424242: 5}, MATRIX, name)
    with pytest.raises(DataError, match=r"0\.5 to 5"):
        model.predict({ALIEN: float("nan")}, MATRIX, name)
    with pytest.raises(DataError, match="twice"):
        model.predict([(ALIEN, 5), (ALIEN, 1)], MATRIX, name)


def test_a_movie_with_few_raters_reveals_nothing_of_them(name):
    """Two films of one genre and year, rated by three fans and by three haters, look the same."""
    dataset = ml.sample_dataset(viewers=150)
    secrets = pd.DataFrame(
        {"user_id": list("123456"), "movie_id": [7, 7, 7, 8, 8, 8], "rating": [5, 5, 5, 1, 1, 1]}
    )
    model = ml.train(
        replace(
            dataset,
            ratings=pd.concat([dataset.ratings, secrets]),
            movies=[*dataset.movies, *(Movie(id_, "Rare", 2000, ("Drama",)) for id_ in (7, 8))],
        )
    )
    history = history_of(dataset, "1")
    assert model.predict(history, 7, name)[1:] == model.predict(history, 8, name)[1:]
    assert model.predict({7: 5}, ALIEN, name) == model.predict({8: 5}, ALIEN, name)
