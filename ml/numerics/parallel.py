"""Spread array work over the cores. NumPy and SciPy release the interpreter lock for it."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

MAX_THREADS = 8


def one_blas_thread() -> AbstractContextManager[object]:
    """On small matrices, or beside other threads, BLAS's own threads cost more than they give."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds. NumPy's and SciPy's are loaded with the models' modules."""
    return ThreadpoolController()


def in_blocks(work: Callable[[slice], None], count: int, block_size: int) -> None:
    """Call `work` on consecutive slices that together cover range(count)."""
    blocks = [slice(start, start + block_size) for start in range(0, count, block_size)]
    with one_blas_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
        list(pool.map(work, blocks))
