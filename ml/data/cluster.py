"""Partitions on the workers of a Dask cluster. Dask places the work, and redoes what is lost."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from ml.data.partitions import Partitioned, add
from ml.errors import ClusterError

T = TypeVar("T")
U = TypeVar("U")

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60  # For a first worker, or for one to replace the last.


@contextmanager
def spread(parts: Partitioned[T], address: str | None) -> Iterator[Partitioned[T]]:
    """Yield the same partitions on the cluster at this address. With none, they stay here."""
    if not address:
        yield parts
        return
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise ClusterError(
            "A cluster needs Dask. In the checkout, run: pip install '.[cluster]'"
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, ValueError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # See `_sent`.
        _require_a_worker(client)
        yield OnCluster[T](client, ()).after(parts)


class OnCluster(Partitioned[T]):
    """Its parts are futures, whose values stay on the workers for as long as it lives."""

    def __init__(self, client: Any, futures: Iterable[Any]) -> None:
        super().__init__(futures)
        self._client = client

    @property
    def width(self) -> int:  # type: ignore[override]
        return max(len(self._client.nthreads()), 1)

    def after(self, values: Iterable[T]) -> "OnCluster[T]":
        return OnCluster(self._client, [*map(self._sent, values), *self._parts])

    def map(self, work: Callable[..., U], *arguments: Any) -> "OnCluster[U]":
        shared = [one if isinstance(one, Partitioned) else self._sent(one) for one in arguments]
        futures = (self._client.submit(work, *call, pure=False) for call in self._calls(shared))
        return OnCluster(self._client, futures)

    def sum(self, statistic: Callable[..., U], *arguments: Any) -> U:
        from distributed import KilledWorker

        sums = self.map(statistic, *arguments)._parts
        while len(sums) > 1:  # In pairs, and ahead of other work, so that few wait in memory.
            sums.append(self._client.submit(add, sums.pop(0), sums.pop(0), pure=False, priority=1))
        try:
            while True:
                with suppress(TimeoutError):
                    total: U = sums[0].result(timeout=CONNECT_SECONDS)
                    return total
                _require_a_worker(self._client)
        except (CancelledError, ImportError, KilledWorker, OSError, RuntimeError) as error:
            raise ClusterError(
                f"The cluster failed: {error!r}. Its scheduler and workers need this release of "
                "Matinee, and enough memory."
            ) from error

    def _sent(self, value: object) -> Any:
        """As a task, which the scheduler can run again. Scattered data dies with its worker."""
        return self._client.submit(_Parcel.opened, _Parcel(value), pure=False)


class _Parcel:
    """Dask would look for tasks inside a tuple or a list."""

    def __init__(self, value: object) -> None:
        self._value = value

    def opened(self) -> object:
        return self._value


def _require_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError:
        raise ClusterError(f"The cluster has had no worker for {WORKER_WAIT_SECONDS} s.") from None
