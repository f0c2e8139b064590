"""Taste factors: a vector for each movie, from which any viewer's own is solved at request time.

As in SVD++ (Koren, 2008), which movies a viewer rated gives the prior of their vector p:

    E[p] = sum_j implicit_factors[j] / sqrt(n) + length_lines . (log n, 1)
    score(i) = p . vectors[i] + item_biases[i]

variational.py gives the posterior, which is the same for a viewer as for a user in training.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ml.algorithms.base import LikeComponent, TrainingData
from ml.algorithms.factorization.content import Content
from ml.algorithms.factorization.details import Details
from ml.algorithms.factorization.fold_in import regress, whiten
from ml.algorithms.factorization.learning import learn
from ml.algorithms.factorization.settings import Settings, targets
from ml.algorithms.head import MIN_RATERS
from ml.algorithms.pairs import Pairs, joined
from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue
from ml.data.matrix import RatingMatrix
from ml.numerics.arrays import Floats, Indices, Mask
from ml.numerics.compiled import Integer, Integers, Matrix, compiled
from ml.numerics.linear_algebra import ridge


class Taste(NamedTuple):
    # Dotted with a movie's vector, the rows give: the score expected from which movies were rated
    # (whatever the stars), the score itself, and the tendency to each star level.
    weights: Floats
    loo_residuals: Floats  # How far each rating lies above what the viewer's others predict.


@dataclass(frozen=True, eq=False)
class Factors(LikeComponent):
    name = "factors"
    defaults = Settings()

    settings: Settings
    like_above: float
    target_lines: Floats  # See settings.targets.

    # One row for each movie. Those that are not `learned` hold only what their content predicts.
    learned: Mask
    vectors: Floats  # The factors, then a 1 that meets the viewer's bias.
    item_biases: Floats  # In the score, then to each star level.
    variances: Floats  # Of `vectors`.
    precision: Floats  # How much one rating of the movie says.
    implicit_factors: Floats
    rating_counts: Indices

    prior_precision: Floats
    length_lines: Floats
    shortest_history: int  # Training cannot say what shorter histories than its own imply.

    content: Content
    content_weights: Floats  # From content features to factors and bias.
    content_variances: Floats
    content_precision: float
    details: Details | None = None  # Models of format 1 have none.

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        counts = data.counts.ratings
        learned, seen = counts >= MIN_RATERS, counts > 0
        lines, star_biases = _fit_target_lines(data, settings)
        content = Content.fit(data.catalogue, counts)
        features = content.features(data.catalogue, counts, everything := np.arange(len(counts)))
        start = data.workings.get(cls.name)
        posterior, spread, solved = learn(data, settings, lines, learned, features, start)

        movies, known = posterior.movies, features[seen]
        weights = ridge(known.T @ known, known.T @ movies.means[seen], settings.prior_penalty)
        errors = ((movies.means - features @ weights) ** 2 + movies.variances)[seen].mean(axis=0)
        # Nobody knows how popular a new movie will be, so details must do without that too.
        head = data.head.movies
        as_new = content.features(data.catalogue, np.zeros_like(counts), head)
        left_over = movies.means[head] - as_new @ weights
        details, correction = Details.fit(data, settings, as_new, left_over)
        is_factor = np.arange(len(errors)) < len(spread)
        factors = cls(
            settings=settings,
            like_above=data.like_above,
            target_lines=lines,
            learned=learned,
            vectors=np.where(is_factor, movies.means, 1).astype(float),
            item_biases=np.column_stack([movies.means[:, -1], star_biases]),
            variances=movies.variances * is_factor,
            precision=posterior.precision,
            implicit_factors=posterior.implicit_factors,
            rating_counts=counts,
            prior_precision=np.linalg.inv(posterior.user_prior_covariance),
            length_lines=posterior.length_lines,
            shortest_history=data.counts.shortest_history,
            content=content,
            content_weights=weights + correction,
            details=details,
            content_variances=errors * is_factor,
            # What content cannot tell of a movie adds to the noise of its ratings.
            content_precision=float(1 / (1 / posterior.precision.mean() + errors @ [*spread, 1])),
        ).with_catalogue(data.catalogue, everything)
        data.workings.update({cls.name: posterior, "residuals": (factors, solved)})
        return factors

    def with_catalogue(self, catalogue: Catalogue, changed: Indices) -> Self:
        """Describe by their content and details those of the movies that were not learned."""
        added = len(catalogue) - len(self.learned)
        learned, counts = (np.pad(one, (0, added)) for one in (self.learned, self.rating_counts))
        details = self.details
        if details:
            details, changed = details.with_catalogue(catalogue, changed)
        if not len(movies := changed[~learned[changed]]):
            return replace(self, details=details)
        predicted = self.content.features(catalogue, counts, movies) @ self.content_weights
        if details:
            predicted += details.corrections(movies)

        def filled(trained: Floats, described: Floats | float) -> Floats:
            if not added and (trained[movies] == described).all():
                return trained  # Copying a large table is most of what a change costs.
            rows = np.concatenate([trained, np.empty((added, *trained.shape[1:]))], dtype=float)
            rows[movies] = described
            return rows

        biases = np.pad(predicted[:, -1:], ((0, 0), (0, len(self.settings.star_levels))))
        predicted[:, -1] = 1
        return replace(
            self,
            learned=learned,
            vectors=filled(self.vectors, predicted),
            item_biases=filled(self.item_biases, biases),
            variances=filled(self.variances, self.content_variances),
            precision=filled(self.precision, self.content_precision),
            implicit_factors=filled(self.implicit_factors, 0),
            rating_counts=counts,
            details=details,
        )

    @property
    def signal_groups(self) -> dict[str, list[str]]:
        tendencies = [f"tendency_to_{stars}" for stars in self.settings.star_levels]
        biases = ["item_bias", *(f"item_bias_to_{stars}" for stars in self.settings.star_levels)]
        return {
            "taste factors": ["implicit_score", "score", *tendencies, "level", "extremity"],
            "the movie's record": [*biases, "log_popularity", "consensus", "unlearned", "unseen"],
        }

    def targets(self, stars: Floats) -> Floats:
        bonus = self.settings.like_bonus
        return targets(stars, self.like_above, bonus, self._star_levels, self.target_lines)

    def fold_in(self, viewer: Viewer) -> Taste:
        history = viewer.history
        log_length = math.log(max(len(history), self.shortest_history))
        prior = self.prior_precision, self.length_lines, log_length
        return Taste(*regress(history.movies, self.targets(history.stars), self._table, *prior))

    def signals(self, states: Sequence[Taste], pairs: Pairs) -> Floats:
        tastes = joined([state.weights for state in states])
        return _signals(
            tastes, len(states), pairs.viewers, pairs.movies, self.vectors, self._records
        )

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        root, whitened, trust = whiten(viewer.history.movies, self._table, self.prior_precision)
        pulls = np.linalg.solve(root, self.vectors[movies].T).T @ whitened[:, : len(trust)]
        return pulls * trust * viewer.state(self.name).loo_residuals

    @property
    def taste_covariance(self) -> Floats:
        """How viewers differ in their factors."""
        return np.linalg.inv(self.prior_precision)[:-1, :-1]

    @cached_property
    def directions(self) -> Floats:
        """Movies as unit vectors, where each factor counts as much as viewers differ in it."""
        vectors = (self.vectors[:, :-1] @ np.linalg.cholesky(self.taste_covariance)).astype("f4")
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)

    @cached_property
    def _star_levels(self) -> Indices:
        return np.array(self.settings.star_levels, dtype=np.intp)

    @cached_property
    def _table(self) -> Floats:
        """All that a fold-in reads of a movie, in one short row: memory is slower than the sums."""
        precision = self.precision[:, None]
        doubts = np.multiply(self.variances, precision, out=np.empty_like(self.variances, "f4"))
        parts = self.vectors, doubts, self.implicit_factors, self.item_biases
        return np.hstack([*parts, np.sqrt(precision)], dtype=np.float32)

    @cached_property
    def _records(self) -> Floats:
        """The signals that depend on the movie alone."""
        counts, consensus = self.rating_counts, np.log(self.precision) * self.learned
        popularity = self.content.log_popularity(counts)
        return np.column_stack(
            [self.item_biases, popularity, consensus, ~self.learned, counts == 0]
        )


def _fit_target_lines(data: TrainingData, settings: Settings) -> tuple[Floats, Floats]:
    """Return the lines of `targets`, and each movie's bias to each star level."""
    by_movie, products = data.partitions.sum(_target_sums, settings)
    counts = data.counts.ratings[:, None]
    means = by_movie.sum(axis=0) / counts.sum()
    covariances = products - counts.sum() * means[0] * means
    slopes, centred = covariances / (covariances[0] + 1), by_movie - counts * means
    left_over = centred[:, 1:] - centred[:, :1] * slopes[1:]
    return np.array([slopes, means]), left_over / (counts + settings.star_prior_ratings)


