"""Time each shelf, filter and look-up, on real histories and on a large catalogue."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import httpx2

from benchmarks import large_catalogue
from benchmarks.large_catalogue import FILMS, details
from benchmarks.load import Request, median_seconds, server
from benchmarks.measuring import MATINEE, in_ms
from benchmarks.workloads import Workloads

HEADER = ["request", "ml-1m", f"{FILMS:,} films"]
CALLS = 15
NEW_IDS = 2_000_000
_PICKS = "/users/{user}/recommendations"
# Each call is for another user, so that no list is a remembered one.
READS = {
    "top 10, a user not asked for before": _PICKS,
    "with `explain` and `picked_because`": _PICKS + "?explain=true",
    "`because_of`": _PICKS + "?because_of={movie}",
    "`watchlist`": "/users/planner-{movie}/recommendations?watchlist=true",
    "by `genre` and `year_from`": _PICKS + "?genre=Comedy&year_from=1990",
    "by `person`": _PICKS + "?person=Actor {user}",
    "by `keyword`": _PICKS + "?keyword=keyword {movie}",
    "by `max_runtime`": _PICKS + "?max_runtime=90",
    "trending": "/trending",
    "similar movies": "/movies/{movie}/similar",
    "search, one letter": "/movies?q={letter}",
    "search, with a typo": "/movies?q=godfater",
    "search for a person": "/movies?q=actor {user}",
    "a page of the catalogue": "/movies?offset={user}",
    "look up a `tmdb_id`": "/movies?tmdb_id={movie}",
    "a page of 100 events": "/users/planner-{movie}/events",
}


def rows(work: Workloads, home: Path) -> list[list[str]]:
    """ml-1m has no details, so the movies of that home are given some."""
    large_home, columns = home.with_name("large"), []
    for folder, workloads in {
        home: work,
        large_home: large_catalogue.make_home(large_home),
    }.items():
        serve = MATINEE, "serve", "--home", folder, "--port", "{port}"
        with server(*serve) as served, server(*serve) as replica:
            _describe(served.client, workloads.movie_ids[:4000], with_details=folder == home)
            columns.append(dict(_times(served.client, replica.client, workloads)))
    return [[name, *(column[name] for column in columns)] for name in columns[0]]


def _describe(client: httpx2.Client, movie_ids: list[int], *, with_details: bool) -> None:
    movies = [
        {"movie_id": movie_id, "tmdb_id": movie_id} | (more if with_details else {})
        for movie_id, more in zip(movie_ids, details(len(movie_ids)), strict=True)
    ]
    client.post("/movies", json={"movies": movies}).raise_for_status()


def _times(
    client: httpx2.Client, replica: httpx2.Client, work: Workloads
) -> Iterator[tuple[str, str]]:
    calls, users, new_ids = range(1, CALLS + 1), count(1), count(NEW_IDS)
    events = [
        {"user_id": f"planner-{n}", "movie_id": row["movie_id"], "kind": kind}
        for n in calls
        for row, kind in zip(
            work.history(100), ("watch", "click", "like", "watchlist") * 25, strict=True
        )
    ]
    client.post("/events", json={"events": events}).raise_for_status()
    for name, path in READS.items():
        paths = (path.format(user=next(users), movie=n, letter=chr(96 + n)) for n in calls)
        yield name, in_ms(median_seconds(client, (Request("GET", one) for one in paths)))

    def added(size: int) -> Request:
        ids = [next(new_ids) for _ in range(size)]
        movies = [
            {"movie_id": one, "title": f"Added {one} (2001)", "genres": ["Drama"]} | more
            for one, more in zip(ids, details(size, seed=ids[0]), strict=True)
        ]
        return Request("POST", "/movies", {"movies": movies})

    def edited() -> Request:
        movie: dict[str, Any] = {"movie_id": work.pairs(1)[0]["movie_id"]}
        return Request("POST", "/movies", {"movies": [movie | details(1, next(new_ids))[0]]})

    def unsynced() -> Request:
        event = {"user_id": "early-bird", "movie_id": next(new_ids), "kind": "click"}
        return Request("POST", "/events", {"events": [event]})

    changes: dict[str, tuple[httpx2.Client, Callable[[], Request]]] = {
        "a movie's details change": (client, edited),
        "a movie is added": (client, lambda: added(1)),
        "an event names an unknown movie": (client, unsynced),
        "a movie is added through another worker": (replica, lambda: added(1)),
    }
    for name, (writer, change) in changes.items():
        usual, worst = large_catalogue.stall(client, writer, work, [change() for _ in range(5)])
        yield f"the longest wait when {name}", f"{in_ms(usual)}, at worst {in_ms(worst)}"
    yield "`POST /movies`, 1,000 new ones", in_ms(median_seconds(client, map(added, [1000] * 3)))
