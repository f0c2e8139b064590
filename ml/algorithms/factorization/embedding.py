"""Summarise who rated what, whatever the stars: people choose films that they expect to like."""

import numpy as np
from scipy import sparse

from ml.data.partitions import Partitioned
from ml.numerics.arrays import Floats
from ml.numerics.linear_algebra import product


def principal_axes(
    rows: Partitioned[sparse.csr_array], width: int, size: int, seed: int
) -> tuple[Floats, Floats]:
    """The leading right singular vectors and values of a matrix A that has a row for each user.

    This is randomised SVD (Halko, Martinsson and Tropp, 2011), written with A'A Z alone.
    """

    def times_gram(matrix: sparse.csr_array, basis: Floats) -> Floats:
        return product(matrix.T.tocsr(), product(matrix, basis))

    image = np.random.RandomState(seed).normal(size=(width, size + 10)).astype(np.float32)
    for _ in range(3):
        basis = _singular(image)[0]
        image = rows.sum(times_gram, basis)
    variances, turn = np.linalg.eigh(basis.T.astype(float) @ image)
    whitening = turn / np.sqrt(variances.clip(1e-6 * variances.max() + 1e-12))
    axes, values = _singular(image @ whitening.astype(np.float32))
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return axes[:, :size], values[:size]


def _singular(tall: Floats) -> tuple[Floats, Floats]:
    """The left singular vectors and values, by way of the Gram matrix: far quicker than LAPACK."""
    tall = tall.astype(float)
    squares, turn = (one[..., ::-1][..., : len(tall)] for one in np.linalg.eigh(tall.T @ tall))
    values = np.sqrt(squares.clip(1e-12 * squares[0] + 1e-24))
    return (tall @ (turn / values)).astype(np.float32), values.astype(np.float32)
