"""Measure top-10 lists. A movie is relevant if the viewer went on to rate it, and liked it."""

from collections.abc import Sequence

import numpy as np

from ml.algorithms.viewer import Viewer
from ml.classifier_names import BLEND
from ml.data.matrix import RatingMatrix
from ml.data.splits import Question, questions
from ml.numerics.arrays import Indices, Mask
from ml.recommender.model import Model
from ml.recommender.ranking import rank
from ml.recommender.report import Ranking, RankingFigures

LENGTH = 10
MAX_USERS = 2000
_DISCOUNTS = 1 / np.log2(np.arange(LENGTH) + 2)


def measure_ranking(model: Model, training: RatingMatrix, test: RatingMatrix, seed: int) -> Ranking:
    asked = [q for q in questions(training, test) if (q.stars > test.like_above).any()]
    asked = [asked[at] for at in np.random.default_rng(seed).permutation(len(asked))[:MAX_USERS]]
    available = training.catalogue.available
    lists = [top(model, model.viewer_of(question.history)) for question in asked]
    by_likes = np.argsort(-training.like_counts, kind="stable")
    by_likes = by_likes[available[by_likes]]
    most_liked = [
        np.setdiff1d(by_likes[: len(q.history) + LENGTH], q.history.movies, assume_unique=True)[
            :LENGTH
        ]
        for q in asked
    ]
    ours, baseline = (
        ranking_figures(asked, ranked, test.like_above, len(available))
        for ranked in (lists, most_liked)
    )
    return {"k": LENGTH, "users": len(asked), **ours, "baselines": {"most_liked": baseline}}


def top(model: Model, viewer: Viewer) -> Indices:
    classifier, available = model.classifier(BLEND), model.catalogue.available
    return rank(classifier, model.ranker, [viewer], available, LENGTH).movies


def ndcg(relevant: Mask, relevant_count: int) -> float:
    """The gain of a list with these hits, as a share of the best list's."""
    return _DISCOUNTS[: len(relevant)] @ relevant / _DISCOUNTS[:relevant_count].sum()


def ranking_figures(
    asked: Sequence[Question], lists: Sequence[Indices], like_above: float, movie_count: int
) -> RankingFigures:
    """Every question must have a liked movie."""
    gains, recalls, hits, misses = [], [], 0, 0
    for question, listed in zip(asked, lists, strict=True):
        liked = question.stars > like_above
        same = listed[:, None] == question.movies
        relevant = same[:, liked].any(axis=1)
        gains.append(ndcg(relevant, liked.sum()))
        recalls.append(relevant.sum() / liked.sum())
        hits += int(relevant.sum())
        misses += int(same[:, ~liked].sum())
    distinct = len({movie for listed in lists for movie in listed.tolist()})
    return {
        "ndcg": float(np.mean(gains)) if gains else None,
        "recall": float(np.mean(recalls)) if recalls else None,
        "disliked_share": misses / (hits + misses) if hits + misses else None,
        "distinct_movies": distinct,
        "coverage": distinct / movie_count,
    }
