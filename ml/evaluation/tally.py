"""Running totals of judged entries. They have one size however many, and name no user or movie."""

from dataclasses import dataclass, field

import numpy as np
from typing_extensions import TypedDict

from ml.evaluation.classification import CALIBRATION_BINS
from ml.evaluation.prequential import Outcome
from ml.evaluation.ranking import LENGTH

BINS = 20 * CALIBRATION_BINS  # Of probability. Fine enough to barely move a figure.


class ListFigures(TypedDict):
    ndcg: float | None
    recall: float | None


class LiveRanking(ListFigures):
    k: int
    watches: int  # How many watches and likes were ranked.
    baselines: dict[str, ListFigures]
    beaten_by: str | None  # The baseline that ranks better, if one does.


class LiveFigures(TypedDict):
    auc: float | None
    calibration_error: float | None
    verdicts: int  # How many were predicted.
    likes: int  # Of those.
    ranking: LiveRanking


@dataclass
class ListTally:
    weight: float = 0
    hits: float = 0
    gain: float = 0

    def add(self, ndcg: float, weight: float) -> None:
        self.weight += weight
        self.hits += weight * bool(ndcg)
        self.gain += weight * float(ndcg)

    def figures(self) -> ListFigures:
        if not self.weight:
            return {"ndcg": None, "recall": None}
        return {"ndcg": self.gain / self.weight, "recall": self.hits / self.weight}


@dataclass
class Tally:
    verdicts: int = 0
    likes: int = 0
    watches: int = 0
    # The verdicts' weight, by bin of the predicted probability.
    liked: list[float] = field(default_factory=lambda: [0.0] * BINS)
    disliked: list[float] = field(default_factory=lambda: [0.0] * BINS)
    ours: ListTally = field(default_factory=ListTally)
    trending: ListTally = field(default_factory=ListTally)

    def add(self, outcome: Outcome, weight: float) -> None:
        """Count the outcome of one entry, which stands for `weight` of them."""
        for liked, probability in zip(outcome.liked, outcome.probability, strict=True):
            self.verdicts, self.likes = self.verdicts + 1, self.likes + bool(liked)
            bins = self.liked if liked else self.disliked
            bins[min(int(probability * BINS), BINS - 1)] += weight
        if outcome.ndcg is not None and outcome.trending_ndcg is not None:
            self.watches += 1
            self.ours.add(outcome.ndcg, weight)
            self.trending.add(outcome.trending_ndcg, weight)

    def figures(self) -> LiveFigures:
        liked, disliked = np.array([self.liked, self.disliked])
        pairs, both = liked.sum() * disliked.sum(), liked + disliked
        outscored = liked @ (disliked.cumsum() - disliked / 2)
        expected = both * (np.arange(BINS) + 0.5) / BINS
        gaps = np.abs((expected - liked).reshape(CALIBRATION_BINS, -1).sum(axis=1))
        return {
            "auc": float(outscored / pairs) if pairs else None,
            "calibration_error": float(gaps.sum() / both.sum()) if self.verdicts else None,
            "verdicts": self.verdicts,
            "likes": self.likes,
            "ranking": {
                "k": LENGTH,
                "watches": self.watches,
                **self.ours.figures(),
                "baselines": {"trending": self.trending.figures()},
                "beaten_by": "trending" if self.trending.gain > self.ours.gain else None,
            },
        }
