"""Queries on movies."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from app.store.database import in_chunks, upsert
from app.store.tables import home, movies, new_revision
from ml.catalogue import unknown_movie
from ml.records import Movie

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


def every(connection: Connection) -> list[Stored]:
    rows = connection.execute(select(movies).order_by(movies.c.movie_id)).all()
    return [
        Stored(Movie(movie_id, title, year, tuple(genres), imdb_id, available), rating_count)
        for movie_id, title, year, genres, imdb_id, available, rating_count in rows
    ]


def require(connection: Connection, movie_ids: Iterable[int]) -> None:
    for chunk in in_chunks(list(dict.fromkeys(movie_ids))):
        found = set(connection.scalars(_EXISTING, {"ids": chunk}))
        if missing := [movie_id for movie_id in chunk if movie_id not in found]:
            raise unknown_movie(missing[0])


def put(connection: Connection, changed: Sequence[Movie], fields: Sequence[str]) -> None:
    """Add movies, and replace these fields of those that are already stored."""
    if not changed:
        return
    insert = upsert(connection.dialect.name, movies)
    replaced = {field: insert.excluded[field] for field in fields}
    connection.execute(
        insert.on_conflict_do_update(index_elements=["movie_id"], set_=replaced),
        [{field: getattr(movie, field) for field in ("movie_id", *_FIELDS)} for movie in changed],
    )
    connection.execute(update(home).values(catalogue_revision=new_revision()))


def add_to_rating_counts(connection: Connection, changes: Mapping[int, int]) -> None:
    if changes:
        connection.execute(
            _ADD_TO_COUNT,
            [{"id": movie_id, "change": change} for movie_id, change in changes.items()],
        )
