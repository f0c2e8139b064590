"""Prequential evaluation: judge each entry from what was known just before it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ml.algorithms.popularity import Popularity
from ml.classifier_names import BLEND
from ml.data.history import History, is_verdict, rules_out
from ml.data.records import Kind
from ml.data.splits import Question
from ml.evaluation.ranking import baseline_list, ndcg, top_list
from ml.numerics.arrays import Floats, Indices, Mask
from ml.recommender import browsing
from ml.recommender.model import Model

STEP = 25  # So many entries are judged before the trend is brought up to date.


class Outcome(NamedTuple):
    """How a model answered one question."""

    liked: Mask  # For each verdict that it predicted.
    probability: Floats
    ndcg: float | None  # None if there was nothing to rank.
    trending_ndcg: float | None


class Arrivals(NamedTuple):
    """Entries that a model has not learned, with whose each is, and when it was stored."""

    users: Indices
    entries: History
    stored_at: Floats


def earlier(entries: History, answer: History) -> Mask:
    """Mark what came strictly before this one entry. No time is the oldest."""
    return np.fmax(entries.rated_at, -1) < answer.rated_at[0]


def judge(
    model: Model,
    question: Question,
    *,
    ranks: bool = True,
    trending: Indices | None = None,
    classifier: str = BLEND,
) -> Outcome:
    """Predict the verdicts, and look for the likes and watches in the top 10.

    `trending` is a baseline's order of all movies.
    """
    like_above, viewer = model.settings["like_above"], model.viewer_of(question.history)
    answers = question.answers.settled(like_above, model.event_offsets)
    verdicts, probability = answers[is_verdict(answers.kinds) & bool(model.stackers)], np.empty(0)
    if len(verdicts):
        blind = viewer  # As in a prediction, an earlier verdict on the same movie is left out.
        for movie in verdicts.movies[np.isin(verdicts.movies, viewer.history.movies)]:
            blind = blind.without(movie)
        probability = model.classifier(classifier).score(blind, verdicts.movies)[0]

    # No list can hold what is withdrawn or seen already, as when a like follows a watch.
    wanted = answers.movies[
        (answers.stars > like_above) & model.catalogue.available[answers.movies]
    ]
    wanted = wanted[~np.isin(wanted, viewer.activity.movies[rules_out(viewer.activity.kinds)])]
    ours = theirs = None
    if ranks and len(wanted):
        ours = ndcg(np.isin(top_list(model, viewer, classifier), wanted), len(wanted))
        if trending is not None:
            theirs = ndcg(np.isin(baseline_list(trending, viewer.activity), wanted), len(wanted))
    return Outcome(verdicts.stars > like_above, probability, ours, theirs)


def can_be_judged(entries: History) -> Mask:
    """The verdicts and watches that have a time, without which nothing is known to be earlier."""
    return (entries.kinds <= Kind.WATCH) & ~np.isnan(entries.rated_at)


def replay(
    model: Model,
    arrivals: Arrivals,
    rows: Indices,
    histories: Mapping[int, History],
    classifier: str = BLEND,
) -> Iterator[tuple[int, Outcome]]:
    """Judge these rows of the arrivals in order of time. `histories` has all that their users did.

    An entry that is older than the latest that the model learned is not ranked, since the model's
    trend has seen what followed it.
    """
    users, entries, stored_at = arrivals
    read_at = model.report["dataset"].get("read_at") or np.inf
    learned_until = min(model.components[Popularity.name].times[-1], read_at)
    rows = rows[entries.rated_at[rows].argsort(kind="stable")]
    for step in (rows[start : start + STEP] for start in range(0, len(rows), STEP)):
        past = earlier(entries, entries[step[:1]]) & (stored_at <= stored_at[step].min())
        current = model.with_arrivals(users[past], entries[past]) if past.any() else model
        trending = browsing.best(
            browsing.trending(current.components), model.catalogue.available, len(model.catalogue)
        )
        for row in step.tolist():
            user, answer = int(users[row]), entries[row : row + 1]
            own = histories[user]
            question = Question(user, own[earlier(own, answer)], answer)
            ranks = answer.rated_at[0] >= learned_until and not _comes_with_a_watch(answer, own)
            yield (
                row,
                judge(current, question, ranks=ranks, trending=trending, classifier=classifier),
            )


def _comes_with_a_watch(answer: History, own: History) -> bool:
    """A verdict and a watch of the same moment are one choice, which is ranked as the watch."""
    same = (own.movies == answer.movies) & (own.rated_at == answer.rated_at)
    return bool(is_verdict(answer.kinds)[0] and (own.kinds[same] == Kind.WATCH).any())
