"""One multinomial Naive Bayes classifier for each movie, all fitted at once.

A movie's samples are the users who rated it, its label is whether they liked it, and its features
are their ratings of other movies. The posteriors are those of scikit-learn's MultinomialNB.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from scipy import sparse

from ml.algorithms.head import MAX_TABLE_MOVIES, MIN_RATERS, Slots
from ml.data.catalogue import Catalogue
from ml.data.history import History
from ml.data.matrix import RatingMatrix
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import Integer, Integers, Matrix, Matrix32, Real, Vector, compiled
from ml.numerics.linear_algebra import cross_products
from ml.numerics.parallel import in_blocks

# stars: one feature for each movie, counted as often as it got stars.
# thumbs: two features for each movie, disliked and liked, of which one is counted once.
Encoding = Literal["stars", "thumbs"]
FEATURES_PER_MOVIE: dict[Encoding, int] = {"stars": 1, "thumbs": 2}

# A movie's like rate starts as if this many average viewers had rated it.
PRIOR_RATERS = 5


class Settings(NamedTuple):
    encoding: Encoding
    alpha: float
    fit_prior: bool


class Folded(NamedTuple):
    features: tuple[Indices, Floats]  # A sparse row: its columns, and their counts.
    usable: int  # How many of the ratings are of movies that have a slot.


@compiled
def encode(
    movies: Integers, stars: Vector, slot_of: Integers, per_movie: Integer, like_above: Real
) -> tuple[Integers, Vector]:
    """Return each rating's column and count. The encoding is told by its features `per_movie`."""
    columns, counts = np.empty(len(movies), dtype=np.intp), np.ones(len(movies))
    for at, movie in enumerate(movies):
        if per_movie == 1:
            columns[at], counts[at] = slot_of[movie], stars[at]
        else:
            columns[at] = 2 * slot_of[movie] + (stars[at] > like_above)
    return columns, counts


class Counter:
    """Counts every feature within each class of many target movies, as one matrix product."""

    def __init__(self, ratings: RatingMatrix, slots: Slots, encoding: Encoding) -> None:
        self.per_movie = FEATURES_PER_MOVIE[encoding]

        def matrix(encoding: Encoding) -> sparse.csr_array:
            width, movies = FEATURES_PER_MOVIE[encoding], ratings.movies.astype(np.intp)
            columns, counts = encode(
                movies, ratings.stars, slots.of_movie, width, ratings.like_above
            )
            entries = counts.astype(np.float32), columns.astype(np.int32), ratings.starts
            shape = (ratings.user_count, (len(slots) + 1) * width)
            return sparse.csr_array(entries, shape=shape)[:, : len(slots) * width]

        thumbs = matrix("thumbs")
        self.labels = thumbs.tocsc()
        self.features = thumbs if encoding == "thumbs" else matrix(encoding)

    def count(self, targets: Indices) -> Floats:
        """Shape (targets, 2, features): the counts among those who disliked, then liked."""
        labels = self.labels[:, (2 * targets[:, None] + (0, 1)).ravel()]
        counts = cross_products(labels, self.features).reshape(
            len(targets), 2, self.features.shape[1]
        )
        rows, own = self._own_features(targets)
        counts[rows, :, own] = 0
        return counts

    def log_ratios(self, counts: Floats, targets: Indices, alpha: float) -> Floats:
        """Shape (targets, features): log P(feature | like) - log P(feature | dislike)."""
        feature_count = max(counts.shape[2] - self.per_movie, 1)
        disliked, liked = (counts.sum(axis=2, dtype=float) + alpha * feature_count).T
        ratios: Floats = counts[:, 1] + alpha
        ratios /= counts[:, 0] + alpha
        ratios *= (disliked / liked).astype(np.float32)[:, None]
        np.log(ratios, out=ratios)
        ratios[self._own_features(targets)] = 0
        return ratios

    def _own_features(self, targets: Indices) -> tuple[Indices, Indices]:
        """A movie's own rating is its label, so it is no feature of its classifier."""
        return np.arange(len(targets)), targets * self.per_movie + np.arange(self.per_movie)[
            :, None
        ]


def class_log_odds(likes: Indices, raters: Indices) -> Floats:
    """The fitted prior. A class with no sample gets half of one, so that the odds stay finite."""
    odds: Floats = np.maximum(likes, 0.5) / np.maximum(raters - likes, 0.5)
    return np.log(odds)


def smoothed_like_rates(ratings: RatingMatrix) -> Floats:
    """Each movie's share of likes, pulled toward that of all movies."""
    return (ratings.like_counts + PRIOR_RATERS * _overall_like_rate(ratings)) / (
        ratings.movie_counts + PRIOR_RATERS
    )


