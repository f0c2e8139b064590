"""Clients that mix reads and writes, and remember what was acknowledged."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2

from tests.helpers import AMERICAN_BEAUTY

MOVIES = range(10_001, 10_201)  # Ids of the sample.
MAX_ROUNDS = 20_000


class Traffic:
    def __init__(self):
        self.statuses, self.versions = Counter(), set()
        self.acknowledged = {}  # By user, then by movie.
        self.stale_reads, self.cut_off = 0, []
        self.stopping, self.lock = threading.Event(), threading.Lock()

    def act(self, owner, user_id):
        """Rate a movie, then check that the next answer, on whichever worker, knows of it."""
        rng, known = random.Random(user_id), self.acknowledged.setdefault(user_id, {})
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
                    own = reader.post("/predict", json={"user_id": user_id, "movie_id": movie_id})
                    picks = reader.get(f"/users/{rng.randint(1, 1500)}/recommendations")
                    other = reader.post(
                        "/predict", json={"user_id": 1, "movie_id": AMERICAN_BEAUTY}
                    )
                except httpx2.TransportError as error:
                    self.cut_off.append(error)
                    return
                with self.lock:
                    self.statuses.update(r.status_code for r in (put, own, picks, other))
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
