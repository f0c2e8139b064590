"""HTTP throughput beside the peers: one worker each, wrk with 16 connections, on loopback."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import httpx2
import joblib

from benchmarks.load import Rate, Request, free_port, rate, server
from benchmarks.measuring import MATINEE, best_of
from benchmarks.peers import textbook
from benchmarks.workloads import Workloads
from ml.matrix import RatingMatrix

HEADER = ["request", "per second", "of the empty route", "p99"]
UVICORN = (sys.executable, "-m", "uvicorn", "--no-access-log", "--port", "{port}")
JSON = {"Content-Type": "application/json"}


def rows(ratings: RatingMatrix, home: Path) -> Iterator[list[Any]]:
    work = Workloads(ratings.user_count, ratings.catalogue.ids.tolist())
    with server(*UVICORN, "benchmarks.peers.empty_service:app", ready="/docs") as served:
        empty = rate(served.client, work.predictions())

    def row(name: str, measured: Rate) -> list[Any]:
        share = measured.per_second / empty.per_second
        p99 = f"{measured.p99_ms:.1f} ms" if measured.p99_ms else ""
        return [name, f"{measured.per_second:,.0f}", f"{share:.0%}", p99]

    yield row("an empty typed FastAPI route", empty)
    for name, measured in _peers(ratings, home, work):
        yield row(name, measured)
    with server(MATINEE, "serve", "--home", home, "--port", "{port}") as served:
        client = served.client
        yield row("**Matinee** `POST /predict`", rate(client, work.predictions()))
        yield row(
            "the same, a fresh inline history of 100", rate(client, work.inline_predictions())
        )
        yield row("the same, a user who has just rated", _just_rated(client, work))
        yield row("top 10 for a stored user", rate(client, work.recommendations()))
        bodies = (json.dumps({"pairs": work.pairs(10_000)}) for _ in range(9))
        seconds = median(_time_post(client, "/predict/batch", body) for body in bodies)
        yield row("pairs in `POST /predict/batch` of 10,000", Rate(10_000 / seconds, 0))


def _time_post(client: httpx2.Client, path: str, body: str) -> float:
    return best_of(1, lambda: client.post(path, content=body, headers=JSON).raise_for_status())


def _just_rated(client: httpx2.Client, work: Workloads) -> Rate:
    """wrk cannot leave the writes out of its time, so each round rates, then replays once."""
    users = [f"rater-{number}" for number in range(3000)]
    for start in range(0, len(users), 100):
        rows = [
            row | {"user_id": u} for u in users[start : start + 100] for row in work.history(100)
        ]
        client.post("/ratings", json={"ratings": rows}).raise_for_status()
    rates = []
    for movie_id in work.movie_ids[:3]:
        rows = [{"user_id": user, "movie_id": movie_id, "rating": 4} for user in users]
        client.post("/ratings", json={"ratings": rows}).raise_for_status()
        pairs = zip(users, work.pairs(len(users)), strict=True)
        requests = [Request("POST", "/predict", pair | {"user_id": user}) for user, pair in pairs]
        rates.append(rate(client, requests, once=True))
    return sorted(rates)[1]


def _peers(ratings: RatingMatrix, home: Path, work: Workloads) -> Iterator[tuple[str, Rate]]:
    stars, folder = ratings.sparse(ratings.stars).toarray(), home / "peer"
    folder.mkdir(exist_ok=True)
    joblib.dump(
        textbook.fit_one_movie(stars, int(ratings.movie_counts.argmax())), folder / "model.joblib"
    )
    joblib.dump(ratings.catalogue.index_of, folder / "columns.joblib")
    with server(
        *UVICORN,
        "benchmarks.peers.plain_service:app",
        ready="/docs",
        PEER_DATABASE=home / "matinee.db",
        PEER_MODEL=folder / "model.joblib",
        PEER_COLUMNS=folder / "columns.joblib",
    ) as served:
        yield "FastAPI, an ORM session and scikit-learn", rate(served.client, work.predictions())

    (folder / "model-settings.json").write_text(
        json.dumps({"name": "nb", "implementation": "mlserver_sklearn.SKLearnModel"})
    )
    tensor = {"name": "stars", "shape": [1, stars.shape[1]], "datatype": "FP32"}
    bodies = (
        {
            "inputs": [tensor | {"data": row.astype(int).tolist()}],
            "outputs": [{"name": "predict_proba"}],
        }
        for row in stars[:500]
    )
    with server(
        os.environ["MLSERVER"],
        "start",
        folder,
        ready="/v2/models/nb/ready",
        MLSERVER_HOST="127.0.0.1",
        MLSERVER_HTTP_PORT="{port}",
        MLSERVER_GRPC_PORT=free_port(),
        MLSERVER_METRICS_PORT=free_port(),
        MLSERVER_PARALLEL_WORKERS=0,  # Its quickest setting for a small model.
        MLSERVER_DEBUG="false",
        MLSERVER_METRICS_DIR=folder / "metrics",
        MLSERVER_ENVIRONMENTS_DIR=folder / "environments",
    ) as served:
        requests = [Request("POST", "/v2/models/nb/infer", body) for body in bodies]
        yield "MLServer with one MultinomialNB", rate(served.client, requests)
