"""The reads behind every prediction. Built with SQLAlchemy, they would cost more than it does."""

from collections.abc import Sequence
from typing import Any

from app.store.database import Database, in_chunks

_REVISIONS = """
SELECT catalogue_revision, user_id, revision, reference
FROM home LEFT JOIN users ON user_id IN (?*)
"""
# By id and not by key, which SQLite can give to a new user once this one is deleted.
_HISTORIES = """
SELECT user_id, packed FROM users JOIN histories USING (user_key) WHERE user_id IN (?*)
"""
_RATING_COUNTS = "SELECT movie_id, rating_count FROM movies WHERE movie_id IN (?*)"


def revisions(database: Database, user_ids: Sequence[str]) -> tuple[str, list[Any]]:
    """Return the catalogue's revision, and each existing user's (id, revision, reference)."""
    rows = []
    for chunk in in_chunks(user_ids) if user_ids else [()]:
        rows += database.fetch(_REVISIONS, chunk)
    return rows[-1][0], [row[1:] for row in rows if row[1] is not None]


def packed_histories(database: Database, user_ids: Sequence[str]) -> dict[str, bytes]:
    return _mapping(database, _HISTORIES, user_ids)


def rating_counts(database: Database, movie_ids: Sequence[int]) -> dict[int, int]:
    return _mapping(database, _RATING_COUNTS, movie_ids)


def _mapping(database: Database, sql: str, keys: Sequence[Any]) -> dict[Any, Any]:
    return dict(row for chunk in in_chunks(keys) for row in database.fetch(sql, chunk))
