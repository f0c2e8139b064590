"""Linear algebra on movie-by-movie tables."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ml.arrays import Floats
from ml.parallel import in_blocks


def cross_products(left: sparse.sparray, right: sparse.sparray) -> Floats:
    """Return left.T @ right as a dense table. Sparse times dense is the quickest way there."""
    by_row, by_column = left.T.tocsr(), right.tocsc()
    table = np.empty((left.shape[1], right.shape[1]), dtype=np.float32)

    def fill(columns: slice) -> None:
        table[:, columns] = by_row @ by_column[:, columns].toarray("C")

    in_blocks(fill, table.shape[1], block_size=128)
    return table


def ridge_inverse(gram: Floats, penalty: float) -> Floats:
    """Return the inverse of gram + penalty * I, by Cholesky: a third of the usual work."""
    if not len(gram):
        return gram.copy()
    shifted = gram.copy().T  # Symmetric, so this is itself in the order that LAPACK reads.
    shifted[np.diag_indices_from(shifted)] += penalty
    factor, _ = lapack.spotrf(shifted, overwrite_a=True)
    upper, _ = lapack.spotri(factor, overwrite_c=True)
    inverse = upper.T + upper
    np.fill_diagonal(inverse, upper.diagonal())
    return np.ascontiguousarray(inverse)
