"""Send a site's past to an empty service that nobody tends.

python -m benchmarks.unattended path/to/movietweetings-100k [minutes]
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import httpx2
import numpy as np

import ml
from benchmarks.load import server
from benchmarks.measuring import MATINEE, print_table

BATCH = 50


def replay(client: httpx2.Client, dataset: ml.Dataset, minutes: float) -> dict[str, str]:
    """Each movie comes just before its first rating. Each batch is followed by two questions."""
    unsent = {movie.movie_id: movie for movie in dataset.movies}
    ratings = dataset.ratings.sort_values("rated_at", kind="stable").to_dict("records")
    started, first_model, seconds = time.monotonic(), None, []
    for start in range(0, len(ratings), BATCH):
        time.sleep(max(started + 60 * minutes * start / len(ratings) - time.monotonic(), 0))
        batch = ratings[start : start + BATCH]
        if new := [unsent.pop(row["movie_id"]) for row in batch if row["movie_id"] in unsent]:
            movies = [{"movie_id": m.movie_id, "title": m.title, "genres": m.genres} for m in new]
            client.post("/movies", json={"movies": movies}).raise_for_status()
        client.post("/ratings", json={"ratings": batch}).raise_for_status()
        if first_model is None and client.get("/ready").is_success:
            first_model = time.monotonic() - started
        if first_model is not None:
            pair = {name: batch[-1][name] for name in ("user_id", "movie_id")}
            client.post("/predict", json=pair).raise_for_status()
            answer = client.get(f"/users/{pair['user_id']}/recommendations").raise_for_status()
            seconds.append(answer.elapsed.total_seconds())
    return {
        "the first model answers after": f"{first_model:.0f} s",
        "top 10s asked after that, none failed": f"{len(seconds):,}",
        "their median, 99th percentile and longest time": ", ".join(
            f"{1000 * value:.0f} ms" for value in np.quantile(seconds, [0.5, 0.99, 1])
        ),
    }


def row(name: str, live: Any) -> list[Any]:
    ranking = live["ranking"]
    figures = [live["verdicts"], live["auc"], live["calibration_error"], ranking["watches"]]
    return [name, *figures, ranking["ndcg"], ranking["baselines"]["trending"]["ndcg"]]


def main(folder: Path, minutes: float, home: str) -> None:
    dataset = ml.read_dataset(folder, scale=10)
    command = MATINEE, "serve", "--data", "none", "--home", home, "--port", "{port}"
    with server(*command, ready="/health", MATINEE_RETRAIN="auto") as served:
        print_table(["", ""], replay(served.client, dataset, minutes).items())
        live = served.client.get("/metrics/live").json()
    rows = [row(f"model {n}", one) for n, one in enumerate(reversed(live["by_model"]), 1)]
    rows += [row("all", day) for day in live["by_day"]]
    print_table(["", "verdicts", "AUC", "calibration error", "likes", "NDCG@10", "trending"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 10, scratch)
