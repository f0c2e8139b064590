"""Keep the blend from answering a better rating of a film with a worse outlook for its sequel.

Some features, such as the shares of each star, are not monotonic in a rating, and held-out ratings
hardly object: few are of a close neighbour of a hated film. Monotonicity hints (Sill and
Abu-Mostafa, 1997) do. Each is D, the change in a movie's features as its closest neighbour gains a
star. With H the features' covariance, the weights move as little as will satisfy them:

    minimise (w - fitted)' H (w - fitted) + STRENGTH mean(max(0, MARGIN - D w)^2)
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ml.algorithms.item_knn import KINDS, ItemKnn
from ml.algorithms.stacking import Features, Stacker
from ml.algorithms.viewer import Viewer
from ml.data.matrix import RatingMatrix
from ml.numerics.arrays import Floats
from ml.training.stacker import moments

MAX_PAIRS = 1000
OTHER_RATINGS = (0, 2, 0, 5, 20)  # The shorter a history, the more one rating sways it.
STARS = (1, 2, 3, 4, 5)
STRENGTH, MARGIN = 1000, 0.03


def hints(
    ratings: RatingMatrix, components: Mapping[str, Any], names: list[str], seed: int
) -> Floats:
    """Shape (pairs, stars, features): a movie's features, at each rating of its neighbour."""
    neighbours, features = components[ItemKnn.name], Features(names, components)
    rng, head, rows = np.random.default_rng(seed), neighbours.head.movies, []
    raters = np.flatnonzero(ratings.user_counts)
    for row, length in zip(rng.permutation(len(head))[:MAX_PAIRS], cycle(OTHER_RATINGS)):
        closeness = neighbours.similarities[row, :-1, KINDS.index("partial_correlation")]
        if not closeness.any():
            continue
        rated, asked = head[closeness.argmax()], head[[row]]
        # One of a real user's ratings gives way to the neighbour's, which takes over its time.
        history = ratings.history(rng.choice(raters))
        history = history[rng.permutation(len(history))[: length + 1]]
        history.movies[0] = rated
        history = history[np.unique(history.movies, return_index=True)[1]].without(asked[0])
        for stars in STARS:
            varied = replace(history, stars=np.where(history.movies == rated, stars, history.stars))
            rows.append(features(Viewer(varied, ratings.catalogue, components), asked))
    return np.reshape(rows, (-1, len(STARS), len(names)))


def hinted(stacker: Stacker, examples: Floats, hints: Floats) -> Stacker:
    """`examples` holds the features that it was fitted on. Its mean output for them is kept."""
    steps = np.diff(hints.clip(*stacker.feature_range), axis=1).reshape(-1, hints.shape[2])
    mean, covariance = moments(examples)
    variances, axes = np.linalg.eigh(covariance)
    whitening = axes / np.sqrt(variances + 1e-5)
    whitened, strength = steps @ whitening, STRENGTH / max(len(steps), 1)

    def loss(move: Floats, rises: Floats) -> tuple[float, Floats]:
        short = (MARGIN - rises - whitened @ move).clip(0)
        return move @ move + strength * short @ short, 2 * (move - strength * short @ whitened)

    start = np.zeros(len(whitening))
    moves = [minimize(loss, start, (steps @ one,), jac=True).x for one in stacker.weights]
    change = np.array(moves) @ whitening.T
    intercepts = stacker.intercepts - change @ mean
    return replace(stacker, weights=stacker.weights + change, intercepts=intercepts)
