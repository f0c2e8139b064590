"""Events: what is kept, what counts, and who may know."""

import time

import pytest
from fastapi.testclient import TestClient

from app.main import create_app
from app.service.service import Service
from app.store import arrivals
from tests.helpers import ALIEN, GODFATHER, MATRIX, STAR_WARS


def send(owner, *events, user_id="ada"):
    rows = [dict(zip(("movie_id", "kind", "at"), row, strict=False)) for row in events]
    return owner.post("/events", json={"events": [row | {"user_id": user_id} for row in rows]})


def listed(owner):
    return owner.get("/users/ada/events").json()["items"]


def picks(client, user_id="ada", **options):
    answer = client.get(f"/users/{user_id}/recommendations", params=options).raise_for_status()
    return [item["movie_id"] for item in answer.json()["items"]]


def verdict(owner):
    """The kind of entry that stands for Alien."""
    asked = {"user_id": "ada", "movie_id": MATRIX, "explain": True}
    return [reason["kind"] for reason in owner.post("/predict", json=asked).json()["because"]]


def test_events_count_at_once_on_another_worker_as_inline_ones_do(client, owner):
    client.headers.update(owner.headers)
    first, second = picks(client, limit=2)
    assert client.get("/users/ada/recommendations").json()["basis"] == "population"
    send(owner, (first, "watch", 100), (second, "watchlist", 200), (ALIEN, "like", 300))
    stored = client.get("/users/ada/recommendations?explain=true").json()
    events = [{key: row[key] for key in ("movie_id", "kind", "at")} for row in listed(owner)]
    assert (
        stored == client.post("/recommendations", json={"events": events, "explain": True}).json()
    )
    assert stored["basis"] == "history"
    assert all("kind" in item["picked_because"] for item in stored["items"])
    assert not {first, ALIEN} & set(picks(client, limit=1000))
    assert picks(client, watchlist=True) == [second]
    because = client.get(f"/users/ada/recommendations?because_of={ALIEN}&explain=true").json()
    assert {item["picked_because"]["movie_id"] for item in because["items"]} == {ALIEN}


def test_a_repeated_or_older_event_changes_nothing_and_is_no_arrival(owner, settings):
    batch = (ALIEN, "like"), (ALIEN, "dislike"), (MATRIX, "watch", 500), (str(MATRIX), "watch", 400)
    counted = owner.get(f"/movies/{ALIEN}").json()["rating_count"]
    assert send(owner, *batch).json() == {"stored": 3}
    before, service = listed(owner), Service(settings)
    read_at = service.dataset().read_at
    send(owner, *batch, (MATRIX, "watch"))
    assert listed(owner) == before
    assert [row["kind"] for row in before] == ["dislike", "like", "watch"]
    assert [len(service.database.read(arrivals.latest, t)) for t in (0, read_at)] == [3, 0]
    assert owner.get(f"/movies/{ALIEN}").json()["rating_count"] == counted


def test_the_last_verdict_stands_and_no_watch_erases_it(owner):
    for kind in ("like", "dislike", "like", "rating", "dislike", "rating", "dislike"):
        if kind == "rating":
            owner.put(f"/users/ada/ratings/{ALIEN}", json={"rating": 5})
        else:
            send(owner, (ALIEN, kind))
        assert verdict(owner) == [kind]
    send(owner, (ALIEN, "watch"))
    assert verdict(owner) == ["dislike"]
    assert owner.delete(f"/users/ada/events/{ALIEN}/dislike").status_code == 204
    assert verdict(owner) == ["rating"]
    owner.delete("/users/ada")
    owner.post("/users", json={"user_id": "ada"})
    assert (listed(owner), verdict(owner)) == ([], [])


def test_a_verdict_with_no_time_reverses_one_from_a_clock_that_is_ahead(owner):
    send(owner, (ALIEN, "like", int(time.time()) + 300))
    send(owner, (ALIEN, "dislike"))
    assert verdict(owner) == ["dislike"]
    before = listed(owner)
    send(owner, (ALIEN, "dislike"))
    assert listed(owner) == before


@pytest.mark.parametrize(
    ("user_id", "bad", "status"),
    [("ada", (1, "seen"), 422), ("ada", ("starters", "watch"), 422), ("1", (1, "watch"), 409)],
)
def test_a_bad_event_stores_nothing(owner, user_id, bad, status):
    assert send(owner, ("new", "watch"), bad, user_id=user_id).status_code == status
    assert [owner.get(path).status_code for path in ("/users/ada", "/movies/new")] == [404, 404]


def test_a_private_placeholder_turns_ids_to_text_for_the_keys_holder_alone(client, owner):
    def ids(caller):
        pairs = [{"user_id": 1, "movie_id": movie_id} for movie_id in (str(ALIEN), 77)]
        rows = caller.post("/predict/batch", json={"pairs": pairs}).json()["predictions"]
        for path in ("/movies", "/trending", "/users/1/ratings", "/users/1/recommendations"):
            rows += caller.get(path).json()["items"]
        return [row["movie_id"] for row in rows]

    before = ids(client)
    send(owner, ("secret-film", "click"), (GODFATHER, "click"))
    assert ids(client) == before
    assert client.get("/movies/secret-film").status_code == 404
    assert {type(one) for one in before} == {int}
    assert {type(one) for one in ids(owner) + [row["movie_id"] for row in listed(owner)]} == {str}
    owner.put("/movies/secret-film", json={"title": "Open (2030)"})
    assert ids(client)[:2] == [str(ALIEN), "77"]
    owner.put("/movies/secret-film", json={"title": "Movie secret-film"})
    assert client.get("/movies/secret-film").status_code == 404


@pytest.fixture
def places(owner, settings):
    """Where a new film, 77, stands in /trending and in Ada's picks, on a second worker."""
    public = settings.model_copy(update={"public": True})
    service = Service(public)
    owner.put("/movies/77", json={"title": "Sleeper (1990)", "genres": ["Sci-Fi"]})
    send(owner, (STAR_WARS, "like"))
    with TestClient(create_app(public, service)) as worker:

        def places(headers=owner.headers, user_id="ada"):
            service.follow_trend()
            paths = ("/trending", f"/users/{user_id}/recommendations")
            lists = (worker.get(f"{path}?limit=1000", headers=headers).json() for path in paths)
            return [[item["movie_id"] for item in one["items"]].index(77) for one in lists]

        yield places


def catch_on(owner):
    fans = [f"fan-{number}" for number in range(60)]
    for fan in fans:
        send(owner, (77, "watch"), user_id=fan)
    return fans


def test_the_trend_follows_many_users_but_not_one_and_only_with_the_key(owner, places):
    before, keyless = places(), places(None, "1")
    send(owner, (77, "click"), (77, "watchlist"), (77, "watch"), (77, "like"), user_id="fan")
    alone = places()
    assert (alone[0], min(alone) >= 10) == (before[0], True)
    fans = catch_on(owner)
    trending, picked = places()
    assert (trending, picked < alone[1]) == (0, True)
    assert places(None, "1") == keyless
    owner.put("/movies/78", json={"title": "Another (2030)"})
    assert places()[0] == 0
    for fan in fans:
        owner.delete(f"/users/{fan}")
    assert places()[0] == before[0]


def test_a_film_that_catches_on_reaches_other_users_top_ten(owner, places):
    catch_on(owner)
    assert max(places()) < 10
