"""Queries on movies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, update

from app.errors import ConflictError
from app.store.statements import VALUES, for_all, upsert
from app.store.tables import home, movies, new_revision
from ml.data.catalogue import unknown_movie
from ml.data.records import Movie
from ml.titles.normalising import same_film

_FIELDS = ("movie_id", "title", "year", "genres", "imdb_id", "available")
_ASKED = movies.c.movie_id.in_(bindparam("values"))
_KEYS = select(movies.c.movie_id, movies.c.movie_key).where(_ASKED)
# For Database.fetch.
COUNTS = select(movies.c.movie_key, movies.c.rating_count).where(movies.c.movie_key.in_(VALUES))
_ADD_TO_COUNT = (
    update(movies)
    .where(movies.c.movie_key == bindparam("key"))
    .values(rating_count=movies.c.rating_count + bindparam("change"))
)


class Stored(NamedTuple):
    movie: Movie
    key: int
    rating_count: int
    reference: bool

    @property
    def is_open(self) -> bool:
        """A placeholder is there only because someone rated it, which may be private."""
        return self.reference or not self.movie.is_placeholder


def every(connection: Connection) -> list[Stored]:
    """In order of id."""
    rows = connection.execute(select(*movies.c[*_FIELDS, "movie_key", "rating_count", "reference"]))
    return [
        Stored(Movie(movie_id, title, year, tuple(genres), imdb_id, available), *rest)
        for movie_id, title, year, genres, imdb_id, available, *rest in sorted(map(tuple, rows))
    ]


def by_id(connection: Connection) -> dict[int, Movie]:
    return {row.movie.movie_id: row.movie for row in every(connection)}


def keys(connection: Connection, movie_ids: Iterable[int]) -> dict[int, int]:
    """The key of each of these movies, which must all be stored."""
    wanted = list(dict.fromkeys(movie_ids))
    found = dict(for_all(connection, _KEYS, wanted))
    if missing := [movie_id for movie_id in wanted if movie_id not in found]:
        raise unknown_movie(missing[0])
    return found


def put(connection: Connection, changed: Sequence[Movie], fields: tuple[str, ...]) -> None:
    """Add movies, and replace these fields of those that are already stored."""
    if not changed:
        return
    known = dict(for_all(connection, _KEYS, [movie.movie_id for movie in changed]))
    unused = count((connection.scalar(select(func.max(movies.c.movie_key))) or 0) + 1)
    rows = [
        {field: getattr(movie, field) for field in _FIELDS}
        | {"movie_key": known.get(movie.movie_id) or next(unused)}
        for movie in changed
    ]
    connection.execute(upsert(connection.dialect.name, movies, fields), rows)
    connection.execute(update(home).values(catalogue_revision=new_revision()))


def put_one(connection: Connection, movie: Movie, fields: tuple[str, ...]) -> None:
    """A published movie can be corrected. Another film under its id would inherit its ratings."""
    published = select(movies.c.title, movies.c.year).where(movies.c.reference)
    if row := connection.execute(published.where(movies.c.movie_id == movie.movie_id)).first():
        stored = Movie(movie.movie_id, row.title, row.year)
        if not stored.is_placeholder and not same_film(stored, movie):
            raise ConflictError(
                f"Movie {movie.movie_id} is {stored.title!r} in the published data, and cannot "
                f"become another film. Give {movie.title!r} an id that is not in use."
            )
        movie = replace(movie, year=movie.year or row.year)  # It tells the film from its remakes.
    put(connection, [movie], fields)


def mark_published(connection: Connection, movie_ids: Sequence[int]) -> None:
    marking = update(movies).where(_ASKED).values(reference=True)
    for_all(connection, marking.returning(movies.c.movie_key), movie_ids)


def add_to_rating_counts(connection: Connection, changes: Mapping[int, int]) -> None:
    if rows := [{"key": movie_key, "change": change} for movie_key, change in changes.items()]:
        connection.execute(_ADD_TO_COUNT, rows)
