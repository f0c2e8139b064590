"""A report as text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ml.recommender.report import key_figures

HEADLINE = ("auc", "log_loss", "calibration_error", "precision", "recall", "f1", "accuracy")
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


def print_records(title: str, records: Sequence[Mapping[str, Any]]) -> None:
    """A table of the keys that any record has a value for."""
    keys = dict.fromkeys(key for one in sorted(records, key=len, reverse=True) for key in one)
    filled = [key for key in keys if any(one.get(key) is not None for one in records)]
    header = [key.replace("_", " ") for key in filled]
    print_table(title, header or [""], ([one.get(key) for key in filled] for one in records))


def print_summary(report: Mapping[str, Any]) -> None:
    """Each figure that the home's data can give, beside its baselines."""
    dataset, protocol = report["dataset"], report["protocol"]
    counts = [f"{dataset[what]:,} {what}" for what in ("ratings", "events") if dataset[what]]
    like = f" A like is a rating above {report['like_above']:g}." if dataset["ratings"] else ""
    print(f"{dataset['name']}: {' and '.join(counts) or 'no ratings or events'}.{like}")
    if full := report.get("refit_of"):
        print(
            f"A routine retraining. The figures are those of model {full['model_version']}, on "
            f"{full['entries']:,} ratings and events. To measure anew, train with --full."
        )
    if protocol["test_ratings"]:
        print(f"{protocol['description']} That is {protocol['test_ratings']:,} of them.")
    else:
        print(f"{protocol['description']} So nothing is measured yet.")
    if dataset["synthetic"]:
        print("These ratings are SYNTHETIC.")
    if report["models"]:
        _print_figures("On the held-out ratings", HEADLINE, report["models"] | report["baselines"])
    elif protocol["test_ratings"]:
        print("There are too few ratings, likes and dislikes to measure like probabilities.")
    if report["ranking"]:
        _print_rankings(report["ranking"])
    if report["borrowed"]:
        _print_borrowed(report)


def print_report(report: Mapping[str, Any]) -> None:
    print_summary(report)
    if not report["models"]:
        return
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


def _print_rankings(ranking: Mapping[str, Any]) -> None:
    def print_one(about: str, figures: Mapping[str, Any]) -> None:
        title = f"Top {ranking['k']} for {figures['users']:,} users, {about}"
        _print_figures(title, RANKING, {"matinee": figures} | figures["baselines"])

    if (future := ranking["future"]) and future["users"]:
        print_one("in the future", future)
        print(
            f"  Trained on all before {future['cut'][:10]} and asked what people liked or watched "
            "next, as a live service is."
        )
        if winner := future["beaten_by"]:
            print(f"  The plain {winner.replace('_', '-')} list beats Matinee here.")
    if ranking["users"]:
        print_one("on what is held out", ranking)


def _print_borrowed(report: Mapping[str, Any]) -> None:
    borrowed, ours = report["borrowed"], key_figures(report)
    print(f"\n{borrowed['source']} lent ratings of {borrowed['linked_movies']:,} linked movies.")
    if ours["auc"] is None and ours["ndcg"] is None:
        return
    alone = {"auc": borrowed["auc_without"], "ndcg": borrowed["ndcg_without"]}
    both = {"with borrowing": ours, "without": alone}
    _print_figures("On what is held out from this home's own users", tuple(alone), both)
    if any(ours[key] is not None and alone[key] is None for key in alone):
        print("  A dash means that the home's own data is too little to learn that from.")


def _print_figures(title: str, keys: Sequence[str], by_name: dict[str, Any]) -> None:
    print_records(title, [{"": name} | {k: row[k] for k in keys} for name, row in by_name.items()])


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if type(value) is int else str(value)
