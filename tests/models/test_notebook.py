"""The names for people who compare models."""

import numpy as np
import pandas as pd
import pytest

import ml
from ml.errors import DataError
from tests.helpers import MATRIX

RATINGS = pd.DataFrame(
    {"userId": [7, 7, 8], "movieId": [1, 2, 1], "rating": [4, 3.5, 1], "timestamp": [10**9] * 3},
    index=list("abc"),
)
EXPECTED = [("7", 1, 4, 1e9), ("7", 2, 3.5, 1e9), ("8", 1, 1, 1e9)]


@pytest.mark.parametrize(
    "frame",
    [
        RATINGS,
        RATINGS.astype(str),
        RATINGS.astype(float),
        RATINGS.astype("category"),
        RATINGS.convert_dtypes(),
        RATINGS.assign(timestamp=pd.to_datetime(RATINGS["timestamp"], unit="s")),
        RATINGS.assign(timestamp=pd.Timestamp(10**9, unit="s", tz="Asia/Tokyo")),
        pd.concat([RATINGS.assign(rating=2, timestamp=10**8), RATINGS]),
    ],
)
def test_a_frame_is_read_as_its_file_would_be(frame):
    before = frame.copy()
    ratings = ml.Dataset.from_frame(frame).ratings
    assert list(ratings.itertuples(index=False, name=None)) == EXPECTED
    assert frame.equals(before)


def test_movies_come_from_a_frame_too():
    movies = pd.DataFrame({"id": [1], "title": ["Heat (1995)"], "genres": [["Crime", "Drama"]]})
    assert ml.Dataset.from_frame(RATINGS, movies).movies == [
        ml.Movie(1, "Heat (1995)", 1995, ("Crime", "Drama")),
        ml.Movie(2, "Movie 2"),
    ]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (RATINGS.assign(rating=[4, 60, 1]), "ratings, row b: rating '60' is not from 0.5 to 5"),
        (RATINGS.assign(rating=[4, 3, None]), "row c: rating is empty"),
        (RATINGS.assign(userId=["a", None, "b"]), "row b: userId is empty"),
        (RATINGS.drop(columns="userId"), "expected the columns user_id, movie_id, but"),
        (RATINGS[:0], "has no ratings"),
        ([(1, 1, 5)], "must be a DataFrame"),
    ],
)
def test_a_bad_frame_is_refused_with_the_row_and_cause(frame, message):
    with pytest.raises(DataError, match=message):
        ml.train(frame)


def test_the_split_is_the_reports_own_whatever_the_order_of_rows(sample, model):
    shuffled = ml.Dataset.from_frame(sample.ratings.sample(frac=1, random_state=0))
    training, test = ml.split(shuffled)
    assert len(training.ratings) == model.report["protocol"]["training_ratings"]
    assert sorted([*training.ratings.index, *test.ratings.index]) == list(shuffled.ratings.index)
    liked = (training.ratings["rating"] > 3).groupby(training.ratings["movie_id"])
    overall = (liked.sum().sum() + 1) / (len(training.ratings) + 2)
    rates = (liked.sum() + 5 * overall) / (liked.size() + 5)
    figures = ml.evaluate(test, test.ratings["movie_id"].map(rates))
    for name in ("auc", "log_loss", "confusion_matrix"):
        assert figures[name] == pytest.approx(model.report["baselines"]["movie_like_rate"][name])


@pytest.mark.parametrize(
    "given", [[0.5], np.full((3, 2), 0.5), [0.5, 0.5, 4], [0.5, np.nan, 0], list("abc")]
)
def test_what_is_not_one_probability_for_each_rating_is_refused(given):
    with pytest.raises(DataError, match="probability"):
        ml.evaluate(ml.Dataset.from_frame(RATINGS), given)


def test_the_single_movie_experiment_takes_another_meaning_of_a_like():
    dataset = ml.sample_dataset(viewers=500)
    usual, strict = (ml.single_movie(dataset, MATRIX, like_above) for like_above in (3, 4))
    assert strict["per_class"]["like"]["support"] < usual["per_class"]["like"]["support"]
    assert strict["auc"] == strict["single_movie"]["auc"]
