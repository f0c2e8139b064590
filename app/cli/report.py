"""A report as text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

HEADLINE = ("accuracy", "precision", "recall", "f1", "auc", "log_loss", "calibration_error")
RANKING = ("ndcg", "recall", "disliked_share", "distinct_movies", "coverage")
BREAKDOWNS = {
    "by_history_length": "By how many ratings the viewer had",
    "by_movie_popularity": "By how many ratings the movie had",
    "signals": "What each group of signals is worth",
}


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first column is text, and the others are aligned right."""
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(f"\n{title}")
    for first, *rest in cells:
        aligned = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        print("  ".join(["", first.ljust(widths[0]), *aligned]))


def print_comparison(report: Mapping[str, Any]) -> None:
    dataset, protocol = report["dataset"], report["protocol"]
    like = f"A like is a rating above {report['like_above']:g}."
    print(f"{dataset['name']}: {dataset['ratings']:,} ratings. {like}")
    print(f"{protocol['description']} That is {protocol['test_ratings']:,} ratings.")
    if dataset["synthetic"]:
        print("These ratings are SYNTHETIC.")
    _print_figures("On the held-out ratings", HEADLINE, report["models"] | report["baselines"])


def print_report(report: Mapping[str, Any]) -> None:
    print_comparison(report)
    matrix = report["confusion_matrix"]
    print_table(
        f"Confusion matrix of {report['model']}",
        ["", "predicted dislike", "predicted like"],
        [
            ["disliked", f"tn {matrix['tn']:,}", f"fp {matrix['fp']:,}"],
            ["liked", f"fn {matrix['fn']:,}", f"tp {matrix['tp']:,}"],
        ],
    )
    print_table(
        "Classification report",
        ["", "precision", "recall", "f1", "support"],
        ([name, *figures.values()] for name, figures in report["per_class"].items()),
    )
    if interval := report["auc_interval"]:
        print(f"\nThe AUC's 95% interval is {interval[0]:.3f} to {interval[1]:.3f}.")
    for key, title in BREAKDOWNS.items():
        if rows := report[key]:
            header = [name.replace("_", " ") for name in rows[0]]
            print_table(title, header, (list(row.values()) for row in rows))
    if ranking := report["ranking"]:
        title = f"Top {ranking['k']} for {ranking['users']:,} users"
        _print_figures(title, RANKING, {"matinee": ranking} | ranking["baselines"])
    validation = report["cross_validation"]
    print_table(
        f"Naive Bayes, {validation['folds']}-fold cross-validation",
        ["encoding", "alpha", "fit_prior", "auc", "std", ""],
        (
            [*row.values(), "best" if row == validation["best"] else ""]
            for row in validation["grid"]
        ),
    )
    if refit := (report["single_movie"] or {}).get("refit"):
        print(
            f"\nRefitted with alpha {refit['alpha']} and fit_prior {refit['fit_prior']}, chosen on "
            f"the training users alone: test AUC {_cell(refit['auc'])}."
        )


def _print_figures(title: str, keys: Sequence[str], by_name: dict[str, Any]) -> None:
    rows = ([name, *(figures[key] for key in keys)] for name, figures in by_name.items())
    print_table(title, ["", *(key.replace("_", " ") for key in keys)], rows)


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if type(value) is int else str(value)
