"""Training reads users in partitions: it sums statistics of each, and solves from the sum."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Partitioned(Generic[T]):
    """A value for each partition of the users. Only sums leave it, and those are movie-sized."""

    def __init__(self, parts: Iterable[T]) -> None:
        self._parts = list(parts)

    def map(self, work: Callable[..., U], *arguments: Any) -> "Partitioned[U]":
        return Partitioned(work(part, *arguments) for part in self._parts)

    def sum(self, statistic: Callable[..., U], *arguments: Any) -> U:
        """A statistic is a number, an array, or a tuple of statistics."""
        return reduce(_add, (statistic(part, *arguments) for part in self._parts))


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, tuple):
        return tuple.__new__(type(left), map(_add, left, right))
    return left + right
