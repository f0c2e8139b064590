"""HTTP throughput beside the peers: one worker each, wrk with 16 connections, on loopback."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx2
import joblib

from benchmarks.load import Rate, Request, free_port, median_seconds, rate, server
from benchmarks.measuring import MATINEE
from benchmarks.peers import textbook
from benchmarks.workloads import Workloads, prediction, top_ten
from ml.data.matrix import RatingMatrix

HEADER = ["request", "per second", "of the empty route", "p99"]
UVICORN = (sys.executable, "-m", "uvicorn", "--no-access-log", "--port", "{port}")


def rows(ratings: RatingMatrix, home: Path) -> Iterator[list[Any]]:
    work = Workloads(ratings.user_count, ratings.catalogue.ids)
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
        raters = _add_raters(client, work)
        just_rated = "the same, a user who has just rated"
        yield row(just_rated, _just_rated(client, work, raters, prediction))
        yield row("top 10 for a stored user", rate(client, work.recommendations()))
        yield row(just_rated, _just_rated(client, work, raters, top_ten))
        batches = ({"pairs": work.pairs(10_000)} for _ in range(9))
        seconds = median_seconds(client, (Request("POST", "/predict/batch", b) for b in batches))
        yield row("pairs in `POST /predict/batch` of 10,000", Rate(10_000 / seconds, 0))


def _add_raters(client: httpx2.Client, work: Workloads) -> list[str]:
    users = [f"rater-{number}" for number in range(3000)]
    for start in range(0, len(users), 100):
        rows = [
            row | {"user_id": u} for u in users[start : start + 100] for row in work.history(100)
        ]
        client.post("/ratings", json={"ratings": rows}).raise_for_status()
    return users


def _just_rated(
    client: httpx2.Client,
    work: Workloads,
    users: list[str],
    ask: Callable[[dict[str, Any]], Request],
) -> Rate:
    """wrk cannot leave the writes out of its time, so each round rates, then replays once."""
    rates = []
    for _ in range(3):
        rated, asked = (
            [pair | {"user_id": u} for u, pair in zip(users, work.pairs(len(users)), strict=True)]
            for _ in range(2)
        )
        rows = [pair | {"rating": 4} for pair in rated]
        client.post("/ratings", json={"ratings": rows}).raise_for_status()
        rates.append(rate(client, list(map(ask, asked)), once=True))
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
