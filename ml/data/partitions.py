"""Training reads users in partitions: it sums statistics of each, and solves from the sum."""

import os
import pickle
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Partitioned(Generic[T]):
    """A value for each partition of the users. Only sums leave it, and those are movie-sized.

    Each value is in memory, or on disk until its turn comes; what is made from it stays where it
    is. An argument that is itself Partitioned gives each partition its own value.
    """

    width = 1  # How many partitions can be worked on at once.

    def __init__(self, parts: Iterable[Any] = ()) -> None:
        self._parts = list(parts)

    @staticmethod
    def on_disk(values: Iterable[T], folder: Path) -> "Partitioned[T]":
        return Partitioned(map(_Spool(folder).put, values))

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[T]:
        return map(_value, self._parts)

    def after(self, values: Iterable[T]) -> "Partitioned[T]":
        """These values, and then its own."""
        return Partitioned([*values, *self._parts])

    def map(self, work: Callable[..., U], *arguments: Any) -> "Partitioned[U]":
        folders = {part.spool.folder for part in self._parts if isinstance(part, _Spooled)}
        spools = {folder: _Spool(folder) for folder in folders}

        def mapped(part: Any, *own: Any) -> Any:
            result = work(value := _value(part), *map(_value, own))
            if result is value:
                return part
            return spools[part.spool.folder].put(result) if isinstance(part, _Spooled) else result

        return Partitioned(mapped(*call) for call in self._calls(arguments))

    def sum(self, statistic: Callable[..., U], *arguments: Any) -> U:
        """A statistic is a number, an array, or a tuple of statistics."""
        return reduce(add, (statistic(*map(_value, call)) for call in self._calls(arguments)))

    def _calls(self, arguments: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
        each = (a._parts if isinstance(a, Partitioned) else [a] * len(self) for a in arguments)
        return zip(self._parts, *each, strict=True)


def add(left: Any, right: Any) -> Any:
    if isinstance(left, tuple):
        return tuple.__new__(type(left), map(add, left, right))
    return left + right


class _Spool:
    """A file with no name, so that not even a killed training leaves anyone's ratings behind."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, threading.Lock()
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, value: object) -> "_Spooled":
        with self._lock:
            offset = self._file.seek(0, os.SEEK_END)
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
        return _Spooled(self, offset)

    def get(self, offset: int) -> Any:
        with self._lock:
            self._file.seek(offset)
            return pickle.load(self._file)


class _Spooled(NamedTuple):
    spool: _Spool
    offset: int


def _value(part: Any) -> Any:
    return part.spool.get(part.offset) if isinstance(part, _Spooled) else part
