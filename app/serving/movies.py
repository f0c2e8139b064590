"""Movies as the API and the command line both find and show them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.serving.state import State
from ml.data.filters import Filters
from ml.data.records import Movie
from ml.errors import DataError, NotFoundError
from ml.titles.normalising import display_title

MAX_CANDIDATES = 10


def describe(state: State, listed: Sequence[Movie]) -> list[dict[str, Any]]:
    counts = state.rating_counts([movie.movie_id for movie in listed])
    return [
        {
            "movie_id": movie.movie_id,
            "title": movie.title,
            "display_title": display_title(movie.title),
            "year": movie.year,
            "genres": movie.genres,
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
        ordered = np.argsort(state.catalogue.ids)
    passing = ordered[filters.mask(state.catalogue)[ordered]]
    return [state.catalogue.movies[index] for index in passing.tolist()]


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
