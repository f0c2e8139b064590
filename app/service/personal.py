"""Match and store one person's Letterboxd or IMDb export, for the API and the command line."""

from collections import Counter
from pathlib import Path
from typing import Any, cast

from sqlalchemy import Connection

from app.access import OPERATOR
from app.service.answers import ImportOut, Leftovers, MatchOut, UnmatchedOut, as_time
from app.service.movies import describe
from app.service.service import Service
from app.service.state import State
from app.service.writes import Write
from app.store import deletions, events, ratings, users
from ml.data.records import Kind
from ml.sources.files import File
from ml.titles.matching import Matches

LATEST_SMALL_ENDS = 2018


def match(state: State, file: File, scale: int) -> Matches:
    from ml.sources.personal import read_export  # Loads pandas, which predictions do without.

    return state.matcher.match(read_export(file, scale=scale).entries)


def import_file(
    service: Service,
    path: Path,
    user_id: str,
    encoding: str | None,
    scale: int,
    restore_deleted: bool,
) -> tuple[str, Matches, ImportOut]:
    """Return how the file was read, what matched, and what became of that."""
    from ml.sources.personal import read_export

    export = read_export(path, encoding, scale)
    matches = service.state(OPERATOR).matcher.match(export.entries)
    counts = service.database.write(_store, user_id, matches, restore_deleted)
    return export.as_read(), matches, _imported(service.state(OPERATOR), matches, counts)


def storing(user_id: str, matches: Matches, restore: bool) -> Write[ImportOut]:
    return Write.single(
        user_id,
        lambda connection: _store(connection, user_id, matches, restore),
        lambda counts, current: _imported(current(), matches, counts),
    )


def _store(connection: Connection, user_id: str, matches: Matches, restore: bool) -> dict[str, Any]:
    """An old export overwrites no newer rating, and brings back no deleted one unless told to."""
    claimed = users.claim(connection, [user_id])
    deleted = deletions.of(connection, [] if restore else [user_id])
    wanted = [r for r in matches.ratings if not deleted.covers(user_id, r.movie_id, r.rated_at)]
    done = [
        events.Event(user_id, movie_id, kind, at)
        for movie_id, kind, at in matches.events
        if not deleted.covers(user_id, movie_id, at, kind)
    ]
    if user_id in deleted.of_users:  # Only what they have done since brings them back.
        users.take_back(connection, claimed.values())
    else:
        users.touch(connection, [user_id])
    count = ratings.put_imported(connection, user_id, wanted)
    events.put(connection, done, imported=True)
    return {
        "imported": count,
        "kept": len(wanted) - count,
        "deleted": len(matches.ratings) - len(wanted),
        "events": Counter(_name(event.kind) for event in done),
        "deleted_events": len(matches.events) - len(done),
    }


def _imported(state: State, matches: Matches, counts: dict[str, Any]) -> ImportOut:
    return cast(ImportOut, {**_leftovers(state, matches), **counts})


def describe_matches(state: State, matches: Matches) -> MatchOut:
    return {
        **_leftovers(state, matches),
        "ratings": [
            {"movie_id": movie_id, "rating": stars, "rated_at": as_time(rated_at)}
            for movie_id, stars, rated_at in matches.ratings
        ],
        "movies": describe(state, [state.catalogue.movie(r.movie_id) for r in matches.ratings]),
        "events": [
            {"movie_id": movie_id, "kind": _name(kind), "at": as_time(at)}
            for movie_id, kind, at in matches.events
        ],
        "event_movies": describe(
            state, [state.catalogue.movie(e.movie_id) for e in matches.events]
        ),
    }


def _name(kind: Kind) -> Any:
    return kind.name.lower()


def _leftovers(state: State, matches: Matches) -> Leftovers:
    unmatched: list[UnmatchedOut] = [
        {
            "title": entry.titles[0],
            "year": entry.year,
            "kind": _name(entry.kind),
            "rating": entry.rating,
            "at": as_time(entry.rated_at),
            "reason": reason,
            "candidates": [{"movie_id": movie.movie_id, "title": movie.title} for movie in movies],
        }
        for entry, reason, movies in matches.unmatched
    ]
    advice = None
    if newer := newer_edition(state, matches):
        finding, edition = newer
        command = f"matinee serve --data {edition} --home data/{edition}-home"
        advice = f"{finding} To start it in another home: {command}"
    return {"unmatched": unmatched, "advice": advice}


def newer_edition(state: State, matches: Matches) -> tuple[str, str] | None:
    """If most titles are newer than the catalogue, say so, and name an edition that has more."""
    last_year = state.matcher.last_year
    if not matches.mostly_newer or last_year is None:
        return None
    edition = "ml-latest-small" if last_year < LATEST_SMALL_ENDS else "ml-32m"
    finding = f"Most of these films are newer than the catalogue, which ends in {last_year}."
    return f"{finding} {edition} has later ones.", edition
