"""Figures and curves that say how well probabilities match likes. An undefined figure is None."""

from typing import Any

import numpy as np

from ml.numerics.arrays import Floats, Mask
from ml.recommender.report import Figures

CALIBRATION_BINS = 15
SAMPLE_SIZE = 300
THRESHOLDS = np.linspace(0, 1, 101).round(2)


def figures(liked: Mask, probability: Floats) -> Figures:
    """Measure the predictions at threshold 0.5, and the probabilities themselves."""
    matrix = confusion_matrix(liked, probability >= 0.5)
    tn, fp, fn, tp = matrix.values()
    like, dislike = _class_figures(tp, fp, fn), _class_figures(tn, fn, fp)
    given_to_truth = np.where(liked, probability, 1 - probability)
    bins = calibration(liked, probability)
    gaps = sum(row["count"] * abs(row["predicted"] - row["observed"]) for row in bins)
    return {
        "auc": auc(liked, probability),
        "accuracy": (tp + tn) / len(liked),
        "precision": like["precision"],
        "recall": like["recall"],
        "f1": like["f1"],
        "log_loss": float(-np.log(given_to_truth.clip(np.finfo(float).eps)).mean()),
        "brier": float(np.mean((1 - given_to_truth) ** 2)),
        "calibration_error": gaps / len(liked),
        "confusion_matrix": matrix,
        "per_class": {"like": like, "dislike": dislike},
    }


def auc(liked: Mask, scores: Floats) -> float | None:
    """The chance that a like outscores a dislike, with a tie counted as half."""
    likes, dislikes = np.sort(scores[liked]), np.sort(scores[~liked])
    return _ratio(float(outscored(likes, dislikes).sum()), len(likes) * len(dislikes))


def outscored(scores: Floats, sorted_others: Floats) -> Floats:
    """How many of the others each score beats, with a tie counted as half."""
    return (sorted_others.searchsorted(scores) + sorted_others.searchsorted(scores, "right")) / 2


def confusion_matrix(liked: Mask, predicted: Mask) -> dict[str, int]:
    counts = np.bincount(2 * liked + predicted, minlength=4).tolist()
    return dict(zip(("tn", "fp", "fn", "tp"), counts, strict=True))


def calibration(liked: Mask, probability: Floats) -> list[dict[str, float]]:
    """The predicted and the observed like rate in each equal-width bin that is not empty."""
    bins = np.minimum((probability * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    sums = zip(np.bincount(bins), np.bincount(bins, probability), np.bincount(bins, liked))  # noqa: B905
    return [
        {"predicted": float(said / count), "observed": float(seen / count), "count": int(count)}
        for count, said, seen in sums
        if count
    ]


def curves(liked: Mask, probability: Floats) -> dict[str, Any]:
    """What the plots need. The first three have a point for each hundredth of the threshold."""
    confusion, roc, precision_recall = [], [], []
    below = (np.sort(probability[one]).searchsorted(THRESHOLDS).tolist() for one in (~liked, liked))
    likes = int(liked.sum())
    for threshold, tn, fn in zip(THRESHOLDS.tolist(), *below, strict=True):
        fp, tp = len(liked) - likes - tn, likes - fn
        point, recall = {"threshold": threshold}, _ratio(tp, tp + fn)
        confusion.append(point | {"tn": tn, "fp": fp, "fn": fn, "tp": tp})
        roc.append(
            point | {"false_positive_rate": _ratio(fp, fp + tn), "true_positive_rate": recall}
        )
        precision_recall.append(point | {"precision": _ratio(tp, tp + fp), "recall": recall})
    shown = np.random.default_rng(0).permutation(len(liked))[:SAMPLE_SIZE]
    return {
        "confusion": confusion,
        "roc": roc,
        "precision_recall": precision_recall,
        "calibration": calibration(liked, probability),
        # Rounded, so that a point cannot be traced to a user's prediction.
        "sample": [
            {"probability": round(float(probability[at]), 2), "liked": bool(liked[at])}
            for at in shown
        ],
    }


def _class_figures(found: int, false_alarms: int, missed: int) -> dict[str, float | None]:
    return {
        "precision": _ratio(found, found + false_alarms),
        "recall": _ratio(found, found + missed),
        "f1": _ratio(2 * found, 2 * found + false_alarms + missed),
        "support": found + missed,
    }


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
