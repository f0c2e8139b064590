"""The shape of the report. An undefined figure is None."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

Table = list[dict[str, Any]]


class Figures(TypedDict):
    auc: float | None
    accuracy: float
    precision: float | None
    recall: float | None
    f1: float | None
    log_loss: float
    brier: float
    calibration_error: float
    confusion_matrix: dict[str, int]
    per_class: dict[str, dict[str, float | None]]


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


class Ranking(RankingFigures):
    k: int
    users: int
    baselines: dict[str, RankingFigures]


class DatasetFacts(TypedDict):
    name: str
    users: int
    movies: int
    ratings: int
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
    models: dict[str, ModelFigures]
    baselines: dict[str, Figures]
    cross_validation: dict[str, Any]
    single_movie: dict[str, Any] | None
    ranking: Ranking | None


class Report(Measured):
    model_version: str | None
    trained_at: str
    dataset: DatasetFacts
    like_above: float


class ReportView(Report, ModelFigures):
    """The report with one model's figures at the top level."""

    model: str


def view(report: Report, model: str, *, curves: bool = False) -> ReportView:
    models: dict[str, Any] = {
        name: {key: value for key, value in figures.items() if curves or key != "curves"}
        for name, figures in report["models"].items()
    }
    shared = {key: value for key, value in report.items() if key in Report.__annotations__}
    return {"model": model} | models[model] | shared | {"models": models}
