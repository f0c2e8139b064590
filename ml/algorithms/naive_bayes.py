"""One multinomial Naive Bayes classifier for each movie, all fitted at once.

A movie's samples are the users who rated it, its label is whether they liked it, and its features
x are their ratings of other movies. With N[c, f] the sum of feature f within class c:

    P(f | c) = (N[c, f] + alpha) / sum_g (N[c, g] + alpha)
    log-odds = log P(like) / P(dislike) + sum_f x[f] log P(f | like) / P(f | dislike)

These are the posteriors of scikit-learn's MultinomialNB (McCallum and Nigam, 1998).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import sparse

from ml.algorithms.base import LikeComponent, TrainingData
from ml.algorithms.head import HeadIndex
from ml.algorithms.pairs import Pairs, joined, sparse_row
from ml.algorithms.viewer import Viewer
from ml.classifier_names import NAIVE_BAYES
from ml.data.matrix import RatingMatrix, like_rates
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import (
    Integer,
    Integers,
    Matrix,
    Matrix32,
    Real,
    Vector,
    compiled,
    compiled_nogil,
)
from ml.numerics.linear_algebra import cross_products
from ml.numerics.parallel import in_blocks

# stars: one feature for each movie, counted as often as it got stars.
# thumbs: two features for each movie, disliked and liked, of which one is counted once.
Encoding = Literal["stars", "thumbs"]
FEATURES_PER_MOVIE: dict[Encoding, int] = {"stars": 1, "thumbs": 2}


@dataclass(frozen=True)
class Settings:
    encoding: Encoding = "thumbs"
    alpha: float = 1
    fit_prior: bool = True
    # Ratings are not independent, so their evidence is scaled down by their number plus this.
    damping: float = 5


@dataclass(frozen=True, eq=False)
class NaiveBayes(LikeComponent):
    name = NAIVE_BAYES
    defaults = Settings()

    settings: Settings
    like_above: float
    head: HeadIndex
    log_ratios: Floats  # (head + 1, features), and zero for the tail.
    rated: HeadIndex  # Every movie with enough raters, whether or not it fits the table.
    class_prior: Floats  # Log-odds by `rated` row: where the classifier's own posterior starts.
    like_rate: Floats  # Log-odds by `rated` row, smoothed.

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        head, targets = data.head, np.arange(len(data.head))
        counts = data.partitions.sum(feature_counts, head, settings.encoding)
        width = FEATURES_PER_MOVIE[settings.encoding]
        table = np.zeros((len(head) + 1, (len(head) + 1) * width), dtype=np.float32)

        def fill(block: slice) -> None:
            table[:-1][block, :-width] = log_ratios(counts[block], targets[block], settings)

        in_blocks(fill, len(head), block_size=64)

        rated = HeadIndex.most_rated(data.counts.ratings)
        rates = like_rates(*(np.append(n, 0) for n in (data.counts.likes, data.counts.ratings)))
        rates = rates[np.append(rated.movies, -1)]  # The tail has that of a movie with no ratings.
        like_rate = np.log(rates / (1 - rates))
        fitted = class_log_odds(data.counts.likes, data.counts.ratings)[head.movies]
        class_prior = np.append(settings.fit_prior * fitted, like_rate[len(head) :])
        return cls(settings, data.like_above, head, table, rated, class_prior, like_rate)

    @property
    def signal_groups(self) -> dict[str, list[str]]:
        return {"Naive Bayes": ["like_rate", "evidence_mean", "evidence_total"]}

    def fold_in(self, viewer: Viewer) -> Floats:
        """The viewer's features, as a sparse row."""
        rows, width = self.head(viewer.history.movies), FEATURES_PER_MOVIE[self.settings.encoding]
        return sparse_row(*_encode(rows, viewer.history.stars, width, self.like_above))

    def raw_log_odds(self, states: Sequence[Floats], pairs: Pairs) -> Floats:
        """The classifier's own posterior, which is far too sure of itself."""
        return self.class_prior[self.rated(pairs.movies)] + self._evidence(states, pairs)[0]

    def signals(self, states: Sequence[Floats], pairs: Pairs) -> Floats:
        evidence = self._evidence(states, pairs)
        return _signals(self.like_rate, self.rated(pairs.movies), evidence, self.settings.damping)

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        columns, counts = viewer.state(self.name).T
        return counts * self.log_ratios[self.head(movies)[:, None], columns.astype(np.intp)]

    def knows(self, viewer: Viewer) -> bool:
        return bool((viewer.state(self.name)[:, 0] < self._tail_column).any())

    def _evidence(self, states: Sequence[Floats], pairs: Pairs) -> Floats:
        features, rows = joined(states), self.head(pairs.movies)
        table, tail = self.log_ratios, self._tail_column
        return _evidence(features, pairs.starts, pairs.viewers, rows, table, tail)

    @property
    def _tail_column(self) -> int:
        return self.log_ratios.shape[1] - FEATURES_PER_MOVIE[self.settings.encoding]


