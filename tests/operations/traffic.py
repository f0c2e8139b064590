"""Clients that mix reads and writes, and remember what was acknowledged."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2

from app.store import histories, movies
from tests.helpers import AMERICAN_BEAUTY

MOVIES = range(10_001, 10_201)  # Ids of the sample.
KINDS = ("watch", "watchlist", "click")  # None of them overrules a rating.
REQUESTS_PER_ROUND = 5
MAX_ROUNDS = 20_000


class Traffic:
    def __init__(self):
        self.statuses, self.versions = Counter(), set()
        self.acknowledged = {}  # By user, then by movie.
        self.events = {}  # By user, the acknowledged pairs of movie and kind.
        self.stale_reads, self.cut_off = 0, []
        self.stopping, self.lock = threading.Event(), threading.Lock()

    def act(self, owner, user_id):
        """Send a rating and an event, and check that the next answer, on any worker, knows."""
        rng, known = random.Random(user_id), self.acknowledged.setdefault(user_id, {})
        done = self.events.setdefault(user_id, set())
        options = {
            "base_url": owner.base_url,
            "headers": owner.headers,
            "timeout": 60,
            "verify": False,
        }
        with httpx2.Client(**options) as writer, httpx2.Client(**options) as reader:
            for _ in range(MAX_ROUNDS):
                movie_id, stars = rng.choice(MOVIES), rng.randint(1, 5)
                known.pop(movie_id, None)  # If no answer comes, either rating may be stored.
                try:
                    put = writer.put(f"/users/{user_id}/ratings/{movie_id}", json={"rating": stars})
                    if put.is_success:
                        known[movie_id] = stars
                    event = {"user_id": user_id, "movie_id": movie_id, "kind": rng.choice(KINDS)}
                    post = writer.post("/events", json={"events": [event]})
                    if post.is_success:
                        done.add((movie_id, event["kind"]))
                    own = reader.post("/predict", json={"user_id": user_id, "movie_id": movie_id})
                    picks = reader.get(f"/users/{rng.randint(1, 1500)}/recommendations")
                    other = reader.post(
                        "/predict", json={"user_id": 1, "movie_id": AMERICAN_BEAUTY}
                    )
                except httpx2.TransportError as error:
                    self.cut_off.append(error)
                    return
                with self.lock:
                    self.statuses.update(r.status_code for r in (put, post, own, picks, other))
                    self.stale_reads += put.is_success and own.json().get("rated") != stars
                    self.versions.add(other.json().get("model_version"))
                if self.stopping.is_set():
                    return

    def assert_flawless(self):
        assert (set(self.statuses), self.stale_reads, self.cut_off) == ({200}, 0, [])

    def assert_nothing_lost(self, owner):
        for user_id, known in self.acknowledged.items():
            rows = owner.get(f"/users/{user_id}/ratings?limit=1000").json().get("items", [])
            assert known.items() <= {row["movie_id"]: row["rating"] for row in rows}.items()
            rows = owner.get(f"/users/{user_id}/events?limit=1000").json().get("items", [])
            assert self.events[user_id] <= {(row["movie_id"], row["kind"]) for row in rows}


def assert_consistent(database):
    """The packed histories and the rating counts are what the tables say."""

    def packed():
        return {key: one.tobytes() for key, one in histories.of(connection, keys) if len(one)}

    with database.writing() as connection:
        keys = connection.exec_driver_sql("SELECT user_key FROM users").scalars().all()
        stored = packed()
        histories.repack(connection, keys)
        assert stored == packed()
        counted = connection.exec_driver_sql("SELECT movie_key, count(*) FROM ratings GROUP BY 1")
        kept = {row.key: row.rating_count for row in movies.every(connection) if row.rating_count}
        assert kept == dict(counted.all())


@contextmanager
def traffic(owner, clients, prefix="client"):
    load = Traffic()
    with ThreadPoolExecutor(clients) as pool:
        acting = [pool.submit(load.act, owner, f"{prefix}-{number}") for number in range(clients)]
        try:
            yield load
        finally:
            load.stopping.set()
    for client in acting:
        client.result()
