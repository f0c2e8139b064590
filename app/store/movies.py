"""Queries on movies."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from app.errors import ConflictError
from app.store.database import in_chunks, upsert
from app.store.tables import home, movies, new_revision
from ml.data.catalogue import unknown_movie
from ml.data.records import Movie
from ml.titles.normalising import same_film

_FIELDS = ("title", "year", "genres", "imdb_id", "available")
_EXISTING = select(movies.c.movie_id).where(movies.c.movie_id.in_(bindparam("ids")))
_ADD_TO_COUNT = (
    update(movies)
    .where(movies.c.movie_id == bindparam("id"))
    .values(rating_count=movies.c.rating_count + bindparam("change"))
)


class Stored(NamedTuple):
    movie: Movie
    rating_count: int
    reference: bool

    @property
    def is_open(self) -> bool:
        """A placeholder is there only because someone rated it, which may be private."""
        return self.reference or not self.movie.is_placeholder


def every(connection: Connection) -> list[Stored]:
    rows = connection.execute(select(movies).order_by(movies.c.movie_id)).all()
    return [
        Stored(Movie(movie_id, title, year, tuple(genres), imdb_id, available), *rest)
        for movie_id, title, year, genres, imdb_id, available, *rest in rows
    ]


def require(connection: Connection, movie_ids: Iterable[int]) -> None:
    for chunk in in_chunks(list(dict.fromkeys(movie_ids))):
        found = set(connection.scalars(_EXISTING, {"ids": chunk}))
        if missing := [movie_id for movie_id in chunk if movie_id not in found]:
            raise unknown_movie(missing[0])


def put(connection: Connection, changed: Sequence[Movie], fields: tuple[str, ...]) -> None:
    """Add movies, and replace these fields of those that are already stored."""
    if not changed:
        return
    connection.execute(
        upsert(connection.dialect.name, movies, fields),
        [{field: getattr(movie, field) for field in ("movie_id", *_FIELDS)} for movie in changed],
    )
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
    put(connection, [movie], fields)


def mark_published(connection: Connection, movie_ids: Sequence[int]) -> None:
    for chunk in in_chunks(movie_ids):
        connection.execute(
            update(movies).where(movies.c.movie_id.in_(chunk)).values(reference=True)
        )


def add_to_rating_counts(connection: Connection, changes: Mapping[int, int]) -> None:
    if changes:
        connection.execute(
            _ADD_TO_COUNT,
            [{"id": movie_id, "change": change} for movie_id, change in changes.items()],
        )
