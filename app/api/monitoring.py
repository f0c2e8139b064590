"""Operational metrics for Prometheus. No label comes from a caller, so their number is bounded."""

import os
import time
from collections.abc import Iterator
from datetime import datetime
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from app.service.answers import LiveModelOut
from app.settings import SHARED_METRICS_VARIABLE
from ml.recommender.model import Model

METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "DELETE"})
BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5)

_registry = CollectorRegistry()
_requests = Counter(
    "matinee_requests", "Requests answered.", ["method", "route", "status"], registry=_registry
)
_latency = Histogram(
    "matinee_request_duration_seconds",
    "Time taken to answer.",
    ["method", "route"],
    buckets=BUCKETS,
    registry=_registry,
)


def record(method: str, route: str, status: int, seconds: float) -> None:
    requests, latency = _series(method if method in METHODS else "other", route, status)
    requests.inc()
    latency.observe(seconds)


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(method, route, status), _latency.labels(method, route)


def exposition(model: Model | None, live: LiveModelOut | None, failures: int | None) -> bytes:
    """The requests of all this server's workers, and the model of the one that answers."""
    requests = _registry
    if SHARED_METRICS_VARIABLE in os.environ:
        requests = CollectorRegistry()
        MultiProcessCollector(requests)  # type: ignore[no-untyped-call]
    training = None if failures is None else _TrainingMetrics(failures)
    collectors = requests, model and _ModelMetrics(model), live and _LiveMetrics(live), training
    return b"".join(generate_latest(one) for one in collectors if one)


class _ModelMetrics(Collector):
    def __init__(self, model: Model) -> None:
        self.model = model

    def collect(self) -> Iterator[Metric]:
        info = GaugeMetricFamily(
            "matinee_model_info", "The model that answers.", labels=["version"]
        )
        info.add_metric([self.model.version], 1)
        yield info
        age = time.time() - datetime.fromisoformat(self.model.report["trained_at"]).timestamp()
        yield GaugeMetricFamily("matinee_model_age_seconds", "Time since it was trained.", age)


class _TrainingMetrics(Collector):
    def __init__(self, failures: int) -> None:
        self.failures = failures

    def collect(self) -> Iterator[Metric]:
        meaning = "Trainings that failed since the last that did not."
        yield GaugeMetricFamily("matinee_training_failures", meaning, self.failures)


class _LiveMetrics(Collector):
    def __init__(self, live: LiveModelOut) -> None:
        self.live = live

    def collect(self) -> Iterator[Metric]:
        live, ranking = self.live, self.live["ranking"]
        trending = ranking["baselines"]["trending"]
        for name, meaning, value in (
            ("auc", "AUC of the predicted verdicts", live["auc"]),
            ("calibration_error", "Their calibration error", live["calibration_error"]),
            ("verdicts", "Verdicts predicted", live["verdicts"]),
            ("ndcg", "NDCG of the top 10", ranking["ndcg"]),
            ("trending_ndcg", "NDCG of the trending list", trending["ndcg"]),
            ("watches", "Watches and likes ranked", ranking["watches"]),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"matinee_live_{name}", f"{meaning} since training.", value)
