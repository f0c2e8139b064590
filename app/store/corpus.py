"""Read a home for training, in memory that does not grow with its ratings and events."""

import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import BigInteger, Connection, cast, func, select, true

from app.store import histories, movies, sources, tables
from app.store.tables import events, ratings, users
from ml.data import matrix
from ml.data.catalogue import Catalogue
from ml.data.dataset import OWN_DATA
from ml.data.history import EVENT_OFFSETS, History
from ml.data.matrix import RatingMatrix
from ml.data.partitions import Partitioned
from ml.data.records import id_order, natural_order
from ml.numerics.arrays import Floats, Indices
from ml.recommender.report import DatasetFacts
from ml.training.corpus import Corpus

SAMPLE_ENTRIES = 2_000_000  # Enough for three decimals in the report.
_LOTS, _SHUFFLE = 65_536, 40_503  # Fibonacci hashing, so that a user stays in the sample.
_USERS_PER_READ = 500


def read(
    connection: Connection,
    like_above: float,
    spool_folder: Path,
    *,
    arrived_after: float = math.inf,
    published_only: bool = False,
) -> Corpus:
    """`connection` must be a snapshot that has read nothing yet. Older arrivals get no time."""
    return _Reader(connection, published_only).read(like_above, spool_folder, arrived_after)


class _Reader:
    def __init__(self, connection: Connection, published_only: bool) -> None:
        self._connection, self._read_at = connection, time.time()
        self._whose = users.c.reference if published_only else true()
        self._sources = sources.with_data(connection, published_only=published_only)
        stored = [row for row in movies.every(connection) if row.is_open or not published_only]
        # By id, so that no model depends on the order in which movies came.
        stored.sort(key=lambda row: id_order(row.movie.movie_id))
        self._catalogue = Catalogue(row.movie for row in stored)
        self._index_of = np.full(max((row.key for row in stored), default=0) + 1, -1, np.int32)
        self._index_of[[row.key for row in stored]] = np.arange(len(stored))
        size = select(func.sum(func.length(tables.histories.c.packed))).join(users)
        self._entries = (
            connection.scalar(size.where(self._whose)) or 0
        ) // histories.ENTRY.itemsize
        self._lots = math.ceil(_LOTS * min(SAMPLE_ENTRIES / max(self._entries, 1), 1))
        self._ratings = 0

    def read(self, like_above: float, spool_folder: Path, arrived_after: float) -> Corpus:
        sampled = self._histories(self._is_sampled(users.c.user_key))
        rows = sorted(sampled, key=lambda row: natural_order(row.user_id))
        sample, user_keys = self._matrix(rows, like_above), [row.user_key for row in rows]
        stored_at = self._stored_at(sample, np.array(user_keys, dtype=np.int64), arrived_after)
        del rows
        others = Partitioned.on_disk(self._others(like_above, len(sample)), spool_folder)
        count = select(func.count()).select_from(users).where(self._whose)
        facts = DatasetFacts(
            name=" + ".join(dict.fromkeys(one.name for one in self._sources)) or OWN_DATA,
            users=self._connection.execute(count).scalar_one(),
            movies=len(self._catalogue),
            ratings=self._ratings,
            events=self._entries - self._ratings,
            synthetic=any(one.synthetic for one in self._sources),
            read_at=self._read_at,
        )
        fingerprint = sources.read_home(self._connection).fingerprint or ""
        return Corpus(facts, fingerprint, sample, stored_at, others)

    def _stored_at(self, sample: RatingMatrix, user_keys: Indices, after: float) -> Floats:
        """By entry of the sample, when something was last stored of its user and movie."""
        times, width = np.zeros(len(sample)), len(self._catalogue)
        if after == math.inf:
            return times
        keys = user_keys[sample.users] * width + sample.movies
        order = keys.argsort(kind="stable")
        for table in (ratings, events):
            query = select(table.c.user_key, table.c.movie_key, table.c.stored_at)
            query = query.where(table.c.stored_at > after, self._is_sampled(table.c.user_key))
            rows = histories.as_array(self._connection.execute(query), query.selected_columns)
            wanted = rows["user_key"] * width + self._index_of[rows["movie_key"]]
            np.maximum.at(times, order[keys.searchsorted(wanted, sorter=order)], rows["stored_at"])
        return times

    def _is_sampled(self, user_key: Any) -> Any:
        return cast(user_key, BigInteger) * _SHUFFLE % _LOTS < self._lots

    def _histories(self, condition: Any) -> Iterator[Any]:
        query = select(users.c.user_key, users.c.user_id, tables.histories.c.packed)
        query = query.join(tables.histories).where(self._whose, condition)
        query, last = query.order_by(users.c.user_key).limit(_USERS_PER_READ), -1
        while rows := self._connection.execute(query.where(users.c.user_key > last)).all():
            yield from (row for row in rows if row.packed)
            last = rows[-1].user_key

    def _others(self, like_above: float, first_row: int) -> Iterator[RatingMatrix]:
        limit = matrix.MAX_PARTITION_RATINGS * histories.ENTRY.itemsize
        stream = self._histories(~self._is_sampled(users.c.user_key))
        for first in stream:
            rows, size = [first], len(first.packed)
            while size < limit and (row := next(stream, None)):
                rows.append(row)
                size += len(row.packed)
            yield (part := self._matrix(rows, like_above).as_partition(first_row))
            first_row += len(part)

    def _matrix(self, rows: list[Any], like_above: float) -> RatingMatrix:
        entries = histories.unpack(b"".join(row.packed for row in rows))
        lengths = [len(row.packed) // histories.ENTRY.itemsize for row in rows]
        self._ratings += len(entries) - int(np.count_nonzero(entries["kind"]))
        columns = (entries[name] for name in ("value", "at", "kind"))
        return RatingMatrix.of_entries(
            self._catalogue,
            np.arange(len(rows)).repeat(lengths),
            History(self._index_of[entries["movie_key"]], *columns),
            like_above,
            EVENT_OFFSETS,
        )