def feature_matrix(ratings: RatingMatrix, head: HeadIndex, encoding: Encoding) -> sparse.csr_array:
    width, rows = FEATURES_PER_MOVIE[encoding], head(ratings.movies)
    columns, counts = _encode(rows, ratings.stars, width, ratings.like_above)
    entries = counts.astype(np.float32), columns.astype(np.int32), ratings.starts
    shape = (ratings.user_count, (len(head) + 1) * width)
    return sparse.csr_array(entries, shape=shape)[:, :-width]


def feature_counts(
    ratings: RatingMatrix, head: HeadIndex, encoding: Encoding, targets: Indices | None = None
) -> Floats:
    """N, of shape (targets, 2, features): among those who disliked each target, then liked it.

    The targets are rows of the head, and all of them unless given.
    """
    thumbs = feature_matrix(ratings, head, "thumbs")
    features = thumbs if encoding == "thumbs" else feature_matrix(ratings, head, encoding)
    if targets is None:
        labels, targets = thumbs, np.arange(len(head))
    else:
        labels = thumbs[:, (2 * targets[:, None] + (0, 1)).ravel()]
    counts = cross_products(labels, features).reshape(len(targets), 2, features.shape[1])
    rows, own = _own_features(targets, encoding)
    counts[rows, :, own] = 0
    return counts


def log_ratios(counts: Floats, targets: Indices, settings: Settings) -> Floats:
    """Shape (targets, features): log P(feature | like) - log P(feature | dislike)."""
    feature_count = max(counts.shape[2] - FEATURES_PER_MOVIE[settings.encoding], 1)
    disliked, liked = (counts.sum(axis=2, dtype=float) + settings.alpha * feature_count).T
    ratios: Floats = counts[:, 1] + settings.alpha
    ratios /= counts[:, 0] + settings.alpha
    ratios *= (disliked / liked).astype(np.float32)[:, None]
    np.log(ratios, out=ratios)
    ratios[_own_features(targets, settings.encoding)] = 0
    return ratios


def class_log_odds(likes: Indices, raters: Indices) -> Floats:
    """The fitted prior. A class with no sample gets half of one, so that the odds stay finite."""
    return np.log(np.maximum(likes, 0.5) / np.maximum(raters - likes, 0.5))


def _own_features(targets: Indices, encoding: Encoding) -> tuple[Indices, Indices]:
    """A movie's own rating is its label, so it is no feature of its classifier."""
    width = FEATURES_PER_MOVIE[encoding]
    return np.arange(len(targets)), targets * width + np.arange(width)[:, None]


@compiled
def _encode(
    rows: Integers, stars: Vector, width: Integer, like_above: Real
) -> tuple[Integers, Vector]:
    """Each rating's column and count. The encoding is told by its `width` for each movie."""
    columns, counts = np.empty(len(rows), dtype=np.intp), np.ones(len(rows))
    for at, row in enumerate(rows):
        if width == 1:
            columns[at], counts[at] = row, stars[at]
        else:
            columns[at] = 2 * row + (stars[at] > like_above)
    return columns, counts


@compiled_nogil
def _evidence(
    features: Matrix32,
    starts: Integers,
    viewers: Integers,
    rows: Integers,
    table: Matrix32,
    tail_column: Integer,
) -> Matrix:
    """For each pair, the log-likelihood ratio of like to dislike, and the ratings behind it."""
    columns, counts = features[:, 0].astype(np.uint32), features[:, 1].copy()
    evidence = np.empty((2, len(rows)))
    for pair, viewer in enumerate(viewers):
        ratios, total, in_head = table[rows[pair]], 0.0, 0
        # Indices are unsigned, so that none is checked for wrapping.
        for at in range(np.uintp(starts[viewer]), np.uintp(starts[viewer + 1])):
            total += counts[at] * np.float64(ratios[columns[at]])
            in_head += columns[at] < tail_column
        evidence[0, pair], evidence[1, pair] = total, in_head
    return evidence


@compiled
def _signals(like_rate: Vector, rows: Integers, evidence: Matrix, damping: Real) -> Matrix:
    signals = np.empty((len(rows), 3))
    for at, row in enumerate(rows):
        total, length = evidence[0, at], evidence[1, at] + damping
        signals[at] = like_rate[row], total / length, total / np.sqrt(length)
    return signals
