"""The learned ranker, its trend, and the reasons that it gives."""

import time
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

import ml
from ml.algorithms.base import TrainingData
from ml.algorithms.head import MIN_RATERS
from ml.algorithms.popularity import Popularity
from ml.data.matrix import RatingMatrix
from ml.data.splits import Question
from ml.training import ranker
from tests.helpers import ALIEN, GODFATHER, STAR_WARS, TOY_STORY, as_events, rated

HISTORY = {STAR_WARS: 5, GODFATHER: 4, TOY_STORY: 5, ALIEN: 1}


def ids(picks):
    return [pick.movie.movie_id for pick in picks]


def test_the_trend_beside_its_equations():
    ratings = RatingMatrix.of(ml.sample_dataset(viewers=30), 3)
    fitted, hours = (
        Popularity.fit(TrainingData.of(ratings), Popularity.defaults),
        ratings.rated_at // 3600,
    )
    say = np.minimum(1, 20 / ratings.user_counts[ratings.users]) ** 0.5
    ages = (hours > hours[:, None]) @ say + (hours == hours[:, None]) @ say / 2
    weights = say * 0.5 ** (ages / fitted.week) * ratings.liked
    for movie, trend in enumerate(fitted.trend[1]):
        products = np.outer(own := weights[ratings.movies == movie], own)
        rounding = 0.25 if fitted.counts[movie] < MIN_RATERS else 1e-4
        assert trend == pytest.approx(np.sqrt(products.sum() - products.trace()), abs=rounding)


def all_features(model, viewer):
    return model.interest.signals.features(viewer).of(np.arange(len(model.catalogue)))


def test_interest_is_the_gated_mixture_of_two_softmaxes(model, sample):
    history = RatingMatrix.of(sample, 3).history(6)
    viewer, gate = model.viewer_of(history), model.ranker.gate(history, model.interest.times)
    scores = model.ranker.weights @ all_features(model, viewer)
    assert model.interest.signals.features(viewer).weighted(model.ranker.weights[0]) == (
        pytest.approx(scores[0], abs=1e-4)
    )
    scores[:, history.movies] = -np.inf
    interest, caution = model.interest(viewer)
    assert len(history) > model.ranker.settings.short_history
    assert interest == pytest.approx([gate, 1 - gate] @ softmax(scores, axis=1), abs=1e-6)
    assert caution == pytest.approx(model.ranker.cautions @ [gate, 1 - gate])


def test_a_sitting_is_over_once_the_site_has_gone_on_for_hours(model):
    started = model.interest.times[-1] + 100
    viewer = model.viewer([(movie, stars, started) for movie, stars in HISTORY.items()])

    def caution_after(hours):
        moved_on = model.with_arrivals(
            np.zeros(1), rated(np.zeros(1, int), [4], started + hours * 3600)
        )
        return moved_on.interest(viewer)[1]

    assert caution_after(1) == model.interest(viewer)[1] > caution_after(24)


def test_an_expert_reaches_the_optimum_of_the_whole_softmax(model, sample):
    ratings, prior = RatingMatrix.of(sample, 3), 0 * model.ranker.weights[0]
    histories = (ratings.history(user) for user in range(200))
    asked = [
        Question(at, one[::2], one[1::2][one.stars[1::2] > 3]) for at, one in enumerate(histories)
    ]
    asked = [question for question in asked if question.answers]
    features = np.array([all_features(model, model.viewer_of(q.history)) for q in asked])

    def loss(weights):
        total = ranker.PENALTY / 2 * weights @ weights
        for scores, (_, history, liked) in zip(weights @ features, asked, strict=True):
            gap = logsumexp(np.delete(scores, history.movies)) - scores[liked.movies].mean()
            total += min(len(liked), 10) ** 0.5 * gap
        return total

    fitted = ranker._fit_expert([ranker.choices(model, asked, ranker.SITTING, seed=0)], prior)
    least = minimize(loss, fitted, options={"maxiter": 8}).fun
    assert loss(fitted) - least < 0.02 * (loss(prior) - least)


