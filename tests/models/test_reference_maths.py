"""Each fast algorithm beside a plain version of its equations."""

from dataclasses import fields, replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

import ml
from ml.algorithms import ease, sequence
from ml.algorithms.base import TrainingData
from ml.algorithms.components import COMPONENTS
from ml.algorithms.factorization.embedding import principal_axes
from ml.algorithms.factorization.factors import Factors
from ml.algorithms.factorization.variational import Beliefs, Evidence, Prior
from ml.algorithms.item_knn import ItemKnn
from ml.algorithms.pairs import Pairs, sparse_row
from ml.data import matrix
from ml.data.matrix import RatingMatrix
from ml.data.partitions import Partitioned
from ml.numerics.linear_algebra import cross_products, packing, product, solve_packed
from tests.helpers import rated


@pytest.fixture(scope="module")
def ratings():
    return RatingMatrix.of(ml.sample_dataset(viewers=120), like_above=3)


@pytest.fixture
def data(ratings):
    return TrainingData.of(ratings)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def positive_definite(rng, count, size):
    roots = rng.normal(size=(count, size, size))
    return roots @ roots.mT + np.eye(size)


def packed(matrices):
    return matrices[:, *np.triu_indices(matrices.shape[1])]


@pytest.mark.parametrize(("count", "size"), [(1, 1), (7, 5), (130, 33)])
def test_the_packed_solver(rng, count, size):
    matrices, sides = positive_definite(rng, count, size), rng.normal(size=(count, size))
    single = (one.astype("f4", order="C") for one in (packed(matrices), sides))
    inverses, solutions = solve_packed(*single, packing(size))
    assert inverses == pytest.approx(packed(np.linalg.inv(matrices)), abs=1e-5)
    assert solutions == pytest.approx(np.linalg.solve(matrices, sides[..., None])[..., 0], abs=1e-5)


def test_products_of_sparse_tables(rng):
    left, right = (rng.random((2, 300, 150)) * (rng.random((2, 300, 150)) < 0.2)).astype("f4")
    order = rng.permutation(150)  # Picking columns leaves each row's entries unsorted.
    one, other = sparse.csr_array(left)[:, order], sparse.csr_array(right)
    left = left[:, order]
    assert np.allclose(cross_products(one, other), left.T @ right)
    assert np.allclose(cross_products(one, one), left.T @ left)
    assert np.allclose(product(one, right.T), left @ right.T)


def test_the_variational_update(rng):
    weights = rng.random((6, 9)) * (rng.random((6, 9)) < 0.6)
    targets, means = rng.normal(size=(6, 9)), rng.normal(size=(9, 4))
    covariances = positive_definite(rng, 9, 4) / 10
    prior_means, prior_covariance = rng.normal(size=(6, 4)), positive_definite(rng, 1, 4)[0]

    other = Beliefs(means.astype("f4"), packed(covariances).astype("f4", order="C"))
    laid_out = (sparse.csr_array(one, dtype="f4") for one in (weights, weights * targets))
    evidence = Evidence.of(*laid_out, other)
    beliefs = evidence.beliefs(prior_means, prior_covariance)

    for row in range(6):
        certainty = np.linalg.inv(prior_covariance)
        pull = certainty @ prior_means[row]
        for at, weight in enumerate(weights[row]):
            inputs, bias = np.append(means[at, :-1], 1), means[at, -1]
            doubt = np.pad(covariances[at, :-1, :-1], (0, 1))
            certainty = certainty + weight * (np.outer(inputs, inputs) + doubt)
            pull = pull + weight * (targets[row, at] - bias) * inputs
        covariance = np.linalg.inv(certainty)
        assert beliefs.means[row] == pytest.approx(covariance @ pull, abs=1e-5)
        assert beliefs.covariances[row][packing(4)] == pytest.approx(covariance, abs=1e-5)


def test_the_learned_prior(rng):
    features, means = np.column_stack([rng.normal(size=(40, 3)), np.ones(40)]), rng.random((40, 2))
    covariances = positive_definite(rng, 40, 2)
    second_moment = Beliefs(means, packed(covariances)).second_moment(np.ones(40, bool))
    prior = Prior.fit(features.T @ features, features.T @ means, second_moment, penalty=7)
    fitted = Ridge(7).fit(features[:, :-1], means).predict(features[:, :-1])
    gaps = means - fitted
    assert features @ prior.weights == pytest.approx(fitted, abs=1e-6)
    assert prior.covariance == pytest.approx(gaps.T @ gaps / 40 + covariances.mean(axis=0))


def test_the_randomised_svd(rng):
    rows = rng.normal(size=(200, 3)) * [9, 5, 2] @ rng.normal(size=(3, 40)) + rng.random((200, 40))
    halves = Partitioned(map(sparse.csr_array, np.split(rows.astype("f4"), 2)))
    axes, values = principal_axes(halves, 40, 3, seed=0)
    _, exact_values, exact_axes = np.linalg.svd(rows)
    assert values == pytest.approx(exact_values[:3], rel=1e-3)
    assert np.abs(exact_axes[:3] @ axes) == pytest.approx(np.eye(3), abs=1e-2)


def test_a_leave_one_out_residual_is_the_error_of_a_fit_without_that_rating(model):
    factors = model.components["factors"]
    # With no doubt about the movies and a prior that ignores them, the identity is exact.
    factors = replace(
        factors,
        variances=0 * factors.variances,
        implicit_factors=0 * factors.implicit_factors,
        shortest_history=9,
    )
    viewer = model.viewer_of(rated(np.arange(6), [5, 1, 4, 2, 5, 3]))
    predicted = factors.vectors[2] @ factors.fold_in(viewer.without(2)).weights[1]
    actual = factors.targets(viewer.history.stars)[2, 0] - factors.item_biases[2, 0]
    assert factors.fold_in(viewer).loo_residuals[2] == pytest.approx(actual - predicted, abs=1e-5)


