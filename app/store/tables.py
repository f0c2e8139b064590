"""The schema as the queries see it. The files in migrations/ build it."""

import secrets
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Integer, Table, Text

Record = sa.Row[*tuple[Any, ...]]

metadata = sa.MetaData()


class MovieId(sa.TypeDecorator[int]):
    """A movie's outside id, stored as text. An integer is written in plain decimal."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: int | None, dialect: sa.Dialect) -> str:
        return str(value)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> int:
        return int(value)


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
    # Counts up with no gaps, so that a key can index an array. No other table holds the id.
    Column("movie_key", Integer, primary_key=True, autoincrement=False),
    Column("movie_id", MovieId, nullable=False, unique=True),
    Column("title", Text, nullable=False),
    Column("year", Integer),
    Column("genres", sa.JSON, nullable=False),
    Column("imdb_id", BigInteger),
    Column("available", Boolean, nullable=False),
    # Kept in step by every write, which is cheaper than an index on ratings.movie_key.
    Column("rating_count", Integer, nullable=False, server_default="0"),
    Column("reference", Boolean, nullable=False, server_default=sa.false()),  # A published movie.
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
    Column("movie_key", ForeignKey(movies.c.movie_key), primary_key=True),
    Column("rating", Double, nullable=False),
    Column("rated_at", Double),  # Seconds since 1970.
    # When it arrived. Null if no model can be older: it came with the home's first import.
    Column("stored_at", Double),
    sqlite_with_rowid=False,  # Stores each user's history in one run.
)
RATING_COLUMNS = ratings.c["user_key", "movie_key", "rating", "rated_at"]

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
    Column("movie_key", ForeignKey(movies.c.movie_key), primary_key=True),
    Column("until", Double, nullable=False),
    sqlite_with_rowid=False,
)

# Derived from `ratings`: see app/store/histories.py. A user with no ratings may have no row.
histories = Table(
    "histories", metadata, _user_key(), Column("packed", sa.LargeBinary, nullable=False)
)


def new_revision() -> str:
    """Every write replaces a revision, which tells each worker that its cached copy is stale.

    It is random because a counter would repeat after a delete or a restore.
    """
    return secrets.token_hex(8)
