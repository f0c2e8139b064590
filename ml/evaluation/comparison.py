"""Compare a candidate with the model in use, on the same ratings, which neither has learned."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ml.classifier_names import BLEND
from ml.data.matrix import RatingMatrix
from ml.data.splits import Question, questions
from ml.evaluation.breakdown import auc_shares
from ml.evaluation.classification import auc
from ml.evaluation.prequential import earlier, judge
from ml.numerics.arrays import Floats, Indices, Mask
from ml.recommender.model import Model
from ml.recommender.report import view

MIN_USERS, MIN_RATINGS, MAX_RANKED = 5, 50, 1000
MAX_ARRIVALS = 3000  # Each needs a history and a list of its own.
# The candidate is measured without a fifth of the ratings, so it may trail by this much.
AUC_TOLERANCE, NDCG_TOLERANCE_SHARE = 0.01, 0.2
NEAR_CHANCE = 0.55
# For `is_as_usual`. Its lists have one right answer each, so they score well below the report's.
MAX_PROBED, USUAL_AUC_GAP, USUAL_NDCG_SHARE = 750, 0.08, 0.05


class Trial(NamedTuple):
    """A candidate as it stands before it learns the held-out ratings too."""

    model: Model
    training: RatingMatrix
    test: RatingMatrix
    stored_at: Floats  # Of each entry of `test`. 0 where it is old, or not known.


class Figure(NamedTuple):
    value: float
    shares: Floats  # Each user's part in its sampling error.


class Difference(NamedTuple):
    figure: str
    candidate: float
    active: float
    ratings: int
    margin: float  # A smaller gap is tolerated, or may be chance.


def objection(trial: Trial, active: Model) -> str | None:
    """Say why the candidate is clearly worse, if it is.

    A clear loss is forgiven for a clear gain on more ratings, so that a site can outgrow its past.
    """
    is_new = trial.stored_at > active.report["dataset"]["read_at"]
    active = active.with_movies(trial.test.catalogue.movies)
    differences = [*_on_arrivals(trial, active, is_new), *_on_its_own_test(trial, active, ~is_new)]
    gained = max((d.ratings for d in differences if d.candidate > d.active + d.margin), default=0)
    for figure, ours, theirs, ratings, margin in differences:
        if ours < theirs - margin and ratings >= gained:
            return (
                f"its {figure} is {ours:.3f} where the active model's is {theirs:.3f}, "
                f"on {ratings:,} ratings that neither had learned"
            )
    ours, theirs = (_recorded(model)["AUC"] for model in (trial.model, active))
    if None not in (ours, theirs) and ours < min(NEAR_CHANCE, theirs - 0.05) and not gained:
        return f"its AUC, {ours:.3f}, is about a coin's, where the active model's was {theirs:.3f}"
    return None


def is_as_usual(active: Model, ratings: RatingMatrix, is_new: Mask) -> bool:
    """Whether the model does on new entries about as well as its report says. Noise would not."""
    active = active.with_movies(ratings.catalogue.movies)
    trial = Trial(active, ratings[~is_new], ratings[is_new], np.empty(0))
    asked = _one_by_one(trial, np.ones(len(trial.test), dtype=bool), MAX_PROBED)
    figures, recorded = _measure(active, trial, asked, MAX_PROBED // 3), _recorded(active)
    least = {
        "AUC": (recorded["AUC"] or 0) - USUAL_AUC_GAP,
        "NDCG": (recorded["NDCG"] or 0) * USUAL_NDCG_SHARE,
    }
    return bool(figures) and all(one.value >= least[name] for name, one in figures.items())


def _on_arrivals(trial: Trial, active: Model, is_new: Mask) -> Iterator[Difference]:
    asked = _one_by_one(trial, is_new, MAX_ARRIVALS)
    ours, theirs = (_measure(model, trial, asked, len(asked)) for model in (trial.model, active))
    for name in filter(theirs.__contains__, ours):
        figure, (value, shares) = ours[name], theirs[name]
        margin = max(_tolerance(name, value), _sampling_margin(figure.shares - shares))
        yield Difference(name, figure.value, value, int(is_new.sum()), margin)


def _on_its_own_test(trial: Trial, active: Model, is_old: Mask) -> Iterator[Difference]:
    """Its report tells how it did before it learned these. Nearly all must be held out again."""
    count = int(is_old.sum())
    if not 0.9 <= count / max(active.report["protocol"]["test_ratings"], 1) <= 1.1:
        return
    asked = questions(trial.training, trial.test[is_old]) if _are_enough(trial, is_old) else []
    for name, figure in _measure(trial.model, trial, asked, MAX_RANKED).items():
        if recorded := _recorded(active)[name]:
            # On the same users the two errors mostly cancel. On two samples of them, they add up.
            is_sample = name == "NDCG" and _recorded(active)["users"] > MAX_RANKED
            chance = (2**0.5 if is_sample else 0.5) * _sampling_margin(figure.shares)
            margin = max(_tolerance(name, recorded), chance)
            yield Difference(name, figure.value, recorded, count, margin)


def _are_enough(trial: Trial, rows: Mask) -> bool:
    return len(np.unique(trial.test.users[rows])) >= MIN_USERS and rows.sum() >= MIN_RATINGS


def _one_by_one(trial: Trial, rows: Mask, limit: int) -> list[Question]:
    """Ask as live quality does: about each entry, with the user's earlier ones known."""
    if not _are_enough(trial, rows):
        return []
    asked, test = [], trial.test
    for row in np.random.default_rng(0).permutation(np.flatnonzero(rows))[:limit]:
        user = int(test.users[row])
        held_out, place = test.history(user), row - test.starts[user]
        answer = held_out[place : place + 1]
        history = trial.training.history(user).joined(held_out[earlier(held_out, answer)])
        asked.append(Question(user, history, answer))
    return asked


