"""The empty FastAPI route, of which every rate over HTTP is given as a share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from benchmarks.load import Rate, rate, server
from benchmarks.workloads import prediction

HEADER = ["request", "per second", "of the empty route", "p99"]
UVICORN = (sys.executable, "-m", "uvicorn", "--no-access-log", "--port", "{port}")


class Yardstick:
    """A shared machine's speed drifts, so the route is measured before and after each row."""

    def __init__(self, client: httpx2.Client) -> None:
        self._client = client
        self.latest = self._measure()

    def row(self, name: str, measured: Rate) -> list[Any]:
        before, self.latest = self.latest, self._measure()
        return cells(name, measured, (before.per_second + self.latest.per_second) / 2)

    def _measure(self) -> Rate:
        return rate(self._client, [prediction({"user_id": 1, "movie_id": 1})], warm_up=1)


def cells(name: str, measured: Rate, empty_rate: float) -> list[Any]:
    p99 = f"{measured.p99_ms:.1f} ms" if measured.p99_ms else ""
    return [name, f"{measured.per_second:,.0f}", f"{measured.per_second / empty_rate:.0%}", p99]


@contextmanager
def empty_route() -> Iterator[Yardstick]:
    with server(*UVICORN, "benchmarks.peers.empty_service:app", ready="/docs") as served:
        yield Yardstick(served.client)
