"""Movies as the API and the command line both find and show them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from app.service.answers import Items, MovieOut, Page, SimilarOut, SyncOut
from app.service.state import State
from app.service.writes import CATALOGUE, Current, Write
from app.store import movies
from ml.data.filters import Filters
from ml.data.records import Movie, MovieId, canonical_id
from ml.errors import DataError, NotFoundError
from ml.numerics.arrays import Indices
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
            "imdb_id": movie.imdb_id,
            "tmdb_id": movie.tmdb_id,
            "directors": list(movie.directors),
            "cast": list(movie.cast),
            "keywords": list(movie.keywords),
            "overview": movie.overview,
            "runtime": movie.runtime,
        }
        for movie, count in zip(listed, counts, strict=True)
    ]


def find(state: State, query: str, filters: Filters, nearest: bool = True, **ids: Any) -> Indices:
    """Matches for the query, best-known first; with no query, every movie in order of id.

    `ids` may give an `imdb_id` or a `tmdb_id` that they must have.
    """
    if query.strip():
        ordered = np.array(state.titles.search(query, state.popularity, nearest), dtype=int)
    else:
        ordered = state.in_order_of_id
    passes = filters.mask(state.catalogue)
    for wanted in ids.values():
        if wanted is not None:
            passes &= state.catalogue.marked([state.by_outside_id.get(wanted, [])])
    return ordered[passes[ordered]]


def page(
    state: State, query: str, filters: Filters, limit: int, offset: int, **ids: Any
) -> Page[MovieOut]:
    found = find(state, query, filters, **ids)
    listed = [state.catalogue.movies[index] for index in found[offset : offset + limit]]
    return {"items": describe(state, listed), "total": len(found)}


def starters(state: State, limit: int, offset: int) -> Items[MovieOut]:
    return {"items": describe(state, state.model.starters[offset : offset + limit])}


def trending(state: State, filters: Filters, limit: int, offset: int) -> Items[MovieOut]:
    return {"items": describe(state, state.model.trending(limit, offset, filters))}


def similar(
    state: State, movie_id: MovieId, filters: Filters, limit: int, offset: int
) -> Items[SimilarOut]:
    found = dict(state.model.similar(movie_id, limit, offset, filters))
    pairs = zip(describe(state, list(found)), found.values(), strict=True)
    return {"items": [{**movie, "similarity": similarity} for movie, similarity in pairs]}


def one(state: State, movie_id: MovieId) -> MovieOut:
    return describe(state, [state.catalogue.movie(movie_id)])[0]


def putting(changes: Sequence[movies.Change]) -> Write[SyncOut]:
    def answer(counts: tuple[int, int], _: Current) -> SyncOut:
        named = {change["movie_id"] for change in changes}
        return {"stored": len(named), "added": counts[0], "changed": counts[1]}

    return Write([CATALOGUE], movies.put, changes, answer)


def id_of(state: State, id_or_title: str) -> MovieId:
    """An id wins over a title. While all ids are integers, digits are never a title."""
    if not state.catalogue.has_text_ids and re.fullmatch("[0-9]{1,20}", id_or_title):
        return int(id_or_title)
    if canonical_id(id_or_title) in state.catalogue.index_of:
        return canonical_id(id_or_title)
    return the_one_titled(state, id_or_title).movie_id


def the_one_titled(state: State, title: str) -> Movie:
    # Nobody looks this one over, so a near miss will not do.
    indices = sorted(state.titles.named(title)) or find(state, title, Filters(), nearest=False)
    found = [state.catalogue.movies[index] for index in indices]
    if not found:
        raise NotFoundError(f"No movie's title matches {title!r}.")
    if len(found) > 1:
        candidates = [f"{movie.movie_id:>7}  {movie.title}" for movie in found[:MAX_CANDIDATES]]
        raise DataError(
            "\n".join([f"{title!r} matches {len(found)} movies. Give an id:", *candidates])
        )
    return found[0]
