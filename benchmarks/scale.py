"""Import, train and serve generated data in the shapes of the large editions, beside ml-1m.

python -m benchmarks.scale path/to/ml-1m [10m] [32m]
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from statistics import median

import httpx2
import pandas as pd

import ml
from benchmarks.load import Request, Served, median_seconds, rate, server
from benchmarks.measuring import MATINEE, peak_megabytes, print_columns, run
from benchmarks.workloads import Workloads, prediction
from ml.sources.sample import long_tailed_dataset

# Viewers, movies and ratings.
SHAPES = {
    "10m": (70_000, 10_000, 10_000_000),
    "32m": (200_000, 87_000, 32_000_000),
}


def generate(shape: tuple[int, int, int], folder: Path) -> None:
    dataset = long_tailed_dataset(*shape)
    dataset.ratings.astype({"rated_at": int}).to_csv(folder / "ratings.csv", index=False)
    rows = [(movie.movie_id, movie.title, "|".join(movie.genres)) for movie in dataset.movies]
    pd.DataFrame(rows, columns=["id", "title", "genres"]).to_csv(folder / "movies.csv", index=False)


class Column:
    """One data set in a home of its own, and what has been measured of it."""

    def __init__(self, source: Path, home: Path, work: Workloads) -> None:
        self.home, self.work = home, work
        imported = run(MATINEE, "import", source, "--home", home)
        trained = run(MATINEE, "train", "--home", home)
        output = subprocess.check_output([MATINEE, "evaluate", "--json", "--home", home])
        self.report = json.loads(output)
        ratings, users, movies = map(self.report["dataset"].get, ("ratings", "users", "movies"))
        sizes = [sum(f.stat().st_size for f in home.glob(g)) for g in ("*.db", "models/*/*")]
        self.figures = {
            "ratings, users, movies": f"{ratings / 1e6:.1f} million, {users:,}, {movies:,}",
            "import": str(imported),
            "train": str(trained),
            "training seconds per million ratings": f"{trained.seconds / ratings * 1e6:.1f}",
            "database, model on disk": f"{sizes[0] / 1e6:,.0f} MB, {sizes[1] / 1e6:,.0f} MB",
        }

    def serving(self) -> AbstractContextManager[Served]:
        return server(MATINEE, "serve", "--home", self.home, "--port", "{port}")

    def measure(self, served: Served, predictions_per_second: float, baseline: float) -> None:
        regulars = rate(served.client, Workloads(6_040, self.work.movie_ids).predictions())
        top = rate(served.client, self.work.recommendations())
        self.figures |= {
            "start to the first answer": f"{served.start_seconds:.1f} s",
            "`/predict` per second, any user": f"{predictions_per_second:,.0f}",
            "as a share of ml-1m's": f"{predictions_per_second / baseline:.0%}",
            "`/predict` per second, 6,040 active users": f"{regulars.per_second:,.0f}",
            "top 10 per second, any user": f"{top.per_second:,.0f}",
            "a worker's peak memory": f"{peak_megabytes(served.pid):,.0f} MB",
        }
        for name, seconds in self._one_at_a_time(served.client):
            self.figures[name] = f"{1000 * seconds:,.0f} ms"

    def _one_at_a_time(self, client: httpx2.Client) -> Iterator[tuple[str, float]]:
        work, rounds = self.work, range(5)
        batches = (Request("POST", "/predict/batch", {"pairs": work.pairs(10_000)}) for _ in rounds)
        yield "a batch of 10,000 random pairs", median_seconds(client, batches)
        if self.report["dataset"]["name"] != "ml-1m":  # Its users are read-only.
            paths = ("/users/{user_id}/ratings/{movie_id}".format(**p) for p in work.pairs(15))
            puts = (Request("PUT", path, {"rating": 4}) for path in paths)
            yield "store one rating", median_seconds(client, puts)
            lists = ([pair | {"rating": 4} for pair in work.pairs(10_000)] for _ in rounds)
            posts = (Request("POST", "/ratings", {"ratings": rows}) for rows in lists)
            yield "store 10,000 ratings of random users", median_seconds(client, posts)

        def after_a_new_movie() -> Iterator[Request]:
            for number, pair in enumerate(work.pairs(len(rounds))):
                client.put(f"/movies/{900_000 + number}", json={"title": "New"}).raise_for_status()
                yield prediction(pair)

        yield (
            "the first answer after a movie is changed",
            median_seconds(client, after_a_new_movie()),
        )

    def tail(self) -> dict[str, str]:
        """AUC, and the held-out ratings behind it, by the movie's ratings in training."""
        cells = {}
        for row in self.report["by_movie_popularity"]:
            span = "or more" if row["to"] is None else f"to {row['to']}"
            cells[f"{row['from']} {span}"] = f"{row['auc'] or 0:.3f} ({row['ratings']:,})"
        return cells


def main(ml_1m: Path, shapes: list[str], scratch: Path) -> None:
    dataset = ml.read_dataset(ml_1m)
    work = Workloads(len(dataset.users), [movie.movie_id for movie in dataset.movies])
    columns = {"ml-1m": Column(ml_1m, scratch / "ml-1m", work)}
    for shape in shapes:
        (home := scratch / shape).mkdir()
        generate(SHAPES[shape], home)
        viewers, movies, _ = SHAPES[shape]
        columns[shape] = Column(home, home, Workloads(viewers, list(range(1, movies + 1))))

    with ExitStack() as stack:
        servers = [stack.enter_context(column.serving()) for column in columns.values()]
        loads = [column.work.predictions() for column in columns.values()]
        # In turns, so that the machine's drift falls on all alike.
        turns = [
            [
                rate(served.client, load).per_second
                for served, load in zip(servers, loads, strict=True)
            ]
            for _ in range(3)
        ]
        rates = list(map(median, zip(*turns, strict=True)))
        for column, served, per_second in zip(columns.values(), servers, rates, strict=True):
            column.measure(served, per_second, rates[0])

    print_columns("", {name: column.figures for name, column in columns.items()})
    print_columns(
        "the movie's ratings in training", {name: c.tail() for name, c in columns.items()}
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2:] or list(SHAPES), Path(folder))