def _target_sums(ratings: RatingMatrix, settings: Settings) -> tuple[Floats, Floats]:
    """The raw targets summed by movie, and their products with the score."""
    levels, lines = np.array(settings.star_levels), np.zeros((2, 1 + len(settings.star_levels)))
    raw = targets(ratings.stars, ratings.like_above, settings.like_bonus, levels, lines)
    sums = [np.bincount(ratings.movies, column, len(ratings.catalogue)) for column in raw.T]
    return np.column_stack(sums), raw[:, 0] @ raw


@compiled
def _signals(
    tastes: Matrix,
    viewer_count: Integer,
    viewers: Integers,
    movies: Integers,
    vectors: Matrix,
    records: Matrix,
) -> Matrix:
    height = len(tastes) // viewer_count
    personal = height + 2
    signals = np.empty((len(movies), personal + records.shape[1]))
    for pair, movie in enumerate(movies):
        taste = tastes[viewers[pair] * height :][:height]
        for row in range(len(taste)):
            total = 0.0
            for i in range(taste.shape[1]):
                total += taste[row, i] * vectors[movie, i]
            signals[pair, row] = total
        score = signals[pair, 1] = signals[pair, 1] + records[movie, 0]
        signals[pair, len(taste) : personal] = np.tanh(score), np.sqrt(score**2 + 1)
        for at in range(records.shape[1]):
            signals[pair, personal + at] = records[movie, at]
    return signals
