"""A home with as many films as the largest MovieLens edition, and the stall when one changes."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

import httpx2
import numpy as np
import pandas as pd

from benchmarks.load import Request, median_seconds
from benchmarks.measuring import MATINEE, run
from benchmarks.workloads import Workloads, top_ten
from ml.sources.sample import long_tailed_dataset

FILMS, USERS, RATINGS = 87_000, 1000, 150_000
SETTLING_SECONDS = 0.3  # Some of a change's work is left to the requests that follow it.


def details(count: int, seed: int = 0) -> list[dict[str, Any]]:
    """Made-up details for so many movies. As in life, a few names and words are common."""
    rng = np.random.default_rng(seed)

    def names(kind: str, pool: int, each: int) -> list[list[str]]:
        ranks = pool ** rng.random((count, each)) + rng.integers(0, pool // 100, (count, each))
        return [[f"{kind}{rank}" for rank in row] for row in ranks.astype(int).tolist()]

    columns: dict[str, list[Any]] = {
        "directors": names("Director ", 40_000, 1),
        "cast": names("Actor ", 300_000, 8),
        "keywords": names("keyword ", 20_000, 6),
        "overview": list(map(" ".join, names("word", 60_000, 30))),
        "runtime": rng.integers(70, 180, count).tolist(),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def make_home(home: Path) -> Workloads:
    dataset, folder = long_tailed_dataset(USERS, FILMS, RATINGS), home.with_name("large-files")
    folder.mkdir()
    movies = pd.DataFrame(
        {"movie_id": movie.movie_id, "title": movie.title, "genres": movie.genres} | more
        for movie, more in zip(dataset.movies, details(FILMS), strict=True)
    )
    lists = {n: movies[n].map("|".join) for n in ("genres", "directors", "cast", "keywords")}
    movies.assign(**lists).to_csv(folder / "movies.csv", index=False)
    dataset.ratings.to_csv(folder / "ratings.csv", index=False)
    run(MATINEE, "import", folder, "--home", home)
    run(MATINEE, "train", "--home", home)
    return Workloads(USERS, movies["movie_id"].tolist())


def stall(
    client: httpx2.Client, writer: httpx2.Client, work: Workloads, changes: Iterable[Request]
) -> tuple[float, float]:
    """The longest wait for a top 10 round each change: the median of those, and the worst."""
    users = cycle(work.pairs(20))

    def change(request: Request) -> None:
        median_seconds(writer, [request])
        time.sleep(SETTLING_SECONDS)

    def longest_wait(request: Request) -> float:
        with ThreadPoolExecutor(1) as thread:
            changing, waits = thread.submit(change, request), []
            while not changing.done():
                waits.append(median_seconds(client, [top_ten(next(users))]))
            changing.result()
        return max(waits)

    waits = list(map(longest_wait, changes))
    return median(waits), max(waits)
