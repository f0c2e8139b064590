"""Linear algebra on movie-by-movie tables, and on many small systems at once."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ml.errors import NumericalError
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import (
    IndexMatrix,
    Integer,
    Integers,
    Integers32,
    Matrix,
    Matrix32,
    Vector32,
    compiled,
)
from ml.numerics.parallel import in_blocks


def cross_products(left: sparse.sparray, right: sparse.sparray) -> Floats:
    """Return left.T @ right as a dense table. The work is the pairs of entries that share a row."""
    by_column, by_row = left.tocsc(), right.tocsr()
    table = np.empty((left.shape[1], right.shape[1]), dtype=np.float32)
    starts, rows, values = _parts(by_column)
    others = _parts(by_row)

    def fill(block: slice) -> None:
        table[block] = _products(
            starts[block.start : block.stop + 1], rows, values, *others, table.shape[1]
        )

    in_blocks(fill, len(table), block_size=32)
    return table


def _parts(matrix: sparse.sparray) -> tuple[Indices, Indices, Floats]:
    return matrix.indptr.astype(np.intp), matrix.indices.astype(np.int32, copy=False), matrix.data


@compiled
def _products(
    column_starts: Integers,
    rows: Integers32,
    left_values: Vector32,
    row_starts: Integers,
    columns: Integers32,
    right_values: Vector32,
    width: Integer,
) -> Matrix32:
    products = np.zeros((len(column_starts) - 1, width), dtype=np.float32)
    for column in range(len(products)):
        sums = products[column]
        for entry in range(column_starts[column], column_starts[column + 1]):
            start, end = row_starts[rows[entry]], row_starts[rows[entry] + 1]
            places, values, weight = columns[start:end], right_values[start:end], left_values[entry]
            for other in range(len(places)):
                sums[np.uint32(places[other])] += weight * values[other]  # Unsigned: no wrapping.
    return products


def ridge_inverse(gram: Floats, penalty: float) -> Floats:
    """Return the inverse of gram + penalty * I, by Cholesky: a third of the usual work."""
    if not len(gram):
        return gram.copy()
    shifted = gram.copy().T  # Symmetric, so this is itself in the order that LAPACK reads.
    shifted[np.diag_indices_from(shifted)] += penalty
    factor, failed = lapack.spotrf(shifted, overwrite_a=True)
    upper, singular = lapack.spotri(factor, overwrite_c=True)
    if failed or singular or not np.isfinite(upper.diagonal()).all():  # LAPACK lets NaN through.
        raise NumericalError("Training failed: a table of movies is not positive definite.")
    inverse = upper.T + upper
    np.fill_diagonal(inverse, upper.diagonal())
    return np.ascontiguousarray(inverse)


def ridge(gram: Floats, cross: Floats, penalty: float) -> Floats:
    """Solve a ridge regression from X'X and X'Y. The last feature is a constant, and goes free."""
    return np.linalg.solve(gram + np.diag([*[penalty] * (len(gram) - 1), 1e-6]), cross)


def packing(size: int) -> Indices:
    """Where each entry of a symmetric matrix stands in its packed upper triangle."""
    places = np.zeros((size, size), dtype=np.intp)
    places[np.triu_indices(size)] = np.arange(size * (size + 1) // 2)
    return np.maximum(places, places.T)


@compiled
def solve_packed(
    matrices: Matrix, right_sides: Matrix, places: IndexMatrix
) -> tuple[Matrix, Matrix]:
    """Return the inverses and solutions of positive definite systems, one to each column.

    Entry (i, j) of a matrix is in row places[i, j]. With the systems side by side, every step of
    the sweep operator (Goodnight, 1979) runs in vector registers: over three times LAPACK's speed.
    """
    size, count = right_sides.shape
    swept, pivots = matrices.copy(), np.empty((size, count))
    scale = np.empty(count)
    for k in range(size):
        for i in range(size):
            entry = places[i, k]
            for system in range(count):
                pivots[i, system] = -1.0 if i == k else swept[entry, system]
                if i == k:
                    scale[system] = 1 / swept[entry, system]
                swept[entry, system] = 0
        for i in range(size):
            for j in range(i, size):
                entry = places[i, j]
                for system in range(count):
                    swept[entry, system] -= pivots[i, system] * pivots[j, system] * scale[system]

    inverses, solutions = -swept, np.zeros((size, count))
    for i in range(size):
        for j in range(size):
            entry = places[i, j]
            for system in range(count):
                solutions[i, system] += inverses[entry, system] * right_sides[j, system]
    return inverses, solutions
