"""The schema as the queries see it. The files in migrations/ build it."""

import secrets
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Row,
    Table,
    Text,
    false,
)

Record = Row[*tuple[Any, ...]]

metadata = MetaData()

# Exactly one row.
home = Table(
    "home",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    # Names the data that movie ids refer to. Models carry it too. Null until the home is started.
    Column("fingerprint", Text),
    Column("public", Boolean, nullable=False),
    Column("catalogue_revision", Text, nullable=False),
    # Random, so it also tells this home's backups from another's. Keys the hashes of deleted ids.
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
    Column("movie_id", BigInteger, primary_key=True, autoincrement=False),
    Column("title", Text, nullable=False),
    Column("year", Integer),
    Column("genres", JSON, nullable=False),
    Column("imdb_id", BigInteger),
    Column("available", Boolean, nullable=False),
    # Kept in step by every write, which is cheaper than an index on ratings.movie_id.
    Column("rating_count", Integer, nullable=False, server_default="0"),
    Column("reference", Boolean, nullable=False, server_default=false()),  # A published movie.
    sqlite_with_rowid=False,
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
    Column("user_key", ForeignKey(users.c.user_key, ondelete="CASCADE"), primary_key=True),
    Column("movie_id", ForeignKey(movies.c.movie_id), primary_key=True),
    Column("rating", Double, nullable=False),
    Column("rated_at", Double),  # Seconds since 1970.
    # When it arrived. Null if no model can be older: it came with the home's first import.
    Column("stored_at", Double),
    sqlite_with_rowid=False,  # Stores each user's history in one run.
)
RATING_COLUMNS = ratings.c["user_key", "movie_id", "rating", "rated_at"]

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
    Column("user_key", ForeignKey(users.c.user_key, ondelete="CASCADE"), primary_key=True),
    Column("movie_id", ForeignKey(movies.c.movie_id), primary_key=True),
    Column("until", Double, nullable=False),
    sqlite_with_rowid=False,
)

# Derived from `ratings`: see app/store/histories.py. A user with no ratings may have no row.
histories = Table(
    "histories",
    metadata,
    Column(
        "user_key",
        ForeignKey(users.c.user_key, ondelete="CASCADE"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("packed", LargeBinary, nullable=False),
)


def new_revision() -> str:
    """Every write replaces a revision, which tells each worker that its cached copy is stale.

    It is random because a counter would repeat after a delete or a restore.
    """
    return secrets.token_hex(8)
