"""Plays, thumbs and text ids, and a site that borrows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ml
from ml.errors import DataError, TooFewRatingsError
from tests.helpers import ALIEN, MATRIX, STAR_WARS, TOY_STORY, as_events, id_of


def ids(picks):
    return [pick.movie.movie_id for pick in picks]


@pytest.fixture(scope="module")
def small():
    return ml.sample_dataset(viewers=600)


@pytest.mark.parametrize(
    ("kind", "is_verdict", "is_recommended"),
    [
        ("click", False, True),
        ("watchlist", False, True),
        ("watch", False, False),
        ("dismiss", False, False),
        ("like", True, False),
        ("dislike", True, False),
    ],
)
def test_what_each_kind_means(model, kind, is_verdict, is_recommended):
    viewer = model.viewer(events={STAR_WARS: kind})
    assert (model.predict(viewer, MATRIX) != model.predict({}, MATRIX)) == is_verdict
    assert (STAR_WARS in ids(model.recommend(viewer, limit=1000))) == is_recommended
    assert model.predict(viewer, STAR_WARS) == model.predict({}, STAR_WARS)


def test_a_watch_draws_similar_films_in_and_a_dismissal_pushes_them_out(model):
    horror = [id_of(model.catalogue, title) for title in ("The Shining", "Halloween", "Scream")]
    watched, dismissed = (
        sum("Horror" in pick.movie.genres for pick in model.recommend(model.viewer(events=events)))
        for events in (dict.fromkeys(horror, "watch"), dict.fromkeys(horror, "dismiss"))
    )
    assert watched >= 5
    assert dismissed == 0


def test_the_later_verdict_stands_and_a_replay_does_not_erase_it(model):
    def chance(ratings=(), events=()):
        return model.predict(model.viewer(ratings, events), MATRIX).probability

    disliked = chance(events=[(ALIEN, "dislike", 2)])
    assert (
        chance(events=[(ALIEN, "watch", 3), (ALIEN, "dislike", 2), (ALIEN, "like", 1)]) == disliked
    )
    assert chance([(ALIEN, 5, 1)], [(ALIEN, "dislike", 2)]) == disliked
    assert chance([(ALIEN, 5, 3)], [(ALIEN, "dislike", 2)]) == chance([(ALIEN, 5, 3)]) > disliked
    (reason,) = model.explain(model.viewer(events={ALIEN: "dislike"}), MATRIX)
    assert (reason.kind, reason.rating) == ("dislike", None)
    with pytest.raises(DataError, match="'played' is no kind of event"):
        chance(events={ALIEN: "played"})


@pytest.mark.parametrize(("kind", "worst_place"), [("watchlist", 0), ("click", 5)])
def test_a_pick_that_is_wanted_or_opened_stays_near_the_top(model, kind, worst_place):
    history = {ALIEN: 5, MATRIX: 5}
    second = ids(model.recommend(history))[1]
    assert ids(model.recommend(model.viewer(history, {second: kind}))).index(second) <= worst_place


def test_the_shelves(model):
    viewer = model.viewer(
        {ALIEN: 5}, {MATRIX: "watchlist", STAR_WARS: "watchlist", TOY_STORY: "watch"}
    )
    wanted = model.recommend(viewer, watchlist=True, explain=True)
    assert {(p.movie.movie_id, p.picked_because.kind) for p in wanted} == {
        (MATRIX, "watchlist"),
        (STAR_WARS, "watchlist"),
    }
    like_it = model.recommend(viewer, because_of=TOY_STORY)
    assert sum("Children's" in pick.movie.genres for pick in like_it) >= 8
    assert not {TOY_STORY, ALIEN} & set(ids(model.recommend(viewer, because_of=MATRIX, limit=999)))
    westerns = ml.Filters(genres="Western")
    assert (
        model.trending(2, 1, westerns)
        == [m for m in model.trending(999) if "Western" in m.genres][1:3]
    )


def test_a_site_with_plays_and_text_ids_alone(small, tmp_path):
    events = as_events(small.ratings, "watch").assign(
        movie_id=lambda e: "m" + e["movie_id"].astype(str)
    )
    ml.train(ml.Dataset.from_frame(None, events=events)).save(tmp_path / "model")
    model = ml.load_model(tmp_path / "model")
    ranking = model.report["ranking"]
    assert (model.report["models"], ranking["disliked_share"]) == ({}, None)
    assert ranking["ndcg"] > 1.3 * ranking["baselines"]["most_liked"]["ndcg"]
    (pick,) = model.recommend(model.viewer(events={f"m{ALIEN}": "watch"}), limit=1)
    assert (pick.probability, pick.expected_rating, pick.movie.movie_id[0]) == (None, None, "m")
    assert len(model.similar(f"m{ALIEN}")) == len(model.starters[:10]) == 10


def test_a_site_with_thumbs_and_plays_predicts_likes_but_no_stars(small):
    kinds = np.where(small.ratings["rating"] > 3, "like", "dislike")
    kinds[::2] = "watch"
    dataset = ml.Dataset.from_frame(None, events=as_events(small.ratings, kinds))
    model = ml.train(dataset)
    figures = model.report["models"]["blend"]
    assert figures["auc"] > model.report["baselines"]["movie_like_rate"]["auc"]
    assert (figures["rmse"], model.predict({}, ALIEN).expected_rating) == (None, None)
    training, test = ml.split(dataset)
    assert len(test.events) == model.report["protocol"]["test_ratings"]
    assert sum(figures["confusion_matrix"].values()) == (test.events["kind"] != "watch").sum()
    pairs = test.events[:3]
    assert len(model.predict_pairs(pairs, training.ratings, events=training.events)) == 3


def test_ids_are_numbers_until_one_is_text(model):
    mixed = model.with_movies([ml.Movie("dune-2", "Dune: Part Two (2024)")])
    assert model.predict({str(ALIEN): 5}, str(MATRIX)).movie_id == MATRIX
    before, after = (one.predict({ALIEN: 5}, MATRIX) for one in (model, mixed))
    assert (after.movie_id, after.probability) == (str(MATRIX), pytest.approx(before.probability))
    assert ids(mixed.recommend({}, filters=ml.Filters(among=["dune-2", f"0{ALIEN}"]))) == ["dune-2"]


def test_filters_on_details_follow_a_change(model):
    def found(**filters):
        return {movie.movie_id for movie in model.trending(999, filters=ml.Filters(**filters))}

    alien = replace(model.catalogue.movie(ALIEN), directors=["Ridley Scott"], runtime=117)
    other = ml.Movie(99, "New", cast=["Ridley  SCÖTT"], keywords="space", runtime=90)
    model = model.with_movies([alien, other])
    assert found(person="ridley scott") == {ALIEN, 99}
    assert found(keyword=["Space", "sea"]) == found(max_runtime=100) == {99}
    model = model.with_movies([replace(alien, directors=())])
    assert (found(person="Ridley Scott"), found(person="Nobody")) == ({99}, set())


@pytest.mark.parametrize("users", [0, 25])
def test_a_site_that_borrows_keeps_its_own_ids_counts_and_trend(small, users):
    theirs = ml.sample_dataset(viewers=25, seed=1)
    movies = pd.DataFrame(
        [(f"x{m.movie_id}", m.title) for m in theirs.movies[:200]], columns=["id", "title"]
    )
    ratings = theirs.ratings.assign(movie_id="x" + theirs.ratings["movie_id"].astype(str))
    ratings = ratings[
        ratings["movie_id"].isin(movies["id"]) & (ratings["user_id"].astype(int) <= users)
    ]
    model = ml.train(ml.Dataset.from_frame(ratings, movies), borrow=small)

    assert sorted(model.catalogue.ids) == sorted(movies["id"])
    assert model.rating_counts.sum() == model.report["dataset"]["ratings"] == len(ratings)
    assert model.components["popularity"].counts.sum() == len(ratings)
    assert model.predict({f"x{ALIEN}": 5}, f"x{MATRIX}").basis == "history"
    borrowed, own = model.report["borrowed"], model.report["models"]
    assert borrowed["linked_movies"] == 200
    if users:
        assert own["blend"]["auc"] > borrowed["auc_without"] + 0.03
    else:
        assert (own, borrowed["auc_without"]) == ({}, None)


def test_borrowing_is_no_help_where_no_movie_links(small):
    site = replace(small, ratings=small.ratings[:0], movies=[ml.Movie(1, "Unheard-of (1901)")])
    with pytest.raises(TooFewRatingsError, match="Too few of the movies link to sample"):
        ml.train(site, borrow=small)
