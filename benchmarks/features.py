"""Time every other feature, one call at a time, on small and large inputs."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import ml
from app.store.registry import Registry
from benchmarks import shelves
from benchmarks.load import Request, median_seconds, server
from benchmarks.measuring import MATINEE, best_of, in_ms, run
from benchmarks.workloads import Workloads
from ml.titles.normalising import display_title

LENGTHS = (0, 5, 100, 1000, 5000)
BY_LENGTH_HEADER = ["history length", *(f"{length:,}" for length in LENGTHS)]


def tables(dataset: ml.Dataset, home: Path) -> Iterator[tuple[list[str], list[list[Any]]]]:
    # Movies are added so that a history can be longer than ml-1m's catalogue.
    added = [ml.Movie(900_000 + n, f"Added {n} (2001)", 2001, ("Drama",)) for n in range(1200)]
    work = Workloads(len(dataset.users), [movie.movie_id for movie in (*dataset.movies, *added)])
    yield ["command, as a whole process", "cost"], list(_commands(work, home))

    registry = Registry(home / "models")
    model = registry.load(registry.version() or "", dataset.fingerprint).with_movies(added)

    def in_python(method: Callable[..., object], length: int, *arguments: Any) -> str:
        histories = ([tuple(row.values()) for row in work.history(length)] for _ in range(15))
        return in_ms(median(best_of(1, partial(method, h, *arguments)) for h in histories))

    with server(MATINEE, "serve", "--home", home, "--port", "{port}") as served:
        client = served.client
        rows = [{"movie_id": m.movie_id, "title": m.title, "genres": m.genres} for m in added]
        client.post("/movies", json={"movies": rows}).raise_for_status()

        def over_http(
            method: str, path: Callable[[int], str], body: Callable[[], Any] | None
        ) -> str:
            requests = (Request(method, path(n), body() if body else None) for n in range(1, 16))
            return in_ms(median_seconds(client, requests))

        def inline(path: str, length: int, **more: Any) -> str:
            return over_http(
                "POST", lambda _: path, lambda: {"ratings": work.history(length)} | more
            )

        by_length: dict[str, Callable[[int], str]] = {
            "`model.predict`": lambda n: in_python(model.predict, n, 1),
            "`model.recommend`": lambda n: in_python(model.recommend, n),
            "`POST /predict`": lambda n: inline("/predict", n, movie_id=1),
            "with `explain`": lambda n: inline("/predict", n, movie_id=1, explain=True),
            "`POST /recommendations`": lambda n: inline("/recommendations", n),
            "with `explain`, as the page asks": lambda n: inline(
                "/recommendations", n, explain=True
            ),
        }
        yield BY_LENGTH_HEADER, [[name, *map(time, LENGTHS)] for name, time in by_length.items()]

        titles = [
            f'"{display_title(m.title).replace(chr(34), "")}",{m.year},4' for m in dataset.movies
        ]

        def group(size: int) -> dict[str, Any]:
            return {"group": [{"user_id": pair["user_id"]} for pair in work.pairs(size)]}

        def export(rows: int) -> str:
            return "\n".join(["Name,Year,Rating", *(titles * 2)[:rows], ""])

        def ratings() -> dict[str, Any]:
            return {
                "ratings": [
                    p | {"user_id": f"u{p['user_id']}", "rating": 4} for p in work.pairs(10_000)
                ]
            }

        others: list[tuple[str, str, Callable[[int], str], Callable[[], Any] | None]] = [
            ("the picks page", "GET", lambda _: "/", None),
            ("the report with its curves", "GET", lambda _: "/metrics?curves=true", None),
            ("picks for a group of 2", "POST", lambda _: "/recommendations", lambda: group(2)),
            ("picks for a group of 20", "POST", lambda _: "/recommendations", lambda: group(20)),
            ("store one rating", "PUT", lambda n: f"/users/ada/ratings/{n}", lambda: {"rating": 4}),
            ("store 10,000 ratings", "POST", lambda _: "/ratings", ratings),
            (
                "import an export of 100",
                "POST",
                lambda n: f"/users/a{n}/ratings/import",
                lambda: export(100),
            ),
            (
                "import an export of 5,000",
                "POST",
                lambda n: f"/users/b{n}/ratings/import",
                lambda: export(5000),
            ),
        ]
        yield ["request", "time"], [[name, over_http(*request)] for name, *request in others]  # type: ignore[arg-type]

    published = Workloads(len(dataset.users), [movie.movie_id for movie in dataset.movies])
    yield shelves.HEADER, shelves.rows(published, home)


def _commands(work: Workloads, home: Path) -> Iterator[list[Any]]:
    pairs = home / "pairs.csv"
    pairs.write_text("".join(f"{p['user_id']},{p['movie_id']}\n" for p in work.pairs(100_000)))
    for name, arguments in {
        "predict 1 2858": ["predict", 1, 2858],
        "predict --pairs, 100,000 rows": ["predict", "--pairs", pairs, "--out", home / "out.csv"],
        "recommend --all": ["recommend", "--all", "--out", home / "out.csv"],
        "evaluate --movie 2858": ["evaluate", "--movie", 2858],
        "export": ["export", home / "export"],
        "backup": ["backup", home / "backup"],
    }.items():
        yield [f"`matinee {name}`", run(MATINEE, *arguments, "--home", home)]