@pytest.mark.parametrize("history", [HISTORY, {}, "a long one"])
def test_without_the_rating_that_is_named_a_pick_drops(model, sample, history):
    if isinstance(history, str):
        history = dict(
            sample.ratings[sample.ratings["user_id"] == "9"][["movie_id", "rating"]].values
        )
    picks, unseen = model.recommend(history, explain=True), ml.Filters(exclude=list(history))
    assert ids(picks) == ids(model.recommend(history))
    named = [
        (at, p.picked_because.movie.movie_id)
        for at, p in enumerate(picks)
        if p.picked_because.movie
    ]
    assert len(named) >= 7 * bool(history)
    assert {p.picked_because.kind for p in picks if not p.picked_because.movie} <= {
        "popular",
        "trending",
    }
    falls = []
    for at, movie_id in named:
        assert history[movie_id] > 3
        without = {other: stars for other, stars in history.items() if other != movie_id}
        ranked = ids(model.recommend(without, limit=999, filters=unseen))
        falls.append(ranked.index(ids(picks)[at]) - at)
    assert all(fall >= 0 for fall in falls)
    assert falls.count(0) <= (len(history) > len(HISTORY)) * 2  # No one rating decides a long one.


def test_a_film_catches_on_with_many_users_and_never_with_one(model):
    model = model.with_movies([ml.Movie(99, "New (2030)", 2030, ("Drama",))])
    new, viewer = model.catalogue.index(99), model.viewer(HISTORY)

    def after(users, movies, at):
        live = model.with_arrivals(np.array(users), rated(np.array(movies), [5] * len(users), at))
        assert live.viewer(viewer) is viewer
        return [movie.movie_id for movie in live.trending()], live.recommend(viewer, explain=True)

    trending, picks = after(range(60), [new] * 60, time.time())
    assert trending[0] == 99
    assert picks[ids(picks).index(99)].picked_because.kind == "trending"
    everything = list(range(len(model.catalogue)))
    for users, movies, at in [
        ([7] * 60, [new] * 60, 2e9),
        ([7] * 277, everything, 2e9),
        (range(60), [new] * 60, 1e9),
    ]:
        trending, picks = after(users, movies, at)
        assert 99 not in trending + ids(picks)
        assert len({*trending} & {movie.movie_id for movie in model.trending()}) >= 7


def test_with_no_times_the_trend_is_what_most_like_and_there_is_no_future(sample):
    ratings = sample.ratings[:4000].assign(rated_at=np.nan)
    model = ml.train(replace(sample, ratings=ratings))
    likes = ratings[ratings["rating"] > 3]["movie_id"].value_counts()
    assert likes[[movie.movie_id for movie in model.trending()]].tolist() == likes[:10].tolist()
    assert model.report["ranking"]["future"] is None


def popularity_of(ratings, sample):
    data = TrainingData.of(RatingMatrix.of(replace(sample, ratings=ratings), 3))
    return Popularity.fit(data, Popularity.defaults)


def test_the_sums_of_a_rare_movie_do_not_point_to_its_users(sample):
    ratings = sample.ratings[:4000]
    fitted = popularity_of(ratings[ratings.groupby("movie_id").cumcount() < 4], sample)
    assert fitted.moments.any()
    assert not (fitted.moments % 0.5).any()
    assert not fitted.moments[..., fitted.likes == 1].any()


def test_a_wrong_clock_does_not_move_the_present(sample):
    ratings = sample.ratings[:4000].copy()
    ratings.loc[ratings["rated_at"].idxmin(), "rated_at"] = 4e9
    assert popularity_of(ratings, sample).times[-1] < sample.ratings["rated_at"].max() + 3601


def test_clicks_alone_make_a_trend(sample):
    clicks = as_events(sample.ratings[:4000], "click").assign(at=np.nan)
    model = ml.train(replace(sample, ratings=sample.ratings[:0], events=clicks))
    counts = clicks["movie_id"].value_counts()
    assert counts[[movie.movie_id for movie in model.trending()]].tolist() == counts[:10].tolist()