def _measure(
    model: Model, trial: Trial, asked: list[Question], max_ranked: int
) -> dict[str, Figure]:
    """Leaves out a figure that these questions cannot give."""
    if not asked:
        return {}
    index_of = model.catalogue.indices(trial.test.catalogue.ids)
    every, outcomes = math.ceil(len(asked) / max_ranked), []
    for number, (user, *parts) in enumerate(asked):
        question = Question(user, *(replace(one, movies=index_of[one.movies]) for one in parts))
        outcomes.append(judge(model, question, ranks=number % every == 0))
    figures, users = {}, np.array([question.user for question in asked])

    raters, of_rater = _numbered(users.repeat([len(one.liked) for one in outcomes]))
    liked = np.concatenate([one.liked for one in outcomes])
    probability = np.concatenate([one.probability for one in outcomes])
    if raters >= MIN_USERS and (value := auc(liked, probability)) is not None:
        figures["AUC"] = Figure(value, auc_shares(liked, probability, of_rater))

    viewers, of_viewer = _numbered(users[[one.ndcg is not None for one in outcomes]])
    gains = np.array([one.ndcg for one in outcomes if one.ndcg is not None])
    if viewers >= MIN_USERS:
        mean = float(gains.mean())
        figures["NDCG"] = Figure(mean, np.bincount(of_viewer, gains - mean) / len(gains))
    return figures


def _numbered(users: Indices) -> tuple[int, Indices]:
    """How many different users there are, and each one's number from 0."""
    distinct, numbers = np.unique(users, return_inverse=True)
    return len(distinct), numbers


def _recorded(model: Model) -> dict[str, Any]:
    ranking: Any = model.report["ranking"]
    return {"AUC": view(model.report, BLEND)["auc"], "NDCG": ranking["ndcg"], **ranking}


def _tolerance(figure: str, value: float) -> float:
    return AUC_TOLERANCE if figure == "AUC" else NDCG_TOLERANCE_SHARE * value


def _sampling_margin(shares: Floats) -> float:
    """Half the width of a 95% interval."""
    return float(stdtrit(len(shares) - 1, 0.975) * np.linalg.norm(shares))
