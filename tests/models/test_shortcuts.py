"""What is done for speed gives the answers of the plain way."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.matrix import RatingMatrix
from ml.numerics.selection import greatest
from ml.recommender import prediction


@given(st.lists(st.integers(-2, 9), max_size=80), st.integers(0, 12), st.integers(-3, 9))
def test_the_greatest_are_the_start_of_a_stable_sort(values, count, above):
    order = sorted(range(len(values)), key=lambda place: -values[place])
    expected = [place for place in order if values[place] > above][:count]
    assert greatest(np.array(values, dtype=float), count, above).tolist() == expected


@pytest.mark.parametrize("name", ["blend", "naive_bayes"])
def test_a_batch_in_many_blocks_answers_as_single_predictions_do(model, sample, name, monkeypatch):
    monkeypatch.setattr(prediction, "BLOCK_SIZE", 1000)
    ratings, rng = RatingMatrix.of(sample, 3), np.random.default_rng(0)
    viewers = [model.viewer(), *(model.viewer_of(ratings.history(user)) for user in range(30))]
    ids = rng.choice(model.catalogue.ids, 400).tolist()
    pairs = [(viewers[rng.integers(len(viewers))], movie_id) for movie_id in ids]
    answers = model.predict_many(pairs, name)
    assert answers == [model.predict(*pair, name) for pair in pairs]
    assert {answer.rated is None for answer in answers} == {True, False}


def test_interest_carried_on_from_other_histories_is_that_from_scratch(model, sample):
    ratings, last = RatingMatrix.of(sample, 3), model.viewer()
    for user in range(20):
        carried, afresh = (model.viewer_of(ratings.history(user)) for _ in range(2))
        carried.carry_on_from(last)
        assert model.interest(carried)[0] == pytest.approx(model.interest(afresh)[0], rel=1e-6)
        assert carried.sums
        last = carried
