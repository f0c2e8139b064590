"""Running totals of judged entries. They have one size however many, and name no user or movie."""

from dataclasses import dataclass, field

import numpy as np
from typing_extensions import TypedDict

from ml.evaluation.classification import CALIBRATION_BINS
from ml.evaluation.prequential import Outcome
from ml.evaluation.ranking import LENGTH

BINS = 20 * CALIBRATION_BINS  # Of probability. So fine that the figures hold to three decimals.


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
    hits: int = 0
    gain: float = 0

    def add(self, ndcg: float) -> None:
        self.hits, self.gain = self.hits + bool(ndcg), self.gain + float(ndcg)

    def figures(self, count: int) -> ListFigures:
        if not count:
            return {"ndcg": None, "recall": None}
        return {"ndcg": self.gain / count, "recall": self.hits / count}


@dataclass
class Tally:
    # By bin of the predicted probability.
    likes: list[int] = field(default_factory=lambda: [0] * BINS)
    dislikes: list[int] = field(default_factory=lambda: [0] * BINS)
    watches: int = 0
    ours: ListTally = field(default_factory=ListTally)
    trending: ListTally = field(default_factory=ListTally)

    def add(self, outcome: Outcome) -> None:
        """Count the outcome of one entry."""
        for liked, probability in zip(outcome.liked, outcome.probability, strict=True):
            (self.likes if liked else self.dislikes)[min(int(probability * BINS), BINS - 1)] += 1
        if outcome.ndcg is not None and outcome.trending_ndcg is not None:
            self.watches += 1
            self.ours.add(outcome.ndcg)
            self.trending.add(outcome.trending_ndcg)

    def figures(self) -> LiveFigures:
        likes, dislikes = np.array([self.likes, self.dislikes], dtype=float)
        pairs, verdicts = likes.sum() * dislikes.sum(), int(likes.sum() + dislikes.sum())
        outscored = float(likes @ (dislikes.cumsum() - dislikes / 2))
        expected_likes = (likes + dislikes) * (np.arange(BINS) + 0.5) / BINS
        gaps = np.abs((expected_likes - likes).reshape(CALIBRATION_BINS, -1).sum(axis=1))
        return {
            "auc": float(outscored / pairs) if pairs else None,
            "calibration_error": float(gaps.sum() / verdicts) if verdicts else None,
            "verdicts": verdicts,
            "likes": int(likes.sum()),
            "ranking": {
                "k": LENGTH,
                "watches": self.watches,
                **self.ours.figures(self.watches),
                "baselines": {"trending": self.trending.figures(self.watches)},
                "beaten_by": "trending" if self.trending.gain > self.ours.gain else None,
            },
        }
