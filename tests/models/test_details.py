"""Directors, cast, keywords, overviews and titles describe the movies that few have rated."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

import ml
from ml.algorithms import terms
from ml.algorithms.base import TrainingData
from ml.algorithms.factorization.details import Details
from ml.algorithms.factorization.settings import Settings
from ml.algorithms.terms import Terms
from ml.data.catalogue import Catalogue
from ml.data.matrix import RatingMatrix
from ml.data.records import Movie
from tests.helpers import ALIEN, MATRIX, STAR_WARS

BY_HORROR, BY_ROMANCE = 9_000_001, 9_000_002
ADDED = [
    Movie(BY_HORROR, "Aaaa", 2030, ("Drama",), directors=("Horror 1",)),
    Movie(BY_ROMANCE, "Bbbb", 2030, ("Drama",), directors=("Romance 1",)),
]


@pytest.fixture(scope="module")
def detailed(sample):
    """Each director keeps to one genre."""

    def described(at, movie):
        genre = "Horror" if "Horror" in movie.genres else movie.genres[-1]
        return replace(
            movie,
            directors=(f"{genre} {at % 2}",),
            cast=(f"Actor {at % 31}", f"Actor {at % 17}"),
            overview=f"The word{at % 40} and the word{at % 7}.",
        )

    return replace(sample, movies=[described(*pair) for pair in enumerate(sample.movies)])


@pytest.fixture(scope="module", params=["before training", "after training"])
def described(request, detailed, model):
    if request.param == "after training":
        return model.with_movies(detailed.movies)
    return ml.train(detailed)


def fan_of(model, director):
    films = [one for one in model.catalogue.movies if one.directors == (director,)]
    return {movie.movie_id: 5 for movie in films if movie not in ADDED}


def interest(model, history):
    return model.interest(model.viewer(history))[0]


def answers(model):
    viewer, movies = model.viewer({STAR_WARS: 5, ALIEN: 4}), np.arange(len(model.catalogue))
    return np.append(model.classifier("blend").score(viewer, movies), model.interest(viewer)[0])


def plain_vectors(catalogue):
    """TF-IDF, as a dense matrix."""
    rows = [
        {
            (name, text): (terms.FIELDS[name].weight / len(own)) ** 0.5
            for name, texts in terms._texts(movie).items()
            for own in [set(texts) - {""}]
            for text in own
        }
        for movie in catalogue.movies
    ]
    vectors = np.array([[row.get(term, 0) for row in rows] for term in set().union(*rows)]).T
    counts, size = np.count_nonzero(vectors, axis=0), len(catalogue) + 1
    return vectors * np.log(size / counts) / np.log(size)


def test_the_correction_is_a_kernel_ridge_regression(detailed):
    data, rng = TrainingData.of(RatingMatrix.of(detailed, 3)), np.random.default_rng(0)
    count, head = len(data.catalogue), data.head.movies
    content, left_over = rng.normal(size=(count, 4)), rng.normal(size=(len(head), 3))
    details, weights = Details.fit(data, Settings(), content[head], left_over)

    features = np.hstack([plain_vectors(data.catalogue), content / 10])
    trust = 1 / (1 + 50 / data.counts.ratings[head])
    exact = KernelRidge(0.3).fit(features[head], left_over, trust).predict(features)
    said = details.corrections(np.arange(count)) + content @ weights
    assert said == pytest.approx(exact, abs=1e-3)
    without_first = KernelRidge(0.3).fit(features[head[1:]], left_over[1:], trust[1:])
    error = left_over[0] - without_first.predict(features[head[:1]])[0]
    assert details.errors[0] == pytest.approx(error, abs=1e-3)


def test_the_interest_signals_and_their_influence(described):
    taste, viewer = described.components["detail_taste"], described.viewer({ALIEN: 5, MATRIX: 1})
    taste = replace(taste, settings=replace(taste.settings, commonest_word=1000))
    vectors, own = plain_vectors(described.catalogue), viewer.activity.movies
    pulls = vectors @ vectors[own].T * np.where(viewer.activity.stars > 3, 1.3, -0.3) * 50 / 2**0.5
    likeness = np.arcsinh(pulls.sum(axis=1))
    others = np.setdiff1d(np.arange(len(vectors)), own)
    expected = np.array([likeness, likeness * 10 / (10 + taste.counts)])
    assert taste.signals(viewer)[:, others] == pytest.approx(expected[:, others], abs=1e-4)
    assert taste.influence(viewer, others) == pytest.approx(pulls[others], abs=1e-4)


def test_a_directors_fans_want_and_like_the_next_film(described):
    later = described.with_movies(ADDED)
    own, other = later.catalogue.indices([BY_HORROR, BY_ROMANCE])
    horror, romance = fan_of(later, "Horror 1"), fan_of(later, "Romance 1")
    assert interest(later, horror)[own] > 2 * interest(later, horror)[other]
    assert interest(later, romance)[other] > 2 * interest(later, romance)[own]

    def preference(history):
        first, second = (later.predict(history, one.movie_id).probability for one in ADDED)
        return first - second

    haters = dict.fromkeys(horror, 1), dict.fromkeys(romance, 1)
    assert preference(horror | haters[1]) > preference(romance | haters[0])


def test_a_name_that_only_new_films_have_counts(model):
    later = model.with_movies([replace(one, directors=("Né Hier",)) for one in ADDED])
    apart, sibling = model.with_movies(ADDED), later.catalogue.index(BY_ROMANCE)
    assert interest(later, {BY_HORROR: 5})[sibling] > 2 * interest(apart, {BY_HORROR: 5})[sibling]


@pytest.mark.parametrize(
    "titles", [("Sand (2021)", "Sand: Part Two (2024)"), ("X (2021)", "X II (2024)")]
)
def test_two_new_films_of_a_series_are_each_others_nearest(model, titles):
    later = model.with_movies(
        Movie(one.movie_id, title, 2022, ("Sci-Fi", "Adventure"))
        for one, title in zip(ADDED, titles, strict=True)
    )
    assert later.similar(BY_HORROR)[0][0].movie_id == BY_ROMANCE
    assert later.similar(BY_ROMANCE)[0][0].movie_id == BY_HORROR
    assert later.similar(ALIEN) == [pytest.approx(pair) for pair in model.similar(ALIEN)]


def test_changes_give_the_same_answers_one_by_one_as_together(described):
    known = [replace(one, cast=("Late Star",)) for one in described.catalogue.movies[:3]]
    changes = [*(replace(one, cast=("Late Star", "Other")) for one in ADDED), *known]
    undone = replace(described.catalogue.movies[5], cast=("Late Star",), overview="Soon gone.")
    stepwise = described
    for movie in [*changes[:2], undone, *changes[2:], described.catalogue.movies[5]]:
        stepwise = stepwise.with_movies([movie])
    assert answers(stepwise) == pytest.approx(answers(described.with_movies(changes)), rel=1e-4)


def test_only_changed_movies_are_read_after_a_load(described, tmp_path, monkeypatch):
    described.save(tmp_path / "model")
    expected, read, texts = answers(described.with_movies(ADDED)), [], terms._texts
    monkeypatch.setattr(terms, "_texts", lambda movie: read.append(movie) or texts(movie))
    assert answers(ml.load_model(tmp_path / "model").with_movies(ADDED)) == pytest.approx(expected)
    assert read == ADDED


def test_a_model_that_knows_no_verdicts_uses_details(detailed):
    events = detailed.ratings.rename(columns={"rated_at": "at"}).drop(columns="rating")
    watched = replace(detailed, ratings=detailed.ratings[:0], events=events.assign(kind="watch"))
    later = ml.train(watched).with_movies(ADDED)
    viewer = later.viewer(events=dict.fromkeys(fan_of(later, "Horror 1"), "watch"))
    own, other = interest(later, viewer)[later.catalogue.indices([BY_HORROR, BY_ROMANCE])]
    assert not later.stackers
    assert own > 2 * other
    series = later.with_movies(replace(one, title=f"Sand {one.movie_id % 10}") for one in ADDED)
    assert series.similar(BY_HORROR)[0][0].movie_id == BY_ROMANCE


def test_placeholders_have_nothing_in_common():
    assert not Terms.of(Catalogue(map(Movie.placeholder, (1, 2)))).matrix.nnz
