"""The small Bayesian regression that places one viewer among the movies' vectors.

`table` is Factors._table. Its row for a movie holds the vector, its variances times the precision,
the implicit factors, the biases and, last, the `trust` in a rating: the root of its precision.

Arrays have a column for each rating, so that the inner loops are long enough to run in vector
registers. Those loops are in single precision; the small matrices need double.
"""

import numpy as np

from ml.errors import NumericalError
from ml.numerics.compiled import (
    Integer,
    Integers,
    Matrix,
    Matrix32,
    Real,
    Vector,
    Vector32,
    compiled,
    compiled_nogil,
)


@compiled
def _cholesky(matrix: Matrix) -> Matrix:
    """Return the lower triangle whose product with its transpose is `matrix`."""
    root = np.zeros(matrix.shape)
    for j in range(len(root)):  # By column, whose entries do not wait for each other.
        for i in range(j, len(root)):
            rest = matrix[i, j]
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            if i == j and not 0 < rest < np.inf:
                raise NumericalError("The model's taste factors are not sound. Train it again.")
            root[i, j] = np.sqrt(rest) if i == j else rest / root[j, j]
    return root


@compiled
def _aligned_zeros(height: Integer, width: Integer) -> Matrix32:
    """They start on a cache line: a vector register that straddles two is read twice."""
    room = np.zeros(height * width + 16, dtype=np.float32)
    start = -np.intp(room.ctypes.data) % 64 // 4
    return room[start : start + height * width].reshape((height, width))


@compiled
def whiten(
    movies: Integers, table: Matrix32, prior_precision: Matrix
) -> tuple[Matrix, Matrix32, Vector32]:
    """Return the root of the posterior's precision, the trusted vectors over it, and the trust."""
    size, width = len(prior_precision), -(-len(movies) // 16) * 16  # Whole vector registers.
    by_rating = np.empty((len(movies), size), dtype=np.float32)
    trust = np.empty(len(movies), dtype=np.float32)
    doubt = np.zeros(size, dtype=np.float32)
    for rating, movie in enumerate(movies):
        vector, variances, own_trust = table[movie], table[movie, size:], table[movie, -1]
        trust[rating] = own_trust
        for i in range(size):
            by_rating[rating, i] = vector[i] * own_trust
            doubt[i] += variances[i]
    rated, whitened = _aligned_zeros(size, width), _aligned_zeros(size, width)
    for i in range(size):
        for rating in range(len(movies)):
            rated[i, rating] = by_rating[rating, i]

    certainty = prior_precision.copy()
    for i in range(size):
        certainty[i, i] += doubt[i]
        for j in range(i + 1):
            total = np.float32(0)
            for rating in range(width):
                total += rated[i, rating] * rated[j, rating]
            certainty[i, j] += total
    root = _cholesky(certainty)

    for i in range(size):
        rest = rated[i]
        for j in range(i):
            factor, done = np.float32(root[i, j]), whitened[j]
            for rating in range(width):
                rest[rating] -= factor * done[rating]
        factor = np.float32(1 / root[i, i])
        for rating in range(width):
            whitened[i, rating] = rest[rating] * factor
    return root, whitened, trust


@compiled
def _chosen(movies: Integers, table: Matrix32, usual: Vector) -> Vector:
    """The taste that the choice of movies predicts, whatever their stars."""
    size = len(usual)
    implicit = np.zeros(size, dtype=np.float32)
    for movie in movies:
        for i in range(size):
            implicit[i] += table[movie, 2 * size + i]
    return usual + implicit / np.sqrt(max(len(movies), 1))


@compiled
def _project(whitened: Matrix32, gaps: Vector32) -> Vector:
    """Return whitened @ gaps. At this size, a call to BLAS would take longer."""
    projection = np.empty(len(whitened))
    for i in range(len(whitened)):
        total = np.float32(0)
        for rating in range(len(gaps)):
            total += whitened[i, rating] * gaps[rating]
        projection[i] = total
    return projection


@compiled
def _left_over(gaps: Vector32, whitened: Matrix32, projection: Vector) -> Vector32:
    """Return gaps - projection @ whitened."""
    rest = gaps.copy()
    for i in range(len(whitened)):
        for rating in range(len(rest)):
            rest[rating] -= np.float32(projection[i]) * whitened[i, rating]
    return rest


@compiled
def _unwhiten(root: Matrix, projection: Vector) -> Vector:
    """Solve root.T @ weights = projection."""
    weights = projection.copy()
    for i in range(len(root) - 1, -1, -1):
        weight = weights[i] = weights[i] / root[i, i]
        for j in range(i):
            weights[j] -= root[i, j] * weight
    return weights


@compiled_nogil
def regress(
    movies: Integers,
    targets: Matrix,
    table: Matrix32,
    prior_precision: Matrix,
    length_lines: Matrix,
    log_length: Real,
) -> tuple[Matrix, Vector]:
    """Return the fields of a Taste."""
    root, whitened, trust = whiten(movies, table, prior_precision)
    size, width = whitened.shape
    gaps = np.zeros((targets.shape[1], width), dtype=np.float32)
    for rating, movie in enumerate(movies):
        for target in range(len(gaps)):
            gap = targets[rating, target] - table[movie, 3 * size + target]
            gaps[target, rating] = gap * trust[rating]

    weights = np.empty((1 + len(gaps), size))
    chosen = _chosen(movies, table, length_lines[0] * log_length + length_lines[1])
    # The score starts from `chosen`, and the tendencies from zero.
    score_gaps = _left_over(gaps[0], whitened, chosen @ root)
    score = _project(whitened, score_gaps)
    weights[0], weights[1] = chosen, chosen + _unwhiten(root, score)
    for level in range(1, len(gaps)):
        weights[1 + level] = _unwhiten(root, _project(whitened, gaps[level]))

    residuals = _left_over(score_gaps, whitened, score)
    leverage = np.zeros(width, dtype=np.float32)
    for i in range(size):
        for rating in range(width):
            leverage[rating] += whitened[i, rating] ** 2
    # Dividing by 1 - leverage turns a residual into that of a fit without the rating.
    loo_residuals = np.empty(len(movies))
    for rating in range(len(movies)):
        loo_residuals[rating] = residuals[rating] / trust[rating] / (1 - leverage[rating])
    return weights, loo_residuals
