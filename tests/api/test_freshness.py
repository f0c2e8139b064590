"""Packed histories, caches and shared lookups never change an answer."""

import asyncio
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.access import OPERATOR, Access
from app.api.runtime import Runtime
from app.service.cache import VIEWER_OVERHEAD, ViewerCache
from app.service.movies import putting
from app.service.service import Service
from app.service.state import State
from app.service.users import rating_one, recording
from app.service.writes import commit
from app.store import histories, users
from app.store.registry import ACTIVE, PUBLISHED
from ml.data.records import Rating
from tests.helpers import ALIEN, GODFATHER, MATRIX, STAR_WARS

ADDED = 77  # A low id with the last index.
MOVIES = st.sampled_from([ALIEN, STAR_WARS, GODFATHER, ADDED])
RATINGS = st.fixed_dictionaries(
    {"movie_id": MOVIES, "rating": st.sampled_from([0.5, 3.7, 5])},
    optional={"rated_at": st.sampled_from([10**9, 10**9 + 0.5, 2 * 10**9])},
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(writes=st.lists(st.lists(RATINGS, min_size=1, max_size=3) | MOVIES, max_size=5))
def test_after_any_write_a_user_is_answered_as_their_listed_ratings_are(owner, writes):
    user_id = secrets.token_hex(8)
    owner.put(f"/movies/{ADDED}", json={"title": "New (2030)", "genres": ["Horror"]})
    owner.post("/users", json={"user_id": user_id})
    for write in writes:
        if isinstance(write, list):
            rows = [rating | {"user_id": user_id} for rating in write]
            owner.post("/ratings", json={"ratings": rows}).raise_for_status()
        else:
            owner.delete(f"/users/{user_id}/ratings/{write}").raise_for_status()
        listed = owner.get(f"/users/{user_id}/ratings").json()["items"]
        ratings = [{key: row[key] for key in ("movie_id", "rating", "rated_at")} for row in listed]
        for movie_id in (MATRIX, ADDED):
            stored = owner.post("/predict", json={"user_id": user_id, "movie_id": movie_id})
            inline = owner.post("/predict", json={"ratings": ratings, "movie_id": movie_id})
            assert stored.json() == inline.json() | {"user_id": user_id}
        picks = owner.get(f"/users/{user_id}/recommendations").json()["items"]
        assert picks == owner.post("/recommendations", json={"ratings": ratings}).json()["items"]


@pytest.fixture
def runtime(settings):
    runtime = Runtime(Service(settings))
    runtime.service.follow(ACTIVE)
    runtime.service.follow(PUBLISHED)
    yield runtime
    runtime.close()


def test_viewers_stay_folded_in_only_while_movies_are_only_added(runtime, owner):
    service = runtime.service
    owner.put(f"/movies/{ADDED}", json={"title": "New (2030)", "genres": ["Horror"]})
    owner.put(f"/users/ada/ratings/{ADDED}", json={"rating": 5})
    taste = service.viewer("ada")[1].state("factors")
    for movie_id, is_kept in ((ADDED + 1, True), (ADDED, False)):
        owner.put(f"/movies/{movie_id}", json={"title": "Other (1950)", "genres": ["Musical"]})
        state, viewer = service.viewer("ada")
        assert (viewer.state("factors") is taste) == is_kept
        afresh = state.model.viewer_of(viewer.activity)
        assert state.model.recommend(viewer, limit=999) == state.model.recommend(afresh, limit=999)


def test_a_history_that_ran_ahead_of_the_catalogue_is_read_again(runtime, owner):
    service = runtime.service
    behind = service.state(OPERATOR)
    owner.post("/events", json={"events": [{"user_id": "ada", "movie_id": ADDED, "kind": "like"}]})
    [(_, _, revision, _)] = service.database.fetch(users.REVISIONS, ["ada"])
    assert len(service._fold_in(behind, {"ada": revision})["ada"].activity) == 0
    assert len(service.viewer("ada")[1].activity) == 1


@pytest.fixture
def taking_in(runtime, owner, monkeypatch):
    """An event on an unknown movie is committed, and its worker is building the next state."""
    service, has_begun, may_end = runtime.service, threading.Event(), threading.Event()
    last, update = service.state(OPERATOR), State.updated

    def slow_update(state, *changes):
        if state is last:
            has_begun.set()
            assert may_end.wait(30)
        return update(state, *changes)

    monkeypatch.setattr(State, "updated", slow_update)
    with ThreadPoolExecutor() as threads:
        writing = threads.submit(commit, service, [recording([("ada", ADDED, "like", None)])], 5)
        assert has_begun.wait(30)
        yield service, threads, writing, may_end
        may_end.set()


def test_reads_do_not_wait_for_a_change_of_movies_that_is_yet_to_be_answered(taking_in):
    service, threads, writing, may_end = taking_in
    state, viewer = threads.submit(service.viewer, "1").result(10)
    assert state.model.recommend(viewer)
    assert ADDED not in state.catalogue.index_of
    assert not writing.done()
    may_end.set()
    assert list(writing.result().values()) == [{"stored": 1}]
    assert ADDED in service.state(OPERATOR).catalogue.index_of


@pytest.mark.parametrize(
    "write",
    [
        recording([("bo", ADDED + 1, "like", None)]),
        recording([("bo", ADDED, "like", None)]),
        rating_one("bo", Rating(ADDED, 4, None)),
        putting([{"movie_id": ADDED, "available": True}]),
    ],
)
def test_they_do_wait_once_another_worker_has_answered_for_it(taking_in, settings, write):
    service, threads, _, may_end = taking_in
    with closing((other := Service(settings)).database):
        assert not isinstance(commit(other, [write], 5)[write], Exception)
    reading = threads.submit(service.state, OPERATOR)
    assert not wait([reading], timeout=0.2).done
    may_end.set()
    assert ADDED in reading.result().catalogue.index_of


def test_requests_that_come_together_share_a_lookup_but_not_their_rights(runtime, owner):
    owner.post("/users", json={"user_id": "ada"})
    stranger = Access(has_key=False, public_home=True)

    async def together():
        asked = [(["ada"], OPERATOR), (["1"], OPERATOR), (["ada", "2"], stranger)]
        return await asyncio.gather(*(runtime.viewers(*one) for one in asked))

    found = [set(viewers) for _, viewers in asyncio.run(together())]
    assert found == [{"ada", "1"}, {"ada", "1"}, {"2"}]


def test_a_request_never_joins_a_lookup_that_has_started(runtime, owner, monkeypatch):
    owner.post("/users", json={"user_id": "ada"})
    read = runtime.run

    async def one_behind_the_other():
        has_read, may_end = asyncio.Event(), asyncio.Event()

        async def slow_to_end(work):
            result = await read(work)
            has_read.set()
            await may_end.wait()
            return result

        monkeypatch.setattr(runtime, "run", slow_to_end)
        first = asyncio.create_task(runtime.viewers(["ada"], OPERATOR))
        await has_read.wait()
        owner.put(f"/users/ada/ratings/{ALIEN}", json={"rating": 5})
        second = asyncio.create_task(runtime.viewers(["ada"], OPERATOR))
        await asyncio.sleep(0)
        may_end.set()
        return await asyncio.gather(first, second)

    answers = asyncio.run(one_behind_the_other())
    assert [len(viewers["ada"].history) for _, viewers in answers] == [0, 1]


def test_a_full_cache_takes_only_those_who_return_and_drops_the_least_recently_used(model):
    cache, viewer = ViewerCache(capacity=2 * (VIEWER_OVERHEAD + 1)), model.viewer({ALIEN: 5})
    for user_id in "abc":
        cache.put(user_id, "1", viewer)
    assert [cache.get(user_id, "1") for user_id in "cba"] == [None, viewer, viewer]
    cache.put("c", "1", viewer)
    assert [cache.get(user_id, "1") for user_id in "abc"] == [viewer, None, viewer]
    cache.put("a", "2", viewer)
    assert (cache.get("a", "1"), cache.get("a", "2")) == (None, viewer)


def test_a_stored_rating_of_a_movie_that_is_not_yet_known_is_skipped(runtime, owner):
    state = runtime.service.state(OPERATOR)
    for movie_id in (ADDED, 10**9):
        owner.put(f"/movies/{movie_id}", json={"title": "New (2030)"})
    rows = [
        {"user_id": "ada", "movie_id": movie_id, "rating": stars, "rated_at": 0}
        for movie_id, stars in {ADDED: 1, ALIEN: 5, 10**9: 1}.items()
    ]
    owner.post("/ratings", json={"ratings": rows}).raise_for_status()
    ((_, packed),) = runtime.service.database.fetch(histories.PACKED, ["ada"])
    model, viewer = state.model, state.viewer(packed)
    assert model.predict(viewer, MATRIX) == model.predict([(ALIEN, 5, 0)], MATRIX)


def test_ids_are_in_numeric_order_whenever_their_movies_came(owner):
    ids = [10**9, ADDED, -5, -40]
    for movie_id in ids:
        owner.put(f"/movies/{movie_id}", json={"title": "New (2030)"})
        owner.put(f"/users/ada/ratings/{movie_id}", json={"rating": 4, "rated_at": 0})
    rated, listed = (
        [item["movie_id"] for item in owner.get(path).json()["items"]]
        for path in ("/users/ada/ratings", "/movies?limit=1000")
    )
    assert (rated, listed, listed[0]) == (sorted(ids), sorted(listed), -40)
