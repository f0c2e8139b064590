"""The factors' settings, and the targets that they make of a rating."""

import math
from dataclasses import dataclass

import numpy as np

from ml.numerics.compiled import Integers, Matrix, Real, Vector, compiled


@dataclass(frozen=True)
class Settings:
    # The score that is predicted is the stars, and this much more for a like.
    like_bonus: float = 1
    # The factors also predict whether these stars are likelier than the score alone suggests.
    star_levels: tuple[int, ...] = (1, 3, 4)
    # (least ratings, factors): the last that the data reaches applies.
    sizes: tuple[tuple[int, int], ...] = ((0, 4), (10_001, 16), (200_001, 32))
    sweeps: int = 10
    warm_sweeps: int = 4
    max_embedding_size: int = 128
    prior_penalty: float = 100
    # A movie's noise level, and its biases to each star, start as if from this many ratings.
    noise_prior_ratings: float = 50
    star_prior_ratings: float = 20
    # See details.py.
    details_penalty: float = 0.3
    details_half_trusted: float = 50
    late_name_penalty: float = 2


@compiled
def targets(
    stars: Vector, like_above: Real, like_bonus: Real, star_levels: Integers, lines: Matrix
) -> Matrix:
    """Shape (ratings, 1 + levels): the score less its mean, and what it leaves of each star's flag.

    `lines` holds, for each column, its slope on that centred score and its mean.
    """
    values = np.empty((len(stars), 1 + len(star_levels)))
    for at, given in enumerate(stars):
        centred = values[at, 0] = given + like_bonus * (given > like_above) - lines[1, 0]
        for level in range(1, values.shape[1]):
            expected = centred * lines[0, level] + lines[1, level]
            values[at, level] = (math.ceil(given) == star_levels[level - 1]) - expected
    return values
