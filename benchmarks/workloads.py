"""Seeded requests for random users and movies."""

from typing import Any

import numpy as np

from benchmarks.load import Request


class Workloads:
    def __init__(self, users: int, movie_ids: list[Any]) -> None:
        self.users, self.movie_ids = users, movie_ids
        self.rng = np.random.default_rng(0)

    def pairs(self, count: int) -> list[dict[str, int]]:
        users = self.rng.integers(1, self.users + 1, count).tolist()
        movies = self.rng.choice(self.movie_ids, count).tolist()
        return [{"user_id": u, "movie_id": m} for u, m in zip(users, movies, strict=True)]

    def history(self, length: int) -> list[dict[str, Any]]:
        movies = self.rng.choice(self.movie_ids, min(length, len(self.movie_ids)), replace=False)
        return [
            {"movie_id": movie, "rating": movie % 5 + 1, "rated_at": 10**9 + 60 * place}
            for place, movie in enumerate(movies.tolist())
        ]

    def predictions(self) -> list[Request]:
        return list(map(prediction, self._many_pairs()))

    def inline_predictions(self) -> list[Request]:
        bodies = (
            {"ratings": self.history(100), "movie_id": p["movie_id"]} for p in self.pairs(2000)
        )
        return list(map(prediction, bodies))

    def recommendations(self) -> list[Request]:
        return list(map(top_ten, self._many_pairs()))

    def _many_pairs(self) -> list[dict[str, int]]:
        """Enough to hold nearly every user, or a cache would have an easier job."""
        return self.pairs(max(200_000, 4 * self.users))


def prediction(pair: dict[str, Any]) -> Request:
    return Request("POST", "/predict", pair)


def top_ten(pair: dict[str, Any]) -> Request:
    return Request("GET", f"/users/{pair['user_id']}/recommendations")
