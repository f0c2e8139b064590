"""Measure top-10 lists. A movie is relevant if the viewer went on to like it, or to watch it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import chain

import numpy as np

from ml.algorithms.viewer import Viewer
from ml.classifier_names import BLEND
from ml.data.history import History, rules_out
from ml.data.matrix import NO_OTHERS, Counts, RatingMatrix
from ml.data.partitions import Partitioned
from ml.data.splits import Question
from ml.numerics.arrays import Floats, Indices, Mask
from ml.numerics.parallel import in_blocks
from ml.recommender.model import Model
from ml.recommender.ranking import rank
from ml.recommender.report import Future, Ranking, RankingFigures

LENGTH = 10
TRENDING_HALF_LIFE = 7 * 86_400
_DISCOUNTS = 1 / np.log2(np.arange(LENGTH) + 2)


def top_list(model: Model, viewer: Viewer, classifier: str = BLEND) -> Indices:
    return rank(model.scorer(classifier), [viewer], model.catalogue.available, LENGTH).movies


def top_lists(model: Model, asked: Sequence[Question]) -> list[Indices]:
    def lists(block: slice) -> list[Indices]:
        return [top_list(model, model.viewer_of(question.history)) for question in asked[block]]

    return list(chain.from_iterable(in_blocks(lists, len(asked), block_size=100)))


def baseline_list(order: Indices, history: History) -> Indices:
    """The first movies in this order that the viewer has not seen."""
    seen = history.movies[rules_out(history.kinds)]
    return np.setdiff1d(order[: len(seen) + LENGTH], seen, assume_unique=True)[:LENGTH]


def measure_ranking(
    known: RatingMatrix,
    asked: Sequence[Question],
    lists: Sequence[Indices],
    future: Future | None,
    others: Partitioned[RatingMatrix] = NO_OTHERS,
) -> Ranking:
    likes = known.partitioned(others).sum(Counts.of).likes
    baselines = {"most_liked": _baseline(known, asked, likes)}
    ours = ranking_figures(asked, lists, known.like_above, len(known.catalogue))
    return {"k": LENGTH, "users": len(asked), **ours, "baselines": baselines, "future": future}


def future_figures(
    model: Model,
    known: RatingMatrix,
    asked: Sequence[Question],
    cut: float,
    others: Partitioned[RatingMatrix] = NO_OTHERS,
) -> Future:
    """What a deployed service faces: trained on all before one moment, and asked about the rest."""
    everyone = known.partitioned(others)
    scores = {
        "trending": everyone.sum(trending_scores, cut),
        "most_liked": everyone.sum(Counts.of).likes,
    }
    baselines = {name: _baseline(known, asked, one) for name, one in scores.items()}
    ours = ranking_figures(asked, top_lists(model, asked), known.like_above, len(known.catalogue))
    ndcgs = {name: figures["ndcg"] or 0 for name, figures in baselines.items()}
    best = max(ndcgs, key=ndcgs.__getitem__)
    return {
        **ours,
        "cut": f"{datetime.fromtimestamp(cut, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "users": len(asked),
        "baselines": baselines,
        "beaten_by": best if ndcgs[best] > (ours["ndcg"] or 0) else None,
    }


def trending_scores(known: RatingMatrix, now: float) -> Floats:
    """The baseline: each movie's likes, halved for every week of their age."""
    weights = np.nan_to_num(0.5 ** ((now - known.rated_at) / TRENDING_HALF_LIFE))
    return np.bincount(known.movies, weights * known.liked, len(known.catalogue))


def _baseline(known: RatingMatrix, asked: Sequence[Question], scores: Floats) -> RankingFigures:
    order = np.argsort(-scores, kind="stable")
    order = order[known.catalogue.available[order]]
    lists = [baseline_list(order, question.history) for question in asked]
    return ranking_figures(asked, lists, known.like_above, len(known.catalogue))


def ndcg(relevant: Mask, relevant_count: int) -> float:
    """The gain of a list with these hits, as a share of the best list's."""
    return _DISCOUNTS[: len(relevant)] @ relevant / _DISCOUNTS[:relevant_count].sum()


def ranking_figures(
    asked: Sequence[Question], lists: Sequence[Indices], like_above: float, movie_count: int
) -> RankingFigures:
    """Every question must have a liked movie."""
    gains, recalls, hits, misses, any_dislike = [], [], 0, 0, False
    for (_, _, answers), listed in zip(asked, lists, strict=True):
        liked = answers.stars > like_above
        disliked = ~liked & rules_out(answers.kinds)
        same = listed[:, None] == answers.movies
        relevant = same[:, liked].any(axis=1)
        gains.append(ndcg(relevant, liked.sum()))
        recalls.append(relevant.sum() / liked.sum())
        hits, misses = hits + int(relevant.sum()), misses + int(same[:, disliked].sum())
        any_dislike |= bool(disliked.any())
    distinct = len({movie for listed in lists for movie in listed.tolist()})
    return {
        "ndcg": float(np.mean(gains)) if gains else None,
        "recall": float(np.mean(recalls)) if recalls else None,
        "disliked_share": misses / (hits + misses) if any_dislike and hits + misses else None,
        "distinct_movies": distinct,
        "coverage": distinct / movie_count,
    }
