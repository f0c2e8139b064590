"""Compile the few loops that run for every prediction, and the innermost ones of training.

One prediction is a few hundred multiplications, so NumPy would spend its time on calls, not sums.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])


def _array(element: Any, dimensions: int) -> Any:
    # Read-only, so that one compiled version takes both mapped and ordinary arrays.
    return numba.types.Array(element, dimensions, "C", readonly=True)


Integers = Annotated[NDArray[Any], _array(numba.intp, 1)]
Integers32 = Annotated[NDArray[Any], _array(numba.int32, 1)]
Vector32 = Annotated[NDArray[Any], _array(numba.float32, 1)]
Vector = Annotated[NDArray[Any], _array(numba.float64, 1)]
Matrix = Annotated[NDArray[Any], _array(numba.float64, 2)]
Matrix32 = Annotated[NDArray[Any], _array(numba.float32, 2)]
Output32 = Annotated[NDArray[Any], numba.float32[:, ::1]]  # A matrix that the loop writes to.
IndexMatrix = Annotated[NDArray[Any], _array(numba.intp, 2)]
Packed = Annotated[NDArray[Any], _array(numba.int64, 2)]
Sums32 = Annotated[NDArray[Any], numba.float32[:, ::1]]  # A matrix that the loop adds to.
Real = Annotated[float, numba.float64]
Integer = Annotated[int, numba.intp]


def compiled(function: F) -> F:
    """Compile on import, for the annotated types, so that no request waits for the compiler.

    Indices are not checked: callers pass only those that a Catalogue or HeadIndex gave them.
    Sizes and settings come as arguments: the cache would keep a global at its old value.
    """
    return _compile(function, nogil=False)


def compiled_nogil(function: F) -> F:
    """Other threads run meanwhile. For a short loop, waking them costs more than the loop."""
    return _compile(function, nogil=True)


def _compile(function: F, *, nogil: bool) -> F:
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(hint.__metadata__[0] for name, hint in hints.items() if name != "return")
    options: dict[str, Any] = {
        "nogil": nogil,
        "fastmath": {"reassoc", "contract"},
        "error_model": "numpy",
    }
    try:
        return cast(F, numba.njit(signature, cache=True, **options)(function))
    except Exception:  # The cache cannot be written, or is damaged, which can raise anything.
        with suppress(RuntimeError, OSError):
            numba.njit(cache=True)(function).recompile()  # Empties it, for the next start to fill.
        return cast(F, numba.njit(signature, **options)(function))
