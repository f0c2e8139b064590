"""Queries on movies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import count
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam, func, select

from app.errors import ConflictError
from app.store.statements import VALUES, for_all, upsert
from app.store.tables import Record, catalogue_changes, home, movies, new_revision
from ml.data.catalogue import unknown_movie
from ml.data.records import Movie, MovieId, canonical_id
from ml.errors import DataError
from ml.titles.normalising import same_film, year_of

Change = Mapping[str, Any]  # A `movie_id`, and those fields of Movie that are to be set.

FIELDS = tuple(field.name for field in fields(Movie))
CHANGES_KEPT = 1000  # A worker that is further behind reads the whole catalogue.

_STORED = select(*movies.c[*FIELDS, "movie_key", "rating_count", "reference"])
_ASKED = movies.c.movie_id.in_(bindparam("values"))
_KEYS = select(movies.c.movie_id, movies.c.movie_key).where(_ASKED)
# For Database.fetch.
COUNTS = select(movies.c.movie_key, movies.c.rating_count).where(movies.c.movie_key.in_(VALUES))
_ADD_TO_COUNT = (
    sa.update(movies)
    .where(movies.c.movie_key == bindparam("key"))
    .values(rating_count=movies.c.rating_count + bindparam("change"))
)
_NUMBER = sa.case(
    (
        movies.c.movie_id.regexp_match(sa.literal("^-?[0-9]{1,16}$")),
        sa.cast(movies.c.movie_id, sa.BigInteger),
    )
)
BY_ID = _NUMBER.nulls_last(), movies.c.movie_id  # An order: integers, and then text.


class Stored(NamedTuple):
    movie: Movie  # With its canonical id.
    key: int
    rating_count: int
    reference: bool

    @property
    def is_open(self) -> bool:
        """A placeholder is there only because of what someone did, which may be private."""
        return self.reference or not self.movie.is_placeholder


def every(connection: Connection) -> list[Stored]:
    """In the order in which they came."""
    return _as_stored(connection.execute(_STORED))


def changed_since(connection: Connection, revision: str) -> list[Stored] | None:
    """Return None if the catalogue never had that revision, or had it long ago."""
    if revision == connection.scalar(select(home.c.catalogue_revision)):
        return []
    changes = catalogue_changes.c
    first = connection.scalar(select(changes.number).where(changes.replaced_revision == revision))
    if first is None:
        return None
    return _as_stored(connection.execute(_STORED.where(movies.c.change_number >= first)))


def find(connection: Connection, movie_ids: Iterable[MovieId]) -> dict[MovieId, Stored]:
    """Those that are stored, by canonical id."""
    rows = for_all(connection, _STORED.where(_ASKED), list(set(movie_ids)))
    return {row.movie.movie_id: row for row in _as_stored(rows)}


def by_id(connection: Connection) -> dict[MovieId, Movie]:
    return {row.movie.movie_id: row.movie for row in every(connection)}


def has_text_ids(connection: Connection) -> bool:
    return any(isinstance(one, str) for one in connection.scalars(select(movies.c.movie_id)).all())


def keys(connection: Connection, movie_ids: Iterable[MovieId]) -> dict[MovieId, int]:
    """The key of each of these movies, which must all be stored, by the id as it was given."""
    wanted = list(dict.fromkeys(movie_ids))
    found = dict(for_all(connection, _KEYS, wanted))
    try:
        return {movie_id: found[canonical_id(movie_id)] for movie_id in wanted}
    except KeyError as missing:
        raise unknown_movie(missing.args[0]) from None


def add_placeholders(connection: Connection, movie_ids: Iterable[MovieId]) -> None:
    """For those of these movies that are not stored."""
    wanted = list(dict.fromkeys(map(canonical_id, movie_ids)))
    known = dict(for_all(connection, _KEYS, wanted))
    _write(connection, [Movie.placeholder(one) for one in wanted if one not in known], {})


def put(connection: Connection, changes: Sequence[Change]) -> tuple[int, int]:
    """Apply the changes in order. Return how many movies were added, and how many now differ."""
    stored = find(connection, (change["movie_id"] for change in changes))
    before = {movie_id: row.movie for movie_id, row in stored.items()}
    after = before.copy()
    for change in changes:
        movie_id = canonical_id(change["movie_id"])
        movie = _changed(after.get(movie_id), {**change, "movie_id": movie_id})
        after[movie_id] = _checked(stored[movie_id], movie) if movie_id in stored else movie
    differing = [movie for movie_id, movie in after.items() if movie != before.get(movie_id)]
    _write(connection, differing, stored)
    added = len(after) - len(before)
    return added, len(differing) - added


def is_another_film(row: Stored, movie: Movie) -> bool:
    """Whether this is no mere correction of a published movie, whose ratings it would inherit."""
    old = row.movie
    if not row.reference or old.is_placeholder:
        return False
    if old.imdb_id and movie.imdb_id not in (None, old.imdb_id):
        return True
    return (old.title, old.year) != (movie.title, movie.year) and not same_film(old, movie)


def mark_published(connection: Connection, movie_ids: Sequence[MovieId]) -> None:
    marking = sa.update(movies).values(reference=True, change_number=_next_change(connection))
    for_all(connection, marking.where(_ASKED).returning(movies.c.movie_key), movie_ids)


def add_to_rating_counts(connection: Connection, changes: Mapping[int, int]) -> None:
    if rows := [{"key": movie_key, "change": change} for movie_key, change in changes.items()]:
        connection.execute(_ADD_TO_COUNT, rows)


def _as_stored(rows: Iterable[Record]) -> list[Stored]:
    found = (
        Stored(Movie(*values), key, rated, is_published)
        for *values, key, rated, is_published in rows
    )
    return sorted(found, key=lambda row: row.key)


def _changed(old: Movie | None, change: dict[str, Any]) -> Movie:
    title = change.get("title")
    if title and not (old and old.title == title) and (year := year_of(title)):
        change = {"year": year} | change
    if old:
        return replace(old, **change)
    if not title:
        raise DataError(f"Movie {change['movie_id']!r} is new, so it needs a title.")
    return Movie(**change)


def _checked(row: Stored, movie: Movie) -> Movie:
    if is_another_film(row, movie):
        old = row.movie
        raise ConflictError(
            f"Movie {old.movie_id} is {old.title!r}{f', {old.imdb_id},' if old.imdb_id else ''} in "
            f"the published data, and cannot become another film. Give {movie.title!r} an id that "
            "is not in use."
        )
    if not row.reference:
        return movie
    # These tell the film from its remakes, so they cannot be cleared.
    return replace(
        movie, year=movie.year or row.movie.year, imdb_id=movie.imdb_id or row.movie.imdb_id
    )


def _write(
    connection: Connection, changed: Sequence[Movie], stored: Mapping[MovieId, Stored]
) -> None:
    if not changed:
        return
    unused = count((connection.scalar(select(func.max(movies.c.movie_key))) or 0) + 1)
    number = _next_change(connection)
    rows = [
        {field: getattr(movie, field) for field in FIELDS}
        | {"movie_key": row.key if (row := stored.get(movie.movie_id)) else next(unused)}
        | {"change_number": number}
        for movie in changed
    ]
    connection.execute(
        upsert(connection.dialect.name, movies, (*FIELDS[1:], "change_number")), rows
    )


def _next_change(connection: Connection) -> int:
    """Replace the catalogue's revision, and return the number with which to mark what changes."""
    changes = catalogue_changes
    number = (connection.scalar(select(func.max(changes.c.number))) or 0) + 1
    replaced = connection.scalar(select(home.c.catalogue_revision))
    connection.execute(sa.insert(changes), {"number": number, "replaced_revision": replaced})
    connection.execute(sa.delete(changes).where(changes.c.number <= number - CHANGES_KEPT))
    connection.execute(sa.update(home).values(catalogue_revision=new_revision()))
    return number
