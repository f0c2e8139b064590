"""The blend's signals: taste factors, neighbours, Naive Bayes, and how the viewer rates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from ml.arrays import Floats, Indices
from ml.catalogue import Catalogue
from ml.history import History
from ml.models import naive_bayes
from ml.models.factors import HABITS, Factors, Taste
from ml.models.naive_bayes import NaiveBayes
from ml.models.neighbours import KINDS, Neighbours

RECENCY_DECAYS = np.array([0.7, 0.9, 0.97])  # About the last 3, 10 and 30 ratings.
# A short history is padded with this many ordinary ratings before it is summarised.
PRIOR_RATINGS = 5
ORDINARY_SHARES = np.array([0.05, 0.1, 0.25, 0.35, 0.25])

_SHARES = [f"share_of_{stars}" for stars in range(1, 6)]
_RECENT = [f"recent_surprise_{decay}" for decay in RECENCY_DECAYS]
_VIEWER_HABITS = [f"habit_of_{stars}" for stars in HABITS]
_MOVIE_HABITS = [f"movie_habit_of_{stars}" for stars in HABITS]
_NEIGHBOURS = [*KINDS, *(f"{kind}_mass" for kind in KINDS)]

# The quantities that `Blend.signals` works out, in its order.
_TERMS = (
    "liking", "choice", *_VIEWER_HABITS,
    "length", "newcomer", "erratic", *_SHARES, *_RECENT,
    "movie_bias", *_MOVIE_HABITS, "fame", "consensus", "unlearned", "unseen",
    "level", "extremity",
    *_NEIGHBOURS,
    *NaiveBayes.signal_names,
)  # fmt: skip

# Each signal is a term, or the product of two. The report measures what each group is worth.
SIGNALS = {
    "taste factors": [
        "liking", "level", "extremity", "choice", "liking*length", "liking*fame", "liking*erratic",
        "liking*consensus", "liking*unlearned", "liking*newcomer", "choice*newcomer",
        "liking*share_of_1", "liking*share_of_3", "liking*share_of_5", *_VIEWER_HABITS,
    ],
    "neighbouring movies": [*_NEIGHBOURS, "same_appeal*newcomer"],
    "Naive Bayes": [*NaiveBayes.signal_names, "movie_like_rate*newcomer"],
    "recent ratings": [*_RECENT],
    "the viewer's use of the scale": [*_SHARES[1:], "erratic", "length", "newcomer"],
    "the movie's record": [
        "movie_bias", "movie_bias*length", *_MOVIE_HABITS, "fame", "consensus", "unlearned",
        "unseen", "unlearned*length", "fame*newcomer",
    ],
}  # fmt: skip


class Folded(NamedTuple):
    usable: int
    history: History
    taste: Taste
    traits: Floats  # The terms that depend on the viewer alone.
    neighbour_slots: Indices
    surprises: Floats  # As the neighbours' table is read: in single precision.
    evidence: naive_bayes.Folded


@dataclass(frozen=True, eq=False)
class Blend:
    signal_names: ClassVar[tuple[str, ...]] = tuple(n for names in SIGNALS.values() for n in names)

    factors: Factors
    neighbours: Neighbours
    naive_bayes: NaiveBayes

    def with_catalogue(self, catalogue: Catalogue, rating_counts: Indices) -> "Blend":
        return replace(self, factors=self.factors.with_catalogue(catalogue, rating_counts))

    def fold_in(self, history: History) -> Folded:
        taste, count = self.factors.fold_in(history), len(history)
        surprises, padded = taste.surprises, count + PRIOR_RATINGS
        erratic = np.log((surprises @ surprises + PRIOR_RATINGS) / padded)
        used = np.bincount(np.ceil(history.stars).astype(int) - 1, minlength=5)
        shares = (used + PRIOR_RATINGS * ORDINARY_SHARES) / padded
        recent = _recency(history) @ surprises
        return Folded(
            count,
            history,
            taste,
            np.concatenate([(np.log(padded), PRIOR_RATINGS / padded, erratic), shares, recent]),
            self.neighbours.slots(history.movies),
            surprises.astype(np.float32),
            self.naive_bayes.fold_in(history),
        )

    def signals(self, queries: Sequence[tuple[Folded, Indices]]) -> Floats:
        # Only this loop runs once for each viewer. The rest runs once for all pairs.
        tastes, sums, masses = [], [], []
        for viewer, movies in queries:
            tastes.append(self.factors.vectors.take(movies, axis=0) @ viewer.taste.weights)
            closeness = self.neighbours.between(viewer.neighbour_slots, movies)
            closeness = closeness.reshape(viewer.usable, len(movies) * len(KINDS))
            sums.append(viewer.surprises @ closeness)
            masses.append(np.ones_like(viewer.surprises) @ np.abs(closeness))

        sizes = [len(movies) for _, movies in queries]
        taste = np.concatenate(tastes)
        traits = np.array([viewer.traits for viewer, _ in queries]).repeat(sizes, axis=0)
        record = self._records.take(np.concatenate([movies for _, movies in queries]), axis=0)
        liking = taste[:, :1]
        liking += record[:, :1]
        total, mass = (
            np.concatenate(sums + masses).reshape(2, -1, len(KINDS)) * self.neighbours.units
        )
        mass += 0.5
        evidence = self.naive_bayes.signals([(v.evidence, movies) for v, movies in queries])
        terms = np.concatenate(
            [
                taste, traits, record, np.tanh(liking), np.hypot(liking, 1), total / np.sqrt(mass),
                np.log(mass), evidence.T, np.ones_like(liking),
            ],
            axis=1,
        )  # fmt: skip
        return (terms.take(_FIRST_TERMS, axis=1) * terms.take(_SECOND_TERMS, axis=1)).T

    def influence(self, viewer: Folded, movie: int) -> Floats:
        closeness = self.neighbours.between(viewer.neighbour_slots, np.array([movie]))[:, 0]
        pulls = np.abs(
            [
                self.factors.influence(viewer.history, viewer.taste, movie),
                closeness @ self.neighbours.units * viewer.surprises,
                _recency(viewer.history).sum(axis=0) * viewer.surprises,
            ]
        )
        return (pulls / pulls.max(axis=1, initial=1e-12, keepdims=True)).max(axis=0)

    @cached_property
    def _records(self) -> Floats:
        """The terms that depend on the movie alone."""
        factors, counts = self.factors, self.factors.rating_counts
        consensus = np.log(factors.precision) * factors.learned
        return np.column_stack(
            [
                factors.leanings,
                factors.content.fame(counts),
                consensus,
                ~factors.learned,
                counts == 0,
            ]
        )


def _recency(history: History) -> Floats:
    """Weights that compare the latest ratings with all of them. With no times, they are zero."""
    weights = history.recency_weights(RECENCY_DECAYS)
    totals = weights.sum(axis=1, keepdims=True)
    return (weights - totals / max(len(history), 1)) / (totals + 1)


def _term_columns(position: int) -> Indices:
    """A signal that is one term is multiplied by the 1 that follows the terms."""
    terms = [(*name.split("*"), "1")[position] for name in Blend.signal_names]
    return np.array([(*_TERMS, "1").index(term) for term in terms])


_FIRST_TERMS, _SECOND_TERMS = _term_columns(0), _term_columns(1)
