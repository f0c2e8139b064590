"""The schema as the queries see it. The files in migrations/ build it."""

import secrets
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Integer, Table, Text

from ml.data.records import MovieId, canonical_id, imdb_id_of

Record = sa.Row[*tuple[Any, ...]]

metadata = sa.MetaData()


class MovieIdText(sa.TypeDecorator[MovieId]):
    """A movie's outside id, stored as text. An integer is written in plain decimal."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: MovieId | None, dialect: sa.Dialect) -> str:
        return str(value)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> MovieId:
        return canonical_id(value)


class ImdbNumber(sa.TypeDecorator[str]):
    """An id such as "tt0133093", stored as its number."""

    impl, cache_ok = BigInteger, True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else int(value.removeprefix("tt"))

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else imdb_id_of(value)


def _arrivals(table: str, *covered: str) -> sa.Index:
    """It leaves out a home's first import, which so costs no more to store."""
    dated = sa.text("stored_at IS NOT NULL")
    return sa.Index(
        f"ix_{table}_stored_at", "stored_at", *covered, sqlite_where=dated, postgresql_where=dated
    )


def _movie_key() -> Column[int]:
    return Column("movie_key", Integer, ForeignKey("movies.movie_key"), primary_key=True)


def _user_key() -> Column[int]:
    owner = ForeignKey("users.user_key", ondelete="CASCADE")
    return Column("user_key", Integer, owner, primary_key=True, autoincrement=False)


# Exactly one row.
home = Table(
    "home",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    # Names the data that movie ids refer to. Models carry it too. Null until the home is started.
    Column("fingerprint", Text),
    Column("public", Boolean, nullable=False),
    Column("catalogue_revision", Text, nullable=False),
    # Random. It keys the hashes of deleted ids.
    Column("salt", Text, nullable=False, server_default=""),
)

sources = Table(
    "sources",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("location", Text, nullable=False),
    Column("reference", Boolean, nullable=False),
    Column("synthetic", Boolean, nullable=False),
    Column("imported_at", Double, nullable=False),
)

movies = Table(
    "movies",
    metadata,
    # Counts up, with few gaps, so that a key can index an array. No other table holds the id.
    Column("movie_key", Integer, primary_key=True),
    Column("movie_id", MovieIdText, nullable=False, unique=True),
    Column("title", Text, nullable=False),
    Column("year", Integer),
    Column("genres", sa.JSON, nullable=False),
    Column("imdb_id", ImdbNumber),
    Column("available", Boolean, nullable=False),
    Column("reference", Boolean, nullable=False, server_default=sa.false()),  # A published movie.
    Column("tmdb_id", Integer),
    *(
        Column(name, sa.JSON, nullable=False, server_default="[]")
        for name in ("directors", "cast", "keywords")
    ),
    Column("overview", Text),
    Column("runtime", Integer),
    # The catalogue's, when the movie last changed.
    Column("revision", Text, nullable=False, server_default="", index=True),
)

# Sharded counters: each open transaction has rows of its own, and the value is the sum of all.
# This one is kept in step by every write, which is cheaper than an index on ratings.movie_key.
rating_counts = Table(
    "rating_counts",
    metadata,
    _movie_key(),
    Column("shard", sa.SmallInteger, primary_key=True),
    Column("ratings", Integer, nullable=False),
    sqlite_with_rowid=False,
)
user_revisions = Table(
    "user_revisions",
    metadata,
    Column("shard", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
)

# The latest changes to `movies`. They lead from a worker's revision to the rows that it lacks.
catalogue_changes = Table(
    "catalogue_changes",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("replaced_revision", Text, nullable=False),
    Column("revision", Text, nullable=False),
)

users = Table(
    "users",
    metadata,
    Column("user_key", Integer, primary_key=True),
    Column("user_id", Text, nullable=False, unique=True),
    Column("revision", Text, nullable=False),
    Column("reference", Boolean, nullable=False),
    Column("gender", Text),
    Column("age", Integer),
    Column("occupation", Text),
    Column("zip_code", Text),
)

ratings = Table(
    "ratings",
    metadata,
    _user_key(),
    _movie_key(),
    Column("rating", Double, nullable=False),
    Column("rated_at", Double),  # Seconds since 1970.
    # When it arrived. Null if no model can be older: it came with the home's first import.
    Column("stored_at", Double),
    _arrivals("ratings", "rating", "rated_at"),
    sqlite_with_rowid=False,  # Stores each user's history in one run.
)
RATING_COLUMNS = ratings.c["user_key", "movie_key", "rating", "rated_at"]

events = Table(
    "events",
    metadata,
    _user_key(),
    _movie_key(),
    Column("kind", sa.SmallInteger, primary_key=True),  # A Kind.
    Column("at", Double),
    Column("stored_at", Double),
    _arrivals("events", "at"),
    sqlite_with_rowid=False,
)
EVENT_COLUMNS = events.c["user_key", "movie_key", "kind", "at"]

# See app/store/deletions.py.
deleted_users = Table(
    "deleted_users",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("until", Double, nullable=False),
)
deleted_ratings = Table(
    "deleted_ratings",
    metadata,
    _user_key(),
    _movie_key(),
    Column("until", Double, nullable=False),
    sqlite_with_rowid=False,
)
deleted_events = Table(
    "deleted_events",
    metadata,
    _user_key(),
    _movie_key(),
    Column("kind", sa.SmallInteger, primary_key=True),
    Column("until", Double, nullable=False),
    sqlite_with_rowid=False,
)

# Derived from `ratings` and `events`: see app/store/histories.py. An empty one may have no row.
histories = Table(
    "histories", metadata, _user_key(), Column("packed", sa.LargeBinary, nullable=False)
)


def new_revision() -> str:
    """Every write replaces a revision, which tells each worker that its cached copy is stale.

    It is random because a counter would repeat after a delete or a restore.
    """
    return secrets.token_hex(8)
