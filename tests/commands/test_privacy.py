"""Nothing that a caller with no key gets depends on private users or their ratings."""

import re
import shutil
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from app.access import api_key
from app.main import create_app
from app.settings import Settings
from app.store import datasets, events, users
from app.store.database import Database
from ml.data.records import Kind
from ml.progress import quiet
from tests.helpers import ALIEN, LETTERBOXD, MATRIX, dataset_of, inline, serving

UNLISTED, OBSCURE = 900_000, 10_200
PATHS = (
    "/movies?limit=1000",
    "/movies?q=the&limit=1000",
    f"/movies/{UNLISTED}",
    f"/movies/{ALIEN}/similar",
    "/movies/starters",
    "/genres",
    "/users?offset=1490",
    "/users/1/recommendations",
    "/metrics?curves=true",
)


def everything_seen(settings, **headers):
    with TestClient(create_app(settings), headers=headers) as client:
        answers = [client.get(path) for path in PATHS]
        answers += [
            client.post("/predict", json={"ratings": [], "movie_id": movie_id, "model": model})
            for movie_id in (OBSCURE, UNLISTED)
            for model in ("blend", "naive_bayes")
        ]
        answers.append(client.post("/recommendations", json={"ratings": inline({MATRIX: 5})}))
        answers.append(client.post("/ratings/match", content=LETTERBOXD))
        version = re.findall("matinee_model_info{.*", client.get("/metrics/prometheus").text)
    return [answer.text for answer in answers] + version


def add_private_users(settings):
    rows = [(f"private-{n}", movie, 5) for n in range(400) for movie in (OBSCURE, ALIEN, MATRIX)]
    dataset = dataset_of([*rows, ("ada", UNLISTED, 5)])
    with closing(Database.open(settings)) as database, database.writing() as connection:
        datasets.save(connection, dataset, "mine.csv", quiet)


def test_before_and_after_training(matinee, home, use_database):
    use_database("sample")
    settings = Settings(home=home)
    key = {"Authorization": f"Bearer {api_key(settings)}"}
    before = everything_seen(settings)
    assert everything_seen(settings, **key) == before

    add_private_users(settings)
    assert everything_seen(settings) == before
    for day in range(1, 5):  # Enough to prune the first model, were it not in use.
        (home / "models" / f"2999010{day}-000000-abcd").mkdir()
    matinee("train", home=home)
    assert everything_seen(settings) == before
    with_key = everything_seen(settings, **key)
    assert all(with_key[at] != before[at] for at in (0, 2, 3, -1))


def test_an_owner_who_opens_the_home_opens_its_model_but_no_live_count(matinee, home):
    settings = Settings(home=home, public=True)
    before = everything_seen(settings)
    add_private_users(settings)
    assert everything_seen(settings) == before
    matinee("train", home=home)
    assert everything_seen(settings)[-1] != before[-1]


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_home_with_no_published_model_named_finds_or_trains_one(matinee, home, model, is_kept):
    """As 0.1.0 or a restored backup leaves it."""

    def seen(client):
        answer = client.post("/predict", json={"ratings": [], "movie_id": OBSCURE}).json()
        return answer["probability"], client.get("/movies?limit=1000").text

    with TestClient(create_app(Settings(home=home))) as client:
        before = seen(client)
    add_private_users(Settings(home=home))
    matinee("train", home=home)
    (home / "models" / "PUBLISHED").unlink()
    if not is_kept:
        shutil.rmtree(home / "models" / model.version)
    with serving(home) as server:
        assert seen(server.connect()) == before
        assert ("on the published data alone" in server.log) != is_kept


def test_a_deleted_users_placeholder_stays_private_after_training(matinee, home):
    settings = Settings(home=home)
    before = everything_seen(settings)
    with closing(Database.open(settings)) as database:
        database.write(events.put, [events.Event("ada", UNLISTED, Kind.WATCH)])
        database.write(users.remove, "ada")
    matinee("train", home=home)
    assert everything_seen(settings) == before
