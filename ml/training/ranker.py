"""Learn the ranker from what viewers went on to choose, given components that had not seen it.

Each expert is a conditional logit (McFadden, 1974), fitted by Newton's method with a ridge toward
the prior. Its softmax is summed over the likeliest movies, and an importance sample of the rest.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from ml.algorithms.ranker import Ranker, habits
from ml.algorithms.ranker_prior import AVERSIONS, USUAL_LIKE_WEIGHT
from ml.classifier_names import BLEND
from ml.data.history import rules_out
from ml.data.splits import Question
from ml.numerics.arrays import Floats, Indices, Mask
from ml.numerics.parallel import in_blocks, one_blas_thread
from ml.recommender.model import Model

SITTING, RETURN = 0, 1
LIKELIEST, SAMPLED = 100, 100
PENALTY = 10
MIN_GATE_EXAMPLES = 30
# The two kinds of example are not drawn in their true proportion, and a wrong guess costs most for
# a viewer who returns.
GATE_TILT = -0.7
# The likelihood weighs every later choice, but a list is judged by its first ten. On validation
# windows those are better when the returning expert leans further toward what is current.
LEAN = {"popularity.trend_0.3": 0.3, "popularity.age": -0.2}
PREDICTED_QUESTIONS = 400  # Enough for the one weight that needs like probabilities.


class Choices(NamedTuple):
    """A row for each question."""

    offered: Floats  # (questions, features, movies)
    log_counts: Floats  # How many movies each of those stands for.
    chosen: Floats  # The mean features of the movies that the viewer went on to like.
    log_chances: Floats  # Of a like, for those offered and then the mean for those. 0 if unknown.
    say: Floats
    habits: Floats  # NaN for a viewer with no times.
    users: Floats

    def only(self, rows: Mask) -> "Choices":
        """The others lose their say, which spares a copy."""
        habits = np.where(rows[:, None], self.habits, np.nan)
        return self._replace(say=self.say * rows, habits=habits)


def choices(model: Model, asked: Sequence[Question], expert: int, seed: int) -> Choices:
    """Every question must have a liked movie."""
    interest, count, width = model.interest, len(asked), len(model.ranker.features)
    size = min(LIKELIEST, len(model.catalogue)) + SAMPLED
    made = Choices(
        np.zeros((count, width, size), dtype=np.float32),
        np.full((count, size), -np.inf, dtype=np.float32),
        np.empty((count, width)),
        np.zeros((count, size + 1), dtype=np.float32),
        np.empty(count),
        np.full((count, len(model.ranker.gate_weights)), np.nan),
        np.array([question.user for question in asked]),
    )

    def fill(block: slice) -> None:
        for at, (user, history, answers) in enumerate(asked[block], block.start):
            features = interest.signals.features(viewer := model.viewer_of(history))
            scores = features.weighted(model.ranker.weights[expert])
            is_open = np.ones(len(scores), dtype=bool)
            is_open[history.movies[rules_out(history.kinds)]] = False
            offered, log_counts = _sample(scores, is_open, np.random.default_rng([seed, user]))
            liked = answers.movies[answers.stars > model.settings["like_above"]]
            made.offered[at, :, : len(offered)] = features.of(offered)
            made.log_counts[at, : len(offered)] = log_counts
            made.chosen[at], made.say[at] = features.of(liked).mean(1), min(len(liked), 10) ** 0.5
            if model.stackers and at < PREDICTED_QUESTIONS:
                logs = np.log(model.classifier(BLEND).score(viewer, np.append(offered, liked))[0])
                made.log_chances[at, : len(offered)] = logs[: len(offered)]
                made.log_chances[at, -1] = logs[len(offered) :].mean()
            if not np.isnan(history.rated_at).all():
                made.habits[at] = habits(history, interest.times, model.ranker.settings)

    in_blocks(fill, count, block_size=100)
    return made


def _sample(scores: Floats, is_open: Mask, rng: np.random.Generator) -> tuple[Floats, Floats]:
    movies = np.flatnonzero(is_open)
    if len(movies) <= LIKELIEST + SAMPLED:
        return movies, np.zeros(len(movies))
    top, rest = np.split(movies[np.argpartition(-scores[movies], LIKELIEST)], [LIKELIEST])
    chances = 0.7 * softmax(scores[rest].astype(float) / 1.5) + 0.3 / len(rest)
    drawn = chances.cumsum().searchsorted((np.arange(SAMPLED) + rng.random() * 0.999) / SAMPLED)
    return np.append(top, rest[drawn]), np.pad(-np.log(SAMPLED * chances[drawn]), (LIKELIEST, 0))


@one_blas_thread()
def fit_ranker(prior: Ranker, sittings: Choices, returns: Sequence[Choices]) -> Ranker:
    by_expert = [sittings], returns
    weights = [
        _fit_expert(parts, start) for parts, start in zip(by_expert, prior.weights, strict=True)
    ]
    cautions = np.add(AVERSIONS, list(map(_fit_like_weight, by_expert, weights)))
    weights[RETURN] = weights[RETURN] + [LEAN.get(feature, 0) for feature in prior.features]
    known = [
        np.vstack([sittings.habits[:0], *(made.habits for made in parts)]) for parts in by_expert
    ]
    known = [habits[~np.isnan(habits[:, 0]), :-1] for habits in known]
    gate_weights = prior.gate_weights
    if min(map(len, known)) >= MIN_GATE_EXAMPLES:
        goes_on = np.arange(sum(map(len, known))) < len(known[SITTING])
        gate = LogisticRegression(class_weight="balanced").fit(np.vstack(known), goes_on)
        gate_weights = np.append(gate.coef_, gate.intercept_ + GATE_TILT)
    return replace(prior, weights=np.array(weights), cautions=cautions, gate_weights=gate_weights)


def _fit_expert(parts: Sequence[Choices], prior: Floats) -> Floats:
    def loss(weights: Floats) -> tuple[Any, ...]:
        """Its value, slope and curvature."""
        gap = weights - prior
        terms = [(PENALTY / 2 * gap @ gap, PENALTY * gap, PENALTY * np.eye(len(gap)))]
        for made in parts:
            rows = np.flatnonzero(made.say)
            terms += in_blocks(partial(_loss, made, rows, weights), len(rows), block_size=128)
        return tuple(map(sum, zip(*terms, strict=True)))

    weights, (least, slope, curvature) = prior, loss(prior)
    for _ in range(12):
        step = np.linalg.solve(curvature, slope)
        if slope @ step < 1:  # What is left to gain is lost in the noise.
            break
        while (tried := loss(weights - step))[0] > least and np.abs(step).max() > 1e-4:
            step /= 2
        weights, (least, slope, curvature) = weights - step, tried
    return weights


def _loss(
    made: Choices, rows: Indices, weights: Floats, block: slice
) -> tuple[float, Floats, Floats]:
    offered, chosen, say = (one[rows[block]] for one in (made.offered, made.chosen, made.say))
    scores = weights.astype(np.float32) @ offered + made.log_counts[rows[block]]
    best = scores.max(axis=1, keepdims=True)
    odds = np.exp(scores - best)
    totals = odds.sum(axis=1, keepdims=True)
    expected = np.matvec(offered, chances := odds / totals)
    offered -= expected[..., None]
    offered *= np.sqrt(chances * say[:, None], dtype=np.float32)[:, None]
    value = say @ ((best + np.log(totals))[:, 0] - chosen @ weights)
    return value, say @ (expected - chosen), (offered @ offered.mT).sum(axis=0)


def _fit_like_weight(parts: Sequence[Choices], weights: Floats) -> float:
    """The weight of the log of the like probability, as one more feature beside the others."""
    as_feature = [
        made.only(made.log_chances[:, -1] < 0)._replace(
            offered=made.log_chances[:, None, :-1],
            chosen=made.log_chances[:, -1:],
            log_counts=weights.astype(np.float32) @ made.offered + made.log_counts,
        )
        for made in parts
    ]
    return max(_fit_expert(as_feature, np.array([USUAL_LIKE_WEIGHT]))[0], 0)
