"""Movies as the API and the command line both find and show them."""

from collections.abc import Sequence

import numpy as np

from app.service.answers import Items, MovieOut, Page, SimilarOut
from app.service.service import Service
from app.service.state import State
from app.store import movies
from ml.data.filters import Filters
from ml.data.records import Movie
from ml.errors import DataError, NotFoundError
from ml.titles.normalising import display_title

MAX_CANDIDATES = 10


def describe(state: State, listed: Sequence[Movie]) -> list[MovieOut]:
    counts = state.rating_counts(state.catalogue.indices(movie.movie_id for movie in listed))
    return [
        {
            "movie_id": movie.movie_id,
            "title": movie.title,
            "display_title": display_title(movie.title),
            "year": movie.year,
            "genres": list(movie.genres),
            "rating_count": count,
            "available": movie.available,
        }
        for movie, count in zip(listed, counts, strict=True)
    ]


def find(state: State, query: str, filters: Filters) -> list[Movie]:
    """Matches for the query, best-known first; with no query, every movie in order of id."""
    if query.strip():
        ordered = np.array(state.titles.search(query, state.popularity), dtype=int)
    else:
        ordered = state.catalogue.indices(sorted(state.catalogue.index_of))
    passing = ordered[filters.mask(state.catalogue)[ordered]]
    return [state.catalogue.movies[index] for index in passing.tolist()]


def page(state: State, query: str, filters: Filters, limit: int, offset: int) -> Page[MovieOut]:
    found = find(state, query, filters)
    return {"items": describe(state, found[offset : offset + limit]), "total": len(found)}


def starters(state: State, limit: int, offset: int) -> Items[MovieOut]:
    return {"items": describe(state, state.model.starters[offset : offset + limit])}


def similar(state: State, movie_id: int, limit: int, offset: int) -> Items[SimilarOut]:
    found = dict(state.model.similar(movie_id, limit, offset))
    pairs = zip(describe(state, list(found)), found.values(), strict=True)
    return {"items": [{**movie, "similarity": similarity} for movie, similarity in pairs]}


def one(state: State, movie_id: int) -> MovieOut:
    return describe(state, [state.catalogue.movie(movie_id)])[0]


def put(service: Service, movie: Movie, fields: tuple[str, ...]) -> None:
    service.database.write(movies.put_one, movie, fields)


def the_one_titled(state: State, title: str) -> Movie:
    named = sorted(state.titles.named(title))
    found = [state.catalogue.movies[index] for index in named] or find(state, title, Filters())
    if not found:
        raise NotFoundError(f"No movie's title matches {title!r}.")
    if len(found) > 1:
        candidates = [f"{movie.movie_id:>7}  {movie.title}" for movie in found[:MAX_CANDIDATES]]
        raise DataError(
            "\n".join([f"{title!r} matches {len(found)} movies. Give an id:", *candidates])
        )
    return found[0]
