"""Match and store one person's Letterboxd or IMDb export, for the API and the command line."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from app.serving.state import State
from app.store import deletions, ratings, users
from ml.data.records import Rating, User
from ml.sources.files import File
from ml.titles.matching import Matches

LATEST_SMALL_ENDS = 2018


def match_export(state: State, file: File, encoding: str | None = None) -> Matches:
    from ml.sources.personal import read_export  # Loads pandas, which predictions do without.

    return state.matcher.match(read_export(file, encoding))


class Stored(NamedTuple):
    imported: int
    kept: int  # The user has a newer rating, which stays.
    deleted: int  # It was deleted since, and stays so.


def store(
    connection: Connection, user_id: str, matched: Sequence[Rating], restore_deleted: bool
) -> Stored:
    """An old export neither overwrites a newer rating nor brings back a deleted one."""
    deleted = deletions.of(connection, [] if restore_deleted else [user_id])
    wanted = [r for r in matched if not deleted.covers(user_id, r.movie_id, r.rated_at)]
    if user_id in deleted.of_users and not wanted:
        return Stored(0, 0, len(matched))
    user_key = users.touch(connection, [User(user_id)])[user_id]
    times = {movie_id: time for movie_id, _, time in ratings.history(connection, user_key)}
    current = [(user_id, r) for r in wanted if (r.rated_at or 0) >= (times.get(r.movie_id) or 0)]
    imported = ratings.put(connection, current)
    return Stored(imported, len(wanted) - imported, len(matched) - len(wanted))


def describe_unmatched(matches: Matches) -> list[dict[str, Any]]:
    return [
        {
            "title": entry.titles[0],
            "year": entry.year,
            "rating": entry.rating,
            "reason": reason,
            "candidates": [{"movie_id": movie.movie_id, "title": movie.title} for movie in movies],
        }
        for entry, reason, movies in matches.unmatched
    ]


def newer_edition(state: State, matches: Matches) -> tuple[str, str] | None:
    """If most titles are newer than the catalogue, say so, and name an edition that has more."""
    last_year = state.matcher.last_year
    if not matches.mostly_newer or last_year is None:
        return None
    edition = "ml-latest-small" if last_year < LATEST_SMALL_ENDS else "ml-32m"
    finding = f"Most of these films are newer than the catalogue, which ends in {last_year}."
    return f"{finding} {edition} has later ones.", edition
