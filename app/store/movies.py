"""Queries on movies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam, func, select

from app.errors import ConflictError
from app.store import revisions
from app.store.statements import VALUES, conflict_insert, for_all, run_for, run_many, upsert
from app.store.tables import Record, catalogue_changes, home, movies, rating_counts
from ml.data.catalogue import unknown_movie
from ml.data.records import Movie, MovieId, canonical_id
from ml.errors import DataError
from ml.titles.normalising import same_film, year_of

Change = Mapping[str, Any]  # A `movie_id`, and those fields of Movie that are to be set.

FIELDS = tuple(field.name for field in fields(Movie))

_COUNT = func.sum(rating_counts.c.ratings)
_OWN_COUNT = select(_COUNT).where(rating_counts.c.movie_key == movies.c.movie_key)
_STORED = select(
    *movies.c[*FIELDS, "movie_key", "reference"], func.coalesce(_OWN_COUNT.scalar_subquery(), 0)
)
_ASKED = movies.c.movie_id.in_(bindparam("values"))
_IS_FRESH = movies.c.revision == select(home.c.catalogue_revision).scalar_subquery()
_KEYS = select(*movies.c["movie_id", "movie_key"], _IS_FRESH).where(movies.c.movie_id.in_(VALUES))
# For Database.fetch. A movie that was never rated may be left out.
COUNTS = (
    select(rating_counts.c.movie_key, _COUNT)
    .where(rating_counts.c.movie_key.in_(VALUES))
    .group_by(rating_counts.c.movie_key)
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
    later = select(changes.revision).where(changes.number >= first)
    return _as_stored(connection.execute(_STORED.where(movies.c.revision.in_(later))))


def find(connection: Connection, movie_ids: Iterable[MovieId]) -> dict[MovieId, Stored]:
    """Those that are stored, by canonical id."""
    rows = for_all(connection, _STORED.where(_ASKED), list(set(movie_ids)))
    return {row.movie.movie_id: row for row in _as_stored(rows)}


def private_ids(connection: Connection) -> list[MovieId]:
    """Of the movies that callers with no key must not see."""
    unpublished = _as_stored(connection.execute(_STORED.where(~movies.c.reference)))
    return [row.movie.movie_id for row in unpublished if not row.is_open]


def by_id(connection: Connection) -> dict[MovieId, Movie]:
    return {row.movie.movie_id: row.movie for row in every(connection)}


def has_text_ids(connection: Connection) -> bool:
    return any(isinstance(one, str) for one in connection.scalars(select(movies.c.movie_id)).all())


def keys(connection: Connection, movie_ids: Iterable[MovieId]) -> dict[MovieId, int]:
    """The key of each of these movies, which must all be stored, by the id as it was given."""
    found = _keys(connection, movie_ids)
    for movie_id, key in found.items():
        if not key:
            raise unknown_movie(canonical_id(movie_id))
    return found


def keys_with_placeholders(
    connection: Connection, movie_ids: Iterable[MovieId]
) -> dict[MovieId, int]:
    """As `keys`, but add a placeholder for each movie that is not stored."""
    found = _keys(connection, movie_ids)
    if missing := [movie_id for movie_id, key in found.items() if not key]:
        # Another write may be adding the same movie, perhaps with a title.
        adding = conflict_insert(connection.dialect.name, movies).on_conflict_do_nothing()
        rows = [_row(connection, Movie.placeholder(canonical_id(one))) for one in missing]
        connection.execute(adding, rows)
        found |= keys(connection, missing)
    return found


def _keys(connection: Connection, movie_ids: Iterable[MovieId]) -> dict[MovieId, int]:
    """0 for a movie that is not stored.

    The worker that made the catalogue's last change may still answer without it. A write that rests
    on that change renews the revision, which ends the lag (`Service.taking_in`).
    """
    as_text = {movie_id: str(movie_id) for movie_id in movie_ids}
    rows = run_for(connection, _KEYS, list(as_text.values()))
    if any(is_fresh for _, _, is_fresh in rows):
        revisions.next_of_catalogue(connection)
    found = {text: key for text, key, _ in rows}
    return {movie_id: found.get(text, 0) for movie_id, text in as_text.items()}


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
    if not differing:
        _keys(connection, after)  # A repeat rests on the change that it repeats.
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
    marking = sa.update(movies).values(
        reference=True, revision=revisions.next_of_catalogue(connection)
    )
    for_all(connection, marking.where(_ASKED).returning(movies.c.movie_key), movie_ids)


def add_to_rating_counts(connection: Connection, changes: Mapping[int, int]) -> None:
    shard = revisions.shard(connection)
    rows = [(movie_key, shard, change) for movie_key, change in changes.items()]
    run_many(connection, _add_to_count(connection.dialect.name), rows)


@cache
def _add_to_count(dialect: str) -> Any:
    insert = conflict_insert(dialect, rating_counts)
    added = {"ratings": rating_counts.c.ratings + insert.excluded.ratings}
    return insert.on_conflict_do_update(index_elements=rating_counts.primary_key, set_=added)


def _as_stored(rows: Iterable[Record]) -> list[Stored]:
    found = (
        Stored(Movie(*values), key, rated, is_published)
        for *values, key, is_published, rated in rows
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
    # A new movie may have become a placeholder since it was looked for.
    writing = upsert(connection.dialect.name, movies, (*FIELDS[1:], "revision"), by="movie_id")
    new = [_row(connection, movie) for movie in changed if movie.movie_id not in stored]
    known = [  # With their keys, or each would use up a new one.
        _row(connection, movie) | {"movie_key": stored[movie.movie_id].key}
        for movie in changed
        if movie.movie_id in stored
    ]
    for rows in filter(None, (new, known)):
        connection.execute(writing, rows)


def _row(connection: Connection, movie: Movie) -> dict[str, Any]:
    revision = revisions.next_of_catalogue(connection)
    return {field: getattr(movie, field) for field in FIELDS} | {"revision": revision}
