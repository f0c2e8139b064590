"""The blend's signals: taste factors, neighbours, Naive Bayes, and how the viewer rates."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from ml.algorithms import naive_bayes
from ml.algorithms.factorization.factors import HABITS, Factors, Taste
from ml.algorithms.item_knn import KINDS, Neighbours
from ml.algorithms.naive_bayes import NaiveBayes
from ml.data.catalogue import Catalogue
from ml.data.history import History
from ml.models.recency import recency_weights
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Integers, Matrix, Vector, compiled

RECENCY_DECAYS = np.array([0.7, 0.9, 0.97])  # About the last 3, 10 and 30 ratings.
# A short history is padded with this many ordinary ratings before it is summarised.
PRIOR_RATINGS = 5
ORDINARY_SHARES = np.array([0.05, 0.1, 0.25, 0.35, 0.25])

_SHARES = [f"share_of_{stars}" for stars in range(1, 6)]
_RECENT = [f"recent_surprise_{decay}" for decay in RECENCY_DECAYS]
_VIEWER_HABITS = [f"habit_of_{stars}" for stars in HABITS]
_MOVIE_HABITS = [f"movie_habit_of_{stars}" for stars in HABITS]
_NEIGHBOURS = [*KINDS, *(f"{kind}_mass" for kind in KINDS)]

# The quantities that `_signals` works out, in its order.
_TERMS = (
    "choice", "liking", *_VIEWER_HABITS, "level", "extremity",
    "length", "newcomer", "erratic", *_SHARES, *_RECENT,
    "movie_bias", *_MOVIE_HABITS, "fame", "consensus", "unlearned", "unseen",
    *_NEIGHBOURS,
    *NaiveBayes.signal_names,
)  # fmt: skip
_TERM_COUNT = len(_TERMS)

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
    evidence: naive_bayes.Folded


@dataclass(frozen=True, eq=False)
class Blend:
    signal_names: ClassVar[tuple[str, ...]] = tuple(n for names in SIGNALS.values() for n in names)

    factors: Factors
    neighbours: Neighbours
    naive_bayes: NaiveBayes

    def with_catalogue(self, catalogue: Catalogue, rating_counts: Indices) -> "Blend":
        return Blend(
            self.factors.with_catalogue(catalogue, rating_counts),
            replace(self.neighbours, slots=self.neighbours.slots.covering(catalogue)),
            self.naive_bayes.with_catalogue(catalogue, rating_counts),
        )

    def fold_in(self, history: History) -> Folded:
        taste = self.factors.fold_in(history)
        traits = _traits(history.stars, taste.surprises, recency_weights(history, RECENCY_DECAYS))
        slots, evidence = self.neighbours.slots(history.movies), self.naive_bayes.fold_in(history)
        return Folded(len(history), history, taste, traits, slots, evidence)

    def signals(self, viewer: Folded, movies: Indices) -> Floats:
        return _signals(
            movies,
            self.factors.vectors,
            viewer.taste.weights,
            viewer.traits,
            self._records,
            self.neighbours.signals(viewer.neighbour_slots, viewer.taste.surprises, movies),
            self.naive_bayes.signals(viewer.evidence, movies),
            _FIRST_TERMS,
            _SECOND_TERMS,
        )

    def influence(self, viewer: Folded, movies: Indices) -> Floats:
        surprises = viewer.taste.surprises
        recency = recency_weights(viewer.history, RECENCY_DECAYS[1:2])
        pulls = np.abs(
            np.broadcast_arrays(
                self.factors.influence(viewer.history, viewer.taste, movies),
                self.neighbours.closeness_to(movies, viewer.neighbour_slots) * surprises,
                (recency - recency.sum() / max(viewer.usable, 1)) * surprises,
            )
        )
        return (pulls / pulls.max(axis=2, initial=1e-12, keepdims=True)).max(axis=0)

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


@compiled
def _traits(stars: Vector, surprises: Vector, recency: Matrix) -> Vector:
    """The terms that depend on the viewer alone."""
    padded = len(stars) + PRIOR_RATINGS
    traits = np.zeros(3 + len(ORDINARY_SHARES) + len(recency))
    shares, recent = traits[3:8], traits[8:]
    squares = mean_surprise = 0.0
    for rating, surprise in enumerate(surprises):
        shares[math.ceil(stars[rating]) - 1] += 1 / padded
        squares += surprise**2
        mean_surprise += surprise / len(stars)
    traits[0], traits[1] = np.log(padded), PRIOR_RATINGS / padded
    traits[2] = np.log((squares + PRIOR_RATINGS) / padded)
    for at, ordinary in enumerate(ORDINARY_SHARES):
        shares[at] += ordinary * PRIOR_RATINGS / padded
    # The latest ratings compared with all of them, so that with no times this is zero.
    for at in range(len(recency)):
        total, weight = 0.0, 1.0
        for rating, surprise in enumerate(surprises):
            total += recency[at, rating] * (surprise - mean_surprise)
            weight += recency[at, rating]
        recent[at] = total / weight
    return traits


@compiled
def _signals(
    movies: Integers,
    vectors: Matrix,
    taste: Matrix,
    traits: Vector,
    records: Matrix,
    neighbours: Matrix,
    evidence: Matrix,
    first_terms: Integers,
    second_terms: Integers,
) -> Matrix:
    """Lay out each pair's terms in the order of _TERMS, and multiply them into signals."""
    signals = np.empty((len(movies), len(first_terms)))
    terms = np.ones(_TERM_COUNT + 1)
    for pair, movie in enumerate(movies):
        for row in range(len(taste)):
            total = 0.0
            for i in range(taste.shape[1]):
                total += taste[row, i] * vectors[movie, i]
            terms[row] = total
        terms[1] += records[movie, 0]  # The liking takes the movie's bias.
        at = len(taste)
        terms[at], terms[at + 1] = np.tanh(terms[1]), np.sqrt(terms[1] ** 2 + 1)
        at += 2
        for part in (traits, records[movie], neighbours[pair], evidence[pair]):
            for term in part:
                terms[at] = term
                at += 1
        for signal in range(len(first_terms)):
            signals[pair, signal] = terms[first_terms[signal]] * terms[second_terms[signal]]
    return signals


def _term_columns(position: int) -> Indices:
    """A signal that is one term is multiplied by the 1 that follows the terms."""
    terms = [(*name.split("*"), "1")[position] for name in Blend.signal_names]
    return np.array([(*_TERMS, "1").index(term) for term in terms])


_FIRST_TERMS, _SECOND_TERMS = _term_columns(0), _term_columns(1)
