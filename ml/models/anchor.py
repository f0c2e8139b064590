"""Keep a small site's answers to newcomers near its base rates (calibration in the large)."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import logit

from ml.algorithms.base import Classifier
from ml.algorithms.stacking import sigmoid
from ml.data.matrix import RatingMatrix

ENOUGH_USERS = 500


def anchored(classifier: Classifier, ratings: RatingMatrix) -> Classifier:
    """Shrink the mean answer for an empty history toward the like rate and the mean rating.

    With few users, the gap between them is mostly chance: the layer has seen few people's first
    ratings, and its signals shift when they are refitted on all the ratings.
    """
    if ratings.user_count >= ENOUGH_USERS:
        return classifier
    doubt = 1 - (ratings.user_count / ENOUGH_USERS) ** 0.5  # Chance falls with the root.
    source, layer = classifier.source, classifier.layer
    movies = np.flatnonzero(ratings.movie_counts)
    shares = ratings.movie_counts[movies] / len(ratings)
    probability, stars = classifier.score(source.fold_in(ratings.history(0)[:0]), movies)

    said, log_odds = shares @ probability, logit(probability)
    wanted = said + doubt * (ratings.liked.mean() - said)
    shifts = np.array(
        [
            brentq(lambda shift: shares @ sigmoid(log_odds + shift) - wanted, -50, 50),
            doubt * (ratings.stars.mean() - shares @ stars),
        ]
    )
    return Classifier(source, replace(layer, intercepts=layer.intercepts + shifts))
