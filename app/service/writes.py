"""Group commit: several requests' writes in one transaction, each with an outcome of its own."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection

from app.access import OPERATOR
from app.errors import BusyError, UnavailableError
from app.service.service import Service
from app.service.state import State
from app.store import revisions
from app.store.database import Database

T = TypeVar("T")
Current = Callable[[], State]  # The state after the commit.

CATALOGUE = ""  # The subject of a write to movies. No user has this id.


@dataclass(eq=False, slots=True)
class Write(Generic[T]):
    """Writes that have the same `query` and no subject in common share one call of it.

    It gets the rows of them all, and each one's `answer` gets its result.
    """

    subjects: Collection[str]  # Users' ids. Writes that share one keep their order.
    query: Callable[[Connection, Any], Any]
    rows: Sequence[Any]
    answer: Callable[[Any, Current], T]

    @classmethod
    def single(
        cls, subject: str, query: Callable[[Connection], Any], answer: Callable[[Any, Current], T]
    ) -> "Write[T]":
        """A write that shares a commit, but no statement."""
        return cls([subject], lambda connection, _: query(connection), (), answer)


def commit(service: Service, group: Sequence[Write[Any]], patience: float) -> dict[Write[Any], Any]:
    """Return each write's answer or exception. BusyError means that it can be tried again.

    No lock is waited for longer than `patience` seconds.
    """
    with service.taking_in() as announce:
        outcomes = _store(service.database, group, patience, announce)
    current = cache(partial(service.state, OPERATOR))
    for write, result in outcomes.items():
        if not isinstance(result, Exception):
            try:
                outcomes[write] = write.answer(result, current)
            except Exception as error:
                outcomes[write] = error
    return outcomes


def _store(
    database: Database,
    group: Sequence[Write[Any]],
    patience: float,
    announce: Callable[[revisions.Step], None],
) -> dict[Write[Any], Any]:
    """If the group fails, try it in halves, until the write that is to blame is alone."""
    if not group:
        return {}
    results: dict[Write[Any], Any] = {}
    of_users = not any(CATALOGUE in write.subjects for write in group)
    try:
        with database.writing(patience, of_users=of_users) as connection:
            for batch in _batches(group):
                rows = [row for write in batch for row in write.rows]
                results |= dict.fromkeys(batch, batch[0].query(connection, rows))
            if step := revisions.publish(connection):
                announce(step)
        return results
    except Exception as error:
        is_row_lock = isinstance(error, BusyError) and not database.is_sqlite
        # After an outage the commit may have gone through, so nothing can be repeated.
        if len(group) == 1 or (isinstance(error, UnavailableError) and not is_row_lock):
            return dict.fromkeys(group, error)
    middle = len(group) // 2
    results = _store(database, group[:middle], patience, announce)
    blocked = {s for w, result in results.items() if type(result) is BusyError for s in w.subjects}
    for write in group[middle:]:
        if not blocked.isdisjoint(write.subjects):
            results[write] = BusyError()
            blocked.update(write.subjects)
    rest = [write for write in group[middle:] if write not in results]
    return results | _store(database, rest, patience, announce)


def _batches(group: Sequence[Write[Any]]) -> Iterator[list[Write[Any]]]:
    by_query: dict[object, list[Write[Any]]] = defaultdict(list)
    subjects: set[str] = set()
    for write in group:
        if not subjects.isdisjoint(write.subjects):
            yield from by_query.values()
            by_query, subjects = defaultdict(list), set()
        by_query[write.query].append(write)
        subjects.update(write.subjects)
    yield from by_query.values()
