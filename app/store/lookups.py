"""The reads behind every prediction. Built with SQLAlchemy, they would cost more than it does."""

from collections.abc import Sequence
from typing import Any

from app.store.database import Database, in_chunks

_REVISIONS = """
SELECT catalogue_revision, user_id, revision, reference
FROM home LEFT JOIN users ON user_id IN (?*)
"""
# By id and not by key, which SQLite can give to a new user once this one is deleted.
_HISTORY = """
SELECT movie_id, rating, rated_at FROM users JOIN ratings USING (user_key) WHERE user_id = ?*
"""
_RATING_COUNTS = "SELECT movie_id, rating_count FROM movies WHERE movie_id IN (?*)"


def revisions(database: Database, user_ids: Sequence[str]) -> tuple[str, list[Any]]:
    """Return the catalogue's revision, and each existing user's (id, revision, reference)."""
    rows = []
    for chunk in in_chunks(user_ids) if user_ids else [()]:
        rows += database.fetch(_REVISIONS, chunk)
    return rows[-1][0], [row[1:] for row in rows if row[1] is not None]


def history(database: Database, user_id: str) -> list[Any]:
    """Rows of (movie_id, rating, rated_at)."""
    return database.fetch(_HISTORY, [user_id])


def rating_counts(database: Database, movie_ids: Sequence[int]) -> dict[int, int]:
    return dict(
        row for chunk in in_chunks(movie_ids) for row in database.fetch(_RATING_COUNTS, chunk)
    )
