"""How a stacker is kept monotonic, and which movies teach it about unseen ones."""

import numpy as np
import pytest

from ml.algorithms.stacking import Stacker
from ml.data.matrix import RatingMatrix, like_rates
from ml.training import hold_out
from ml.training.hints import MARGIN, hinted


def test_a_broken_hint_moves_the_weights_to_the_nearest_that_keep_it():
    rng = np.random.default_rng(0)
    examples, step = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)) + 1, np.array([1, 2, 0])
    weights, limits = np.array([[1, -1, 0.5], [1, 1, 1]]), np.array([[-99.0] * 3, [99] * 3])
    stacker = Stacker(list("abc"), weights, np.zeros(2), limits, limits[:, :2])
    moved = hinted(stacker, examples, np.array([[0 * step, step]]))

    direction = np.linalg.solve(np.cov(examples.T), step)
    nearest = weights[0] + direction * (MARGIN - step @ weights[0]) / (step @ direction)
    assert moved.weights == pytest.approx(np.array([nearest, weights[1]]), abs=2e-3)
    means = examples.mean(axis=0)
    assert moved.weights @ means + moved.intercepts == pytest.approx(weights @ means)


def test_the_hidden_movies_are_liked_about_as_much_as_all_are(ml_1m):
    ratings = RatingMatrix.of(ml_1m, 3)
    rates = like_rates(ratings.like_counts, ratings.movie_counts)
    turns = hold_out._movie_turns(ratings, np.random.default_rng(0)) % hold_out.NEW_MOVIE_EVERY
    means = np.bincount(turns, rates * ratings.movie_counts) / np.bincount(
        turns, ratings.movie_counts
    )
    assert means.std() < 0.012
