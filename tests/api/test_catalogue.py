"""Syncing movies, and finding them by their details."""

import json

import pytest
from fastapi.testclient import TestClient

from app.api import bodies
from app.errors import SettingsError
from app.main import create_app
from app.settings import Settings
from app.store import movies, revisions
from tests.helpers import ALIEN, TOY_STORY

ARRIVAL = {
    "movie_id": "arrival",
    "title": "Arrival (2016)",
    "genres": ["Sci-Fi"],
    "imdb_id": "tt2543164",
    "tmdb_id": 329865,
    "directors": ["Denis Villeneuve"],
    "cast": ["Amy Adams"],
    "keywords": ["linguist"],
    "overview": "Ships land.\nWhy?",
    "runtime": 116,
}


def sync(owner, *changes):
    return owner.post("/movies", json={"movies": list(changes)})


def ids(client, path, **query):
    return [item["movie_id"] for item in client.get(path, params=query).json()["items"]]


def test_a_field_left_out_stays_and_null_clears_it(client, owner):
    assert sync(owner, ARRIVAL).json() == {"stored": 1, "added": 1, "changed": 0}
    assert sync(owner, ARRIVAL).json() == {"stored": 1, "added": 0, "changed": 0}
    stored = client.get("/movies/arrival").json()
    assert stored == stored | ARRIVAL | {"year": 2016}
    sync(owner, {"movie_id": "arrival", "title": "Arrival", "cast": None, "runtime": None})
    stored |= {"title": "Arrival", "cast": [], "runtime": None}
    assert client.get("/movies/arrival").json() == stored
    replaced = owner.put("/movies/arrival", json={"title": "Arrival"}).json()
    assert replaced == stored | {"year": None, "genres": []}


@pytest.mark.parametrize(
    ("bad", "status"),
    [
        ({"movie_id": 77}, 422),
        ({"movie_id": ALIEN, "title": None}, 422),
        ({"movie_id": ALIEN, "cast": ["a"] * 201}, 422),
        ({"movie_id": ALIEN, "overview": "\0"}, 422),
        ({"movie_id": ALIEN, "imdb_id": "78748"}, 422),
        ({"movie_id": TOY_STORY, "title": "Heat (1995)"}, 409),
        ({"movie_id": TOY_STORY, "year": 2030}, 409),
    ],
)
def test_one_bad_movie_stores_none(owner, bad, status):
    assert sync(owner, ARRIVAL, bad).status_code == status
    assert owner.get("/movies/arrival").status_code == 404


def test_every_list_is_filtered_by_details(client, owner):
    sync(owner, ARRIVAL)
    for path in ("/movies", "/trending", f"/movies/{ALIEN}/similar", "/users/1/recommendations"):
        for query in ({"person": "amy adams"}, {"keyword": "Linguist"}, {"max_runtime": 116}):
            assert ids(client, path, **query) == ["arrival"], (path, query)
        assert ids(client, path, person="Denis Villeneuve", max_runtime=115) == []
    for query in ({"imdb_id": "tt02543164"}, {"tmdb_id": 329865}, {"q": "villeneuve"}):
        assert ids(client, "/movies", **query) == ["arrival"]


def test_a_worker_reads_only_what_changed_unless_it_is_far_behind(client, owner, monkeypatch):
    read, every = [], movies.every
    assert ids(client, "/movies", q="zyzzyva") == []
    monkeypatch.setattr(movies, "every", lambda db: read.append(1) or every(db))
    monkeypatch.setattr(revisions, "CHANGES_KEPT", 2)
    for numbers, whole_readings in (((77, 78), 0), ((79, 80, 81), 1)):
        for number in numbers:
            sync(owner, {"movie_id": number, "title": "Zyzzyva"})
        assert ids(client, "/movies", q="zyzzyva") == list(range(77, numbers[-1] + 1))
        assert len(read) == whole_readings


def test_the_fullest_sync_passes_the_check_of_structure():
    names = {field: ["A Name"] * 25 for field in ("genres", "directors", "cast", "keywords")}
    body = json.dumps({"movies": [ARRIVAL | names] * 10_000}).encode()
    assert bodies.check_structure(body) is None


def test_only_listed_origins_may_call_from_a_browser(client, home):
    def allowed(caller, origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        asking["Access-Control-Request-Headers"] = "authorization,content-type"
        answer = caller.options("/events", headers=asking)
        return answer.is_success and answer.headers["access-control-allow-origin"] == origin

    listing = Settings(home=home, cors_origins="https://a.example/, https://b.example")
    with TestClient(create_app(listing)) as open_to_some:
        assert [allowed(open_to_some, f"https://{n}.example") for n in "abc"] == [True, True, False]
    assert not allowed(client, "https://a.example")
    with pytest.raises(SettingsError, match="not an origin"):
        Settings.load(cors_origins="a.example")