def _overall_like_rate(ratings: RatingMatrix) -> float:
    return (int(ratings.liked.sum()) + 1) / (len(ratings) + 2)


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    signal_names: ClassVar[tuple[str, ...]] = ("movie_like_rate", "evidence_mean", "evidence_total")

    encoding: Encoding
    like_above: float
    slots: Slots
    log_ratios: Floats  # (slots + 1, features), and zero for movies with no slot.
    rated: Slots  # Every movie with enough raters, whether or not it fits the table.
    class_prior: Floats  # Log-odds by `rated` slot: where the classifier's own posterior starts.
    like_rate: Floats  # Log-odds by `rated` slot, smoothed.

    @classmethod
    def fit(
        cls, ratings: RatingMatrix, settings: Settings, min_raters: int = MIN_RATERS
    ) -> "NaiveBayes":
        slots = Slots.most_rated(ratings, MAX_TABLE_MOVIES, min_raters)
        counter = Counter(ratings, slots, settings.encoding)
        feature_count = len(slots) * counter.per_movie
        table = np.zeros((len(slots) + 1, feature_count + counter.per_movie), dtype=np.float32)

        targets = np.arange(len(slots))
        counts = counter.count(targets)

        def fill(block: slice) -> None:
            table[:-1][block, :feature_count] = counter.log_ratios(
                counts[block], targets[block], settings.alpha
            )

        in_blocks(fill, len(slots), block_size=64)

        rated = Slots.most_rated(ratings, min_raters=min_raters)
        rates = np.append(smoothed_like_rates(ratings)[rated.movies], _overall_like_rate(ratings))
        like_rate = np.log(rates / (1 - rates))
        fitted = class_log_odds(ratings.like_counts, ratings.movie_counts)[slots.movies]
        class_prior = like_rate.copy()
        class_prior[: len(slots)] = fitted if settings.fit_prior else 0
        return cls(
            settings.encoding, ratings.like_above, slots, table, rated, class_prior, like_rate
        )

    def with_catalogue(self, catalogue: Catalogue, rating_counts: Indices) -> "NaiveBayes":
        return replace(
            self, slots=self.slots.covering(catalogue), rated=self.rated.covering(catalogue)
        )

    def fold_in(self, history: History) -> Folded:
        width, slots = FEATURES_PER_MOVIE[self.encoding], self.slots
        features = encode(history.movies, history.stars, slots.of_movie, width, self.like_above)
        return Folded(features, _count_below(features[0], width * len(slots)))

    def raw_log_odds(self, viewer: Folded, movies: Indices) -> Floats:
        """The classifier's own posterior, which is far too sure of itself."""
        evidence = _evidence(*viewer.features, self.log_ratios, self.slots.of_movie, movies)
        return self.class_prior[self.rated(movies)] + evidence

    def signals(self, viewer: Folded, movies: Indices) -> Floats:
        table = self.log_ratios, self.slots.of_movie
        return _signals(
            *viewer.features, *table, movies, viewer.usable, self.like_rate, self.rated.of_movie
        )

    def influence(self, viewer: Folded, movies: Indices) -> Floats:
        columns, counts = viewer.features
        return counts * self.log_ratios[self.slots(movies)[:, None], columns]


@compiled
def _count_below(columns: Integers, limit: Integer) -> Integer:
    count = 0
    for column in columns:
        count += column < limit
    return count


@compiled
def _evidence(
    columns: Integers, counts: Vector, log_ratios: Matrix32, slot_of: Integers, movies: Integers
) -> Vector:
    """The log-likelihood ratio of like to dislike, for each movie."""
    evidence = np.empty(len(movies))
    for at, movie in enumerate(movies):
        row, total = log_ratios[slot_of[movie]], 0.0
        for feature in range(len(columns)):
            total += counts[feature] * row[np.uintp(columns[feature])]  # Unsigned: no wrapping.
        evidence[at] = total
    return evidence


@compiled
def _signals(
    columns: Integers,
    counts: Vector,
    log_ratios: Matrix32,
    slot_of: Integers,
    movies: Integers,
    usable: Integer,
    like_rate: Vector,
    rated_slot_of: Integers,
) -> Matrix:
    evidence = _evidence(columns, counts, log_ratios, slot_of, movies)
    # Ratings are not independent, so their evidence is scaled down by their number.
    length = usable + 5.0
    signals = np.empty((len(movies), 3))
    for at, movie in enumerate(movies):
        signals[at, 0] = like_rate[rated_slot_of[movie]]
        signals[at, 1] = evidence[at] / length
        signals[at, 2] = evidence[at] / np.sqrt(length)
    return signals
