"""The shape of the report. An undefined figure is None."""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

from ml.classifier_names import BLEND
from ml.data.dataset import Dataset

Table = list[dict[str, Any]]


class Figures(TypedDict):
    auc: float | None
    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    log_loss: float | None
    brier: float | None
    calibration_error: float | None
    confusion_matrix: dict[str, int] | None
    per_class: dict[str, dict[str, float | None]] | None


class ModelFigures(Figures):
    auc_interval: list[float] | None
    rmse: float | None
    by_history_length: Table | None
    by_movie_popularity: Table | None
    signals: Table | None
    curves: NotRequired[dict[str, Table]]


class RankingFigures(TypedDict):
    ndcg: float | None
    recall: float | None
    disliked_share: float | None
    distinct_movies: int
    coverage: float


class Future(RankingFigures):
    cut: str
    users: int
    baselines: dict[str, RankingFigures]
    beaten_by: str | None  # The baseline that ranks better, if one does.


class Ranking(RankingFigures):
    k: int
    users: int
    baselines: dict[str, RankingFigures]
    future: Future | None  # None with few entries, or no times.


class Borrowed(TypedDict):
    source: str
    linked_movies: int
    # On the same held-out ratings. None if the site's own data is too little to train on.
    auc_without: float | None
    ndcg_without: float | None


class DatasetFacts(TypedDict):
    name: str
    users: int
    movies: int
    ratings: int
    events: int
    synthetic: bool
    read_at: float


class Protocol(TypedDict):
    split: Literal["next", "random", "single_movie"]
    description: str
    training_ratings: int
    test_ratings: int
    test_users: int
    threshold: float
    seed: int


class Measured(TypedDict):
    protocol: Protocol
    models: dict[str, ModelFigures]  # Empty if no verdict was predicted.
    baselines: dict[str, Figures]
    cross_validation: dict[str, Any] | None
    single_movie: dict[str, Any] | None
    ranking: Ranking | None
    borrowed: Borrowed | None


class FullTraining(TypedDict):
    model_version: str
    trained_at: str
    entries: int  # Ratings and events.
    read_at: float


class Head(TypedDict):
    model_version: str | None
    trained_at: str
    dataset: DatasetFacts
    like_above: float
    # After a routine retraining, the full one that measured all the figures. Older reports lack it.
    refit_of: NotRequired[FullTraining | None]


class Report(Head, Measured):
    pass


class ReportView(Report, ModelFigures):
    """The report with one model's figures at the top level."""

    model: str


def new_version() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def report_head(version: str | None, facts: DatasetFacts, like_above: float) -> Head:
    return {
        "model_version": version,
        "trained_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "dataset": facts,
        "like_above": like_above,
        "refit_of": None,
    }


def facts_of(dataset: Dataset) -> DatasetFacts:
    return {
        "name": dataset.name,
        "users": len(dataset.users),
        "movies": len(dataset.movies),
        "ratings": len(dataset.ratings),
        "events": len(dataset.events),
        "synthetic": dataset.synthetic,
        "read_at": dataset.read_at,
    }


def view(report: Report, model: str, *, curves: bool = False) -> ReportView:
    models: dict[str, Any] = {
        name: {key: value for key, value in figures.items() if curves or key != "curves"}
        for name, figures in report["models"].items()
    }
    shared = {key: value for key, value in report.items() if key in Report.__annotations__}
    unmeasured = dict.fromkeys(key for key in ModelFigures.__annotations__ if key != "curves")
    return {"model": model} | models.get(model, unmeasured) | shared | {"models": models}


def key_figures(report: Mapping[str, Any]) -> dict[str, Any]:
    """One row for a model. The report may be as an earlier release saved it, with fewer keys."""
    future = report["ranking"].get("future") or {}
    return {
        "auc": report["models"].get(BLEND, {}).get("auc"),
        "like_rate_auc": report["baselines"].get("movie_like_rate", {}).get("auc"),
        "ndcg": report["ranking"]["ndcg"],
        "future_ndcg": future.get("ndcg"),
        "trending_ndcg": future["baselines"]["trending"]["ndcg"] if future else None,
        "ratings": report["dataset"]["ratings"],
        "events": report["dataset"].get("events") or None,
        "like_above": report["like_above"] if report["models"] else None,
        "borrowed": (report.get("borrowed") or {}).get("source"),
    }
