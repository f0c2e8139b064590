"""Fit the classifiers: signals on some ratings, then final layers on the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ml.evaluation.splits import Question, latest, places_in_time, questions
from ml.matrix import RatingMatrix
from ml.models.base import Classifier, SignalSource
from ml.models.logistic import Examples, fit_layer
from ml.models.naive_bayes import NaiveBayes, Settings

# One user in this many is hidden from the signals, and plays a newcomer for the layers.
NEWCOMER_EVERY = 10
NEWCOMER_HISTORY_LENGTHS = (0, 1, 2, 3, 5, 7, 10, 15)
NEWCOMER_QUESTION_LENGTH = 10
VALIDATION_EVERY = 6
MAX_PRACTICE_USERS = 10_000


@dataclass(frozen=True)
class Fit:
    settings: Settings
    classifiers: dict[str, Classifier]
    losses: dict[str, list[dict[str, float]]]

    def refit(self, ratings: RatingMatrix) -> "Fit":
        """Let the signals learn from more ratings. The layers stay as they are."""
        sources = _fit_sources(ratings, self.settings)
        classifiers = {
            name: replace(classifier, source=sources[name])
            for name, classifier in self.classifiers.items()
        }
        return replace(self, classifiers=classifiers)


def fit_classifiers(ratings: RatingMatrix, settings: Settings, seed: int) -> Fit:
    known, practice = _practice(ratings, np.random.default_rng(seed))
    validation = practice[::VALIDATION_EVERY]
    training = [question for at, question in enumerate(practice) if at % VALIDATION_EVERY]
    classifiers, losses = {}, {}
    for name, source in _fit_sources(known, settings).items():
        parts = [examples(source, part, ratings.like_above) for part in (training, validation)]
        layer, losses[name] = fit_layer(parts[0], parts[1], seed)
        classifiers[name] = Classifier(source, layer)
    return Fit(settings, classifiers, losses).refit(ratings)


def examples(source: SignalSource, asked: Sequence[Question], like_above: float) -> Examples:
    """Compute the signals of every question with the code that serves predictions."""
    signals = source.signals([(source.fold_in(q.history), q.movies) for q in asked])
    stars = np.concatenate([question.stars for question in asked])
    return Examples(signals.T, stars > like_above, stars)


def _fit_sources(ratings: RatingMatrix, settings: Settings) -> dict[str, SignalSource]:
    return {"naive_bayes": NaiveBayes.fit(ratings, settings)}


def _practice(
    ratings: RatingMatrix, rng: np.random.Generator
) -> tuple[RatingMatrix, list[Question]]:
    """Split off questions like those that the service gets. Return what is left, and them."""
    places = places_in_time(ratings, rng.random(len(ratings)))
    draw = rng.permutation(ratings.user_count)
    practises = draw < MAX_PRACTICE_USERS
    is_newcomer = practises & (draw % NEWCOMER_EVERY == 0)
    held_out = latest(ratings, places) & (practises & ~is_newcomer)[ratings.users]
    known = ratings[~held_out & ~is_newcomer[ratings.users]]

    asked = questions(known, ratings[held_out])
    for user in np.flatnonzero(is_newcomer).tolist():
        history = ratings.history(user)
        place = places[ratings.starts[user] : ratings.starts[user + 1]]
        for length in NEWCOMER_HISTORY_LENGTHS:
            following = history[(place >= length) & (place < length + NEWCOMER_QUESTION_LENGTH)]
            if len(following):
                asked.append(Question(history[place < length], following.movies, following.stars))
    return known, asked
