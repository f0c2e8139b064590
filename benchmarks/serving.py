"""HTTP throughput beside the peers: one worker each, wrk with 16 connections, on loopback."""

import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx2
import joblib
import numpy as np

from app.api.fields import MAX_BATCH
from app.store.statements import in_chunks
from benchmarks.load import Rate, Request, free_port, median_seconds, rate, server
from benchmarks.measuring import MATINEE
from benchmarks.peers import textbook
from benchmarks.workloads import Workloads, prediction, top_ten
from benchmarks.yardstick import UVICORN, Yardstick, cells
from ml.data.matrix import RatingMatrix

COPIES, ROUNDS = 2000, 3

Row = dict[str, Any]


def rows(ratings: RatingMatrix, home: Path, empty: Yardstick) -> Iterator[list[Any]]:
    work, row = Workloads(ratings.user_count, ratings.catalogue.ids), empty.row
    yield cells("an empty typed FastAPI route", empty.latest, empty.latest.per_second)
    for name, measured in _peers(ratings, home, work):
        yield row(name, measured)
    with server(MATINEE, "serve", "--home", home, "--port", "{port}") as served:
        client = served.client
        yield row("**Matinee** `POST /predict`", rate(client, work.predictions()))
        yield row(
            "the same, a fresh inline history of 100", rate(client, work.inline_predictions())
        )
        copies = _Raters(client, "copy", _real_histories(ratings))
        just_rated = "the same, a user who has just rated"
        yield row(just_rated, copies.just_rated(work, prediction))
        for user_id in range(1, work.users + 1):  # No warm-up of a fixed length reaches them all.
            client.get(top_ten({"user_id": user_id}).path).raise_for_status()
        yield row("top 10 for a stored user", rate(client, work.recommendations()))
        yield row(just_rated, copies.just_rated(work, top_ten))
        erratic = _Raters(client, "erratic", [work.history(100 + ROUNDS) for _ in range(500)])
        yield row("the same, with 100 random ratings", erratic.just_rated(work, top_ten))
        batches = ({"pairs": work.pairs(10_000)} for _ in range(9))
        seconds = median_seconds(client, (Request("POST", "/predict/batch", b) for b in batches))
        yield row("pairs in `POST /predict/batch` of 10,000", Rate(10_000 / seconds, 0))


def _real_histories(ratings: RatingMatrix) -> list[list[Row]]:
    """Those of randomly chosen users, each in order of time."""
    ids, histories = ratings.catalogue.ids, []
    for user in np.random.default_rng(0).choice(ratings.user_count, COPIES, replace=False):
        history = ratings.history(user)
        entries = sorted(
            zip(
                *(one.tolist() for one in (history.rated_at, history.movies, history.stars)),
                strict=True,
            )
        )
        histories.append(
            [{"movie_id": ids[m], "rating": stars, "rated_at": int(at)} for at, m, stars in entries]
        )
    return histories


class _Raters:
    """Stored users who hold back their last few ratings, to send them one at a time."""

    def __init__(self, client: httpx2.Client, prefix: str, histories: list[list[Row]]) -> None:
        self._client = client
        self._histories = {f"{prefix}-{number}": rows for number, rows in enumerate(histories)}
        self._send(
            [
                row | {"user_id": user}
                for user, rows in self._histories.items()
                for row in rows[:-ROUNDS]
            ]
        )

    def just_rated(self, work: Workloads, ask: Callable[[Row], Request]) -> Rate:
        """wrk cannot leave the writes out of its time, so each round rates, then replays once."""
        users, rates = self._histories, []
        for place in range(-ROUNDS, 0):
            now = {"rated_at": int(time.time())}
            self._send([rows[place] | now | {"user_id": user} for user, rows in users.items()])
            asked = zip(users, work.pairs(len(users)), strict=True)
            requests = [ask(pair | {"user_id": user}) for user, pair in asked]
            rates.append(rate(self._client, requests, once=True))
        return sorted(rates)[ROUNDS // 2]

    def _send(self, rows: list[Row]) -> None:
        for chunk in in_chunks(rows, MAX_BATCH):
            self._client.post("/ratings", json={"ratings": chunk}).raise_for_status()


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