@pytest.mark.parametrize("length", [0, 1, 16, 17, 200])
def test_a_fold_in_solves_the_normal_equations(model, rng, length):
    factors, movies = model.components["factors"], np.sort(rng.permutation(276)[:length])
    viewer = model.viewer_of(rated(movies, rng.integers(1, 6, length)))
    vectors, precision = factors.vectors[movies], factors.precision[movies]
    doubt = np.diag(precision @ factors.variances[movies])
    certainty = factors.prior_precision + doubt + vectors.T * precision @ vectors
    gains = np.linalg.solve(certainty, vectors.T * precision)

    weights, residuals = factors.fold_in(viewer)

    gaps = factors.targets(viewer.history.stars) - factors.item_biases[movies]
    gaps[:, 0] -= vectors @ weights[0]
    expected = (gains @ gaps).T
    expected[0] += weights[0]
    assert weights[1:] == pytest.approx(expected, abs=1e-4)
    influence = factors.influence(viewer, np.arange(3))
    assert influence == pytest.approx(factors.vectors[:3] @ gains * residuals, abs=1e-4)


def test_the_neighbours(data, ratings, rng):
    factors = Factors.fit(data, Factors.defaults)
    left = data.workings["residuals"][1].sum(lambda users: users.residuals)
    fitted, head = ItemKnn.fit(data, ItemKnn.defaults), data.head.movies

    has_rated, residuals = (ratings.sparse(values).toarray()[:, head] for values in (1, left))
    both, agreement = has_rated.T @ has_rated, residuals.T @ residuals
    inverse, counts = np.linalg.inv(both + 500 * np.eye(len(head))), both.diagonal() + 10
    partial = -inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    kinds = np.array(
        [
            (factors.directions[head] @ factors.directions[head].T).clip(0) ** 6,
            partial.clip(0) ** 2,
            agreement / (both + 200),
            agreement / (both + 50) * both / np.sqrt(np.outer(counts, counts)),
        ]
    ) * (1 - np.eye(len(head)))
    kinds *= 2 * len(ratings) / (np.abs(kinds) * both).sum(axis=(1, 2), keepdims=True)

    seen, errors = np.arange(0, 60, 3), rng.normal(size=20)
    mass = np.abs(kinds[:, :, seen]).sum(axis=2) + 0.5
    expected = np.vstack([kinds[:, :, seen] @ errors / np.sqrt(mass), np.log(mass)]).T
    signals = fitted.signals([sparse_row(seen, errors)], Pairs.of_one(len(seen), head))
    assert signals == pytest.approx(expected, abs=2e-3)


def test_ease_is_a_ridge_regression_of_each_movie_on_the_others(data, ratings):
    weights = ease.Ease.fit(data, ease.Settings(pulls=(0, 0, 0, 1, 1))).weights
    likes = ratings.sparse(ratings.liked).toarray()[:, data.head.movies]
    for movie in (0, 7, 100):
        others = likes * (np.arange(len(data.head)) != movie)
        exact = Ridge(19 * 120**0.5, fit_intercept=False).fit(others, likes[:, movie]).coef_
        assert weights[:-1, movie] == pytest.approx(exact, abs=1e-5)


def test_the_sequence_weights_regress_what_follows_a_cut_on_what_precedes_it(data, ratings):
    sides = []
    for user in range(ratings.user_count):
        history = ratings.history(user)
        rows = np.eye(len(data.head) + 1)[
            data.head(history.movies[history.rated_at.argsort()]), :-1
        ]
        for cut in range(10, len(rows), 10):
            before = sum(0.9**back * row for back, row in enumerate(rows[:cut][::-1][:40]))
            sides.append(
                np.array([before, rows[cut : cut + 20].sum(0)]) * (len(rows) / 100) ** -0.5
            )
    exact = Ridge(300, fit_intercept=False).fit(*np.transpose(sides, (1, 0, 2))).coef_.T
    fitted = sequence.Sequence.fit(data, sequence.Settings())
    assert fitted.weights[:-1, :-1] == pytest.approx(exact, abs=1e-5)


def test_the_rating_style(model):
    history = rated(np.arange(3), [5, 0.5, 4.5], [30, 10, 20])
    viewer = model.viewer_of(history)
    errors = viewer.state("factors").loo_residuals
    shares = (np.array([1, 0, 0, 0, 2]) + 5 * np.array([0.05, 0.1, 0.25, 0.35, 0.25])) / 8
    weights = np.array([0.7, 0.9, 0.97])[:, None] ** [0, 2, 1]
    recent = weights @ (errors - errors.mean()) / (1 + weights.sum(axis=1))
    variance = np.log((errors @ errors + 5) / 8)
    expected = [np.log(8), 5 / 8, variance, variance * (3 / 8) ** 3, *shares, *recent]
    assert viewer.state("rating_style")[0] == pytest.approx(expected)


def test_no_fit_depends_on_how_the_users_are_partitioned(data, ratings, monkeypatch):
    monkeypatch.setattr(matrix, "MAX_PARTITION_RATINGS", len(ratings) // 3)
    parted = TrainingData.of(ratings)
    assert parted.partitions.sum(lambda _: 1) == 4
    for kind in COMPONENTS:
        whole, summed = (kind.fit(one, kind.defaults) for one in (data, parted))
        for field in fields(kind):
            if isinstance(value := getattr(whole, field.name), np.ndarray):
                gap = np.abs(value * 1.0 - getattr(summed, field.name)).max()
                assert gap <= 2e-3 * np.abs(value * 1.0).max(), (kind.name, field.name)
