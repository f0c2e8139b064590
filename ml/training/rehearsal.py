"""Replay a home's own past, both to learn its ranker and to measure it."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ml.algorithms.ranker import Ranker
from ml.data.matrix import RatingMatrix
from ml.data.splits import Question, with_a_like
from ml.evaluation.ranking import future_figures, measure_ranking, top_lists
from ml.numerics.arrays import Indices
from ml.recommender.model import Model
from ml.recommender.report import Future, Ranking
from ml.training.learner import Learner
from ml.training.ranker import RETURN, SITTING, Choices, choices, fit_ranker

MAX_MEASURED_USERS, MAX_FUTURE_USERS, MAX_WINDOW_USERS = 2000, 3000, 1000
# Each window of time needs a fit of its own, so large data, which needs fewer, gets fewer.
FUTURE_CUT, EARLIER_CUTS, MAX_ENTRIES_FOR_ALL_CUTS = 0.9, (0.7, 0.8), 300_000
MIN_ENTRIES_FOR_CUTS = 500


class Rehearsal(NamedTuple):
    asked: list[Question]  # Of the test part.
    returns: list[Choices]
    future: Future | None


def rehearse(
    learner: Learner, ratings: RatingMatrix, training: RatingMatrix, test: RatingMatrix
) -> Rehearsal:
    """Fit a model for each window of time, one at a time, and ask it about that window."""
    seed = learner.seed
    asked = with_a_like(training, test, MAX_MEASURED_USERS, seed)
    returns = []
    times = ratings.rated_at[~np.isnan(ratings.rated_at)]
    cuts = EARLIER_CUTS if len(ratings) <= MAX_ENTRIES_FOR_ALL_CUTS else EARLIER_CUTS[-1:]
    is_dated = len(times) >= MIN_ENTRIES_FOR_CUTS
    edges = np.quantile(times, [*cuts, FUTURE_CUT]) if is_dated else np.empty(0)
    for start, end in pairwise(edges):
        known, following = _window(ratings, start, end)
        if _will_do(known, ratings):
            posed = with_a_like(known, following, MAX_WINDOW_USERS, seed)
            returns.append(
                choices(learner.before(start).model(known, likes=False), posed, RETURN, seed)
            )

    future: Future | None = None
    known, following = _window(ratings, edges[-1] if is_dated else np.inf, np.inf)
    if _will_do(known, ratings) and following.liked.any():
        posed = with_a_like(known, following, MAX_FUTURE_USERS, seed)
        past = learner.before(cut := float(edges[-1]))
        answered = [question for question in asked if question.answers.rated_at.max() < cut]
        earlier = _ranker(learner, training, answered, returns)
        then = past.model(known, likes=learner.can_fit_likes(known), afresh=True)
        future = future_figures(replace(then, ranker=earlier), known, posed, cut, past.others)
        returns.append(choices(then, posed[:MAX_WINDOW_USERS], RETURN, seed))

    return Rehearsal(asked, returns, future)


def conclude(
    learner: Learner, trial: Model, training: RatingMatrix, rehearsal: Rehearsal
) -> tuple[Ranker, Ranking]:
    """Return the ranker, and figures that are each of one that had not learned those answers."""
    asked, returns, future = rehearsal
    sittings = choices(trial, asked, SITTING, learner.seed)
    lists = _cross_fitted_lists(trial, asked, sittings, returns)
    ranking = measure_ranking(training, asked, lists, future, learner.others)
    return fit_ranker(trial.ranker, sittings, returns), ranking


def _ranker(
    learner: Learner, training: RatingMatrix, asked: list[Question], returns: list[Choices]
) -> Ranker:
    """The trial fits these components again: keeping them would raise the peak of memory."""
    model = learner.model(training, likes=False)
    return fit_ranker(model.ranker, choices(model, asked, SITTING, learner.seed), returns)


def _window(ratings: RatingMatrix, start: float, end: float) -> tuple[RatingMatrix, RatingMatrix]:
    return ratings.before(start), ratings[(ratings.rated_at >= start) & (ratings.rated_at < end)]


def _will_do(known: RatingMatrix, ratings: RatingMatrix) -> bool:
    """Not where most entries share one time, as when a site's past was loaded without any."""
    return len(known) >= len(ratings) / 2


def _cross_fitted_lists(
    trial: Model, asked: list[Question], sittings: Choices, returns: list[Choices]
) -> list[Indices]:
    """Each half of the users gets the ranker that the other half taught."""
    lists: dict[int, Indices] = {}
    for half in (0, 1):
        others = [made.only(made.users % 2 != half) for made in (sittings, *returns)]
        model = replace(trial, ranker=fit_ranker(trial.ranker, others[0], others[1:]))
        own = [question for question in asked if question.user % 2 == half]
        lists |= dict(zip((question.user for question in own), top_lists(model, own), strict=True))
    return [lists[question.user] for question in asked]
