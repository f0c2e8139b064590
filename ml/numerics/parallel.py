"""Spread array work over the cores. NumPy and SciPy release the interpreter lock for it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")

MAX_THREADS = 8


@cache
def cores() -> int:
    """How many this process may use, given its affinity and its container's CPU limit."""
    from joblib import cpu_count  # Serving starts sooner without it.

    return cpu_count()


@contextmanager
def blas_within_cores() -> Iterator[None]:
    """BLAS counts the host's cores, whatever a container may use. A lower setting stays."""
    blas = _libraries().select(user_api="blas")
    with blas.limit(limits=min([cores(), *(one["num_threads"] for one in blas.info())])):
        yield


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On small matrices, or beside other threads, BLAS's own threads cost more than they give."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds. NumPy's and SciPy's are loaded with the models' modules."""
    return ThreadpoolController()


def in_blocks(work: Callable[[slice], T], count: int, block_size: int) -> list[T]:
    """Call `work` on consecutive slices that together cover range(count)."""
    blocks = [slice(start, start + block_size) for start in range(0, count, block_size)]
    with one_blas_thread(), ThreadPoolExecutor(min(cores(), MAX_THREADS)) as pool:
        return list(pool.map(work, blocks))
