"""Linear algebra on movie-by-movie tables, and on many small systems at once."""

from itertools import pairwise, starmap

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from ml.errors import NumericalError
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import (
    IndexMatrix,
    Integer,
    Integers,
    Integers32,
    Matrix32,
    Output32,
    Vector32,
    compiled_nogil,
)
from ml.numerics.parallel import in_blocks

_ENTRIES_AT_ONCE = 1_000_000  # Their rows are read in no order, so they should fit the cache.


def cross_products(left: sparse.sparray, right: sparse.sparray) -> Floats:
    """Return left.T @ right as a dense table. The work is the pairs of entries that share a row.

    Given one matrix twice, it works out half of the table and mirrors that.
    """
    is_symmetric, left, right = left is right, left.tocsr(), right.tocsr()
    table = np.zeros((left.shape[1], right.shape[1]), dtype=np.float32)
    edges = np.linspace(0, left.shape[0], left.nnz // _ENTRIES_AT_ONCE + 2, dtype=int)
    for rows in starmap(slice, pairwise(edges)):
        _add_cross_products(table, left[rows].tocsc(), None if is_symmetric else right[rows])
    return _mirrored(table) if is_symmetric else table


def _add_cross_products(
    table: Floats, left: sparse.csc_array, right: sparse.csr_array | None
) -> None:
    """With no `right`, add the lower half of left.T @ left."""
    starts, rows, values = _parts(left)
    if right is None:
        right, reach = left.tocsr(), _times_met(rows, left.shape[0])  # Converting sorts each row.
    else:
        reach = np.diff(right.indptr).astype(np.int32)[rows]
    others = _parts(right)

    def fill(block: slice) -> None:
        _add_products(table[block], starts[block.start :], rows, values, reach, *others)

    in_blocks(fill, len(table), block_size=64)


def _parts(matrix: sparse.sparray) -> tuple[Indices, Indices, Floats]:
    return matrix.indptr.astype(np.intp), matrix.indices.astype(np.int32, copy=False), matrix.data


@compiled_nogil
def _times_met(rows: Integers32, row_count: Integer) -> Integers32:
    """For entries in order of column: how many of its row's lie at or before each."""
    counts, so_far = np.zeros(row_count, dtype=np.int32), np.empty(len(rows), dtype=np.int32)
    for entry, row in enumerate(rows):
        counts[row] += 1
        so_far[entry] = counts[row]
    return so_far


@compiled_nogil
def _add_products(
    table: Output32,
    column_starts: Integers,
    rows: Integers32,
    left_values: Vector32,
    reach: Integers32,
    row_starts: Integers,
    columns: Integers32,
    right_values: Vector32,
) -> None:
    """Each entry on the left meets the first `reach` entries of its row on the right."""
    for column in range(len(table)):
        for entry in range(column_starts[column], column_starts[column + 1]):
            start, weight = row_starts[rows[entry]], left_values[entry]
            # Unsigned indices need no check for wrapping.
            for other in range(np.uintp(start), np.uintp(start + reach[entry])):
                table[column, np.uint32(columns[other])] += weight * right_values[other]


def _mirrored(table: Floats) -> Floats:
    """Copy the lower triangle onto the upper, in strips that stay in the processor's cache."""

    def copy(strip: slice) -> None:
        table[: strip.start, strip] = table[strip, : strip.start].T
        corner = table[strip, strip]
        corner[:] = np.tril(corner) + np.tril(corner, -1).T

    in_blocks(copy, len(table), block_size=128)
    return table


def product(matrix: sparse.csr_array, dense: Floats) -> Floats:
    """Return matrix @ dense, in single precision. SciPy's uses one core, and narrow registers."""
    result = np.zeros((matrix.shape[0], dense.shape[1]), dtype=np.float32)
    starts, columns, values = _parts(matrix)
    dense = np.ascontiguousarray(dense, dtype=np.float32)

    def fill(block: slice) -> None:
        _add_rows(result[block], starts[block.start :], columns, values, dense)

    in_blocks(fill, len(result), block_size=256)
    return result


@compiled_nogil
def _add_rows(
    result: Output32,
    starts: Integers,
    columns: Integers32,
    values: Vector32,
    dense: Matrix32,
) -> None:
    for row in range(len(result)):
        start, end = starts[row], starts[row + 1]
        rest = end - (end - start) % 4
        for at in range(start, rest, 4):  # Four at a time, so that memory is read in four streams.
            a, b = np.uint32(columns[at]), np.uint32(columns[at + 1])
            c, d = np.uint32(columns[at + 2]), np.uint32(columns[at + 3])
            wa, wb, wc, wd = values[at], values[at + 1], values[at + 2], values[at + 3]
            for i in range(result.shape[1]):
                result[row, i] += (
                    wa * dense[a, i] + wb * dense[b, i] + wc * dense[c, i] + wd * dense[d, i]
                )
        for at in range(rest, end):
            a, wa = np.uint32(columns[at]), values[at]
            for i in range(result.shape[1]):
                result[row, i] += wa * dense[a, i]


def ridge_inverse(gram: Floats, penalty: float) -> Floats:
    """Return the inverse of gram + penalty * I, which takes over the memory of `gram`."""
    if not len(gram):
        return gram
    return _mirrored(lapack.spotri(_cholesky(gram, penalty), overwrite_c=True)[0].T)


def ridge_solve(gram: Floats, cross: Floats, penalty: float) -> Floats:
    """Return that inverse times `cross`, without forming it. Both tables are used up."""
    factor, solved = _cholesky(gram, penalty), cross.T  # LAPACK reads by columns.
    for transposed in (False, True):
        solved = blas.strsm(1, factor, solved, side=1, trans_a=transposed, overwrite_b=True)
    return solved.T


def ridge_solve_with_diagonal(
    gram: Floats, cross: Floats, penalty: Floats
) -> tuple[Floats, Floats]:
    """For a narrow `cross`, and a penalty for each row. Also return the inverse's diagonal."""
    if not len(gram):
        return cross, gram.diagonal()
    root = lapack.strtri(_cholesky(gram, penalty), overwrite_c=True)[0]
    return root @ (root.T @ cross), np.einsum("ij,ij->i", root, root)


def _cholesky(gram: Floats, penalty: Floats | float) -> Floats:
    """The upper triangular U with U'U = gram + penalty * I, in the memory of `gram`."""
    gram[np.diag_indices_from(gram)] += penalty
    factor, failed = lapack.spotrf(gram.T, overwrite_a=True)
    if failed or not np.isfinite(factor.diagonal()).all():  # LAPACK lets NaN through.
        raise NumericalError("Training failed: a table of movies is not positive definite.")
    return factor


def ridge(gram: Floats, cross: Floats, penalty: float) -> Floats:
    """Solve a ridge regression from X'X and X'Y. The last feature is a constant, and goes free."""
    return np.linalg.solve(gram + np.diag([*[penalty] * (len(gram) - 1), 1e-6]), cross)


def packing(size: int) -> Indices:
    """Where each entry of a symmetric matrix stands in its packed upper triangle."""
    places = np.zeros((size, size), dtype=np.intp)
    places[np.triu_indices(size)] = np.arange(size * (size + 1) // 2)
    return np.maximum(places, places.T)


@compiled_nogil
def solve_packed(
    matrices: Matrix32, right_sides: Matrix32, places: IndexMatrix
) -> tuple[Matrix32, Matrix32]:
    """Return the inverses and solutions of positive definite systems, one to each row.

    Entry (i, j) of a matrix is in column places[i, j]. With the systems side by side, every step of
    the sweep operator (Goodnight, 1979) runs in vector registers: many times LAPACK's speed.
    """
    count, size = right_sides.shape
    swept, sides = matrices.T.copy(), right_sides.T.copy()
    pivots, scale = np.empty((size, count), np.float32), np.empty(count, np.float32)
    for k in range(size):
        for system in range(count):
            scale[system] = 1 / swept[places[k, k], system]
            swept[places[k, k], system] = -1
        for i in range(size):
            entry = places[i, k]
            for system in range(count):
                pivots[i, system], swept[entry, system] = swept[entry, system], 0
        for i in range(size):
            for j in range(i, size):
                entry = places[i, j]
                for system in range(count):
                    swept[entry, system] -= pivots[i, system] * pivots[j, system] * scale[system]

    solutions = np.zeros((size, count), np.float32)
    for i in range(size):
        for j in range(size):
            entry = places[i, j]
            for system in range(count):
                solutions[i, system] -= swept[entry, system] * sides[j, system]
    return -swept.T, solutions.T
