"""On PostgreSQL, a write waits only for another of the same user, or one that adds its movie."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from fastapi.testclient import TestClient

from app.errors import ConflictError
from app.main import create_app
from app.service.importing import import_source
from app.settings import Settings
from app.store import events, ratings, sources, users
from app.store.database import Database
from ml.data.records import Kind, Rating
from ml.progress import quiet
from tests.helpers import ALIEN, MATRIX, wait_for
from tests.operations.traffic import assert_consistent

SECONDS = 30  # A write that has to wait for the test would take for ever.


@pytest.fixture
def settings(tmp_path, cluster):
    settings = Settings(home=tmp_path, database_url=cluster.create(), api_key="key")
    (tmp_path / "first.csv").write_text(f"user,movie,rating\nada,{ALIEN},1\nbo,{MATRIX},1\n")
    with closing(Database.open(settings)) as database:
        import_source(settings, database, str(tmp_path / "first.csv"), quiet)
    return settings


@pytest.fixture
def database(settings):
    with closing(Database.open(settings)) as database:
        yield database
        assert_consistent(database)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(40) as pool:
        yield pool


@pytest.fixture
def start_import(settings, database, pool):
    def start(rows, progress=quiet, merge=True):
        (path := settings.home / "next.csv").write_text(f"user,movie,rating,timestamp\n{rows}")
        return pool.submit(import_source, settings, database, str(path), progress, merge=merge)

    return start


@contextmanager
def held_open(start_import, rows):
    reached, released = threading.Event(), threading.Event()

    def progress(stage, done):
        if stage == "Storing ratings":
            reached.set()
            released.wait()

    importing = start_import(rows, progress)
    try:
        assert reached.wait(SECONDS), importing.result(0)
        yield
    finally:
        released.set()
    importing.result(SECONDS)


def rate(owner, user_id, movie_id, stars):
    path = f"/users/{user_id}/ratings/{movie_id}"
    return owner.put(path, json={"rating": stars}).raise_for_status()


def watch(owner, *pairs):
    rows = [{"user_id": user, "movie_id": movie, "kind": "watch"} for user, movie in pairs]
    return owner.post("/events", json={"events": rows}).raise_for_status()


def rated(owner, user_id):
    items = owner.get(f"/users/{user_id}/ratings").json()["items"]
    return {item["movie_id"]: item["rating"] for item in items}


def write_as_others(owner):
    """Touch all that could be a hot row: a movie's count, the revisions, and new keys."""
    rate(owner, "bo", ALIEN, 2)
    watch(owner, ("newcomer", 555))
    rate(owner, "newcomer", 555, 3)
    owner.delete("/users/bo").raise_for_status()


def is_waiting(database):
    sql = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = "
    with database.reading() as connection:
        return connection.exec_driver_sql(f"{sql} 'Lock'").first()


def test_others_write_while_an_import_is_open(owner, start_import, pool):
    crowd = [f"late-{number}" for number in range(20)]  # More than a worker has threads.
    rows = "".join(f"{user_id},{m},4,100\n" for user_id in ("ada", *crowd) for m in (ALIEN, 777))
    with held_open(start_import, rows):
        blocked = [pool.submit(rate, owner, user_id, MATRIX, 5) for user_id in ("ada", *crowd)]
        blocked.append(pool.submit(watch, owner, ("cy", 777)))
        time.sleep(0.5)
        pool.submit(write_as_others, owner).result(SECONDS)
        assert not any(write.done() for write in blocked)
    for write in blocked:
        write.result(SECONDS)
    assert rated(owner, "ada") == rated(owner, "late-0") == {ALIEN: 4, 777: 4, MATRIX: 5}
    counts = [owner.get(f"/movies/{m}").json()["rating_count"] for m in (ALIEN, MATRIX, 555, 777)]
    assert counts == [21, 21, 1, 21]


def test_others_write_while_one_users_write_is_open_and_hers_keep_order(owner, database, pool):
    with database.writing(of_users=True) as held:
        events.put(held, [events.Event("ada", 888, Kind.WATCH)])
        ratings.put(held, [("ada", Rating(MATRIX, 3))])
        blocked = []
        for stars in (2, 3, 4):
            blocked.append(pool.submit(rate, owner, "ada", ALIEN, stars))
            time.sleep(0.3)
        pool.submit(write_as_others, owner).result(SECONDS)
        assert not any(write.done() for write in blocked)
        before = database.read(sources.read_home).users_revision
    assert database.read(sources.read_home).users_revision != before
    for write in blocked:
        write.result(SECONDS)
    assert rated(owner, "ada") == {ALIEN: 4, MATRIX: 3}
    assert owner.get("/movies/888").is_success  # Its key is older than 555's, but its commit newer.


def test_an_import_respects_a_deletion_that_commits_under_it(owner, database, start_import):
    with database.writing(of_users=True) as held:
        users.remove(held, "ada")
        ratings.remove(held, "bo", MATRIX)
        importing = start_import(f"ada,{MATRIX},4,100\nbo,{MATRIX},4,100\nbo,{ALIEN},4,100\n")
        wait_for(lambda: is_waiting(database))
    assert "--restore-deleted): 2" in importing.result(SECONDS)
    assert (owner.get("/users/ada").status_code, rated(owner, "bo")) == (404, {ALIEN: 4})


def test_an_import_sees_a_user_who_is_added_under_it(database, start_import):
    with database.writing(of_users=True) as held:
        ratings.put(held, [("cy", Rating(ALIEN, 5))])
        importing = start_import(f"cy,{MATRIX},4,100\n", merge=False)
        wait_for(lambda: is_waiting(database))
    with pytest.raises(ConflictError, match="--merge"):
        importing.result(SECONDS)


def test_an_import_that_loses_a_deadlock_starts_again(owner, database, start_import):
    with database.reading() as connection:  # Whoever looks for the deadlock first loses it.
        name = database.engine.url.database
        connection.exec_driver_sql(f"ALTER DATABASE {name} SET deadlock_timeout = '4s'")
    database.close()
    with database.writing(of_users=True) as held:
        held.exec_driver_sql("SET LOCAL deadlock_timeout = '20s'")
        events.put(held, [events.Event("bo", 777, Kind.WATCH)])
        importing = start_import("ada,777,4,100\n")
        wait_for(lambda: is_waiting(database))
        ratings.put(held, [("ada", Rating(MATRIX, 5))])
    importing.result(SECONDS)
    assert rated(owner, "ada") == {ALIEN: 1, MATRIX: 5, 777: 4}


def test_two_workers_that_fight_over_users_and_movies_lose_nothing(owner, settings, database, pool):
    def fight(worker, number):
        rng = random.Random(number)
        for turn in range(8):
            user_ids = rng.sample(["ada", "bo", f"new-{turn}"], 3)
            movie_ids = rng.sample([1000 + turn, 2000 + turn, 3000 + number * 8 + turn], 3)
            watch(worker, *((user_id, movie_id) for user_id in user_ids for movie_id in movie_ids))
            rate(worker, user_ids[0], movie_ids[0], 4)

    with TestClient(create_app(settings), headers=owner.headers) as other:
        list(pool.map(fight, [owner, other] * 4, range(8)))
        for worker in (owner, other):
            assert worker.get("/movies").json()["total"] == 2 + 16 + 64
    assert owner.get("/users/ada").json()["event_count"] == 16 + 64
