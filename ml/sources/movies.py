"""Read a catalogue: movies.dat, u.item or movies.csv, and the IMDb ids of links.csv."""

import html
import re
from collections import Counter

import numpy as np

from ml.data.records import Movie
from ml.sources.layout import Columns
from ml.sources.ratings import MOVIE_HEADINGS
from ml.sources.table import Table
from ml.titles.normalising import year_of

_ENTITY = re.compile(r"&#?\w{1,30};")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f]+")
NO_GENRES = "(no genres listed)"
U_ITEM_GENRES = (
    "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama",
    "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War",
    "Western",
)  # fmt: skip
_YES, _NO = ("", "1", "true", "yes", "y"), ("0", "false", "no", "n")

MOVIES = Columns(
    headings={
        "movie_id": (*MOVIE_HEADINGS, "id"),
        "title": ("title", "movietitle", "name"),
        "genres": ("genres", "genre"),
        "year": ("year", "releaseyear"),
        "imdb_id": ("imdbid",),
        "available": ("available",),
    },
    required=("movie_id", "title"),
    text=("title", "genres", "imdb_id", "available"),
    lists=("genres",),
    order=("movie_id", "title", "genres"),
)
U_ITEM = Columns(
    headings={},
    required=("movie_id", "title"),
    text=("title",),
    order=("movie_id", "title", "released", "on_video", "url", "unknown", *U_ITEM_GENRES),
)
LINKS = Columns(
    headings={"movie_id": MOVIE_HEADINGS, "imdb_id": ("imdbid",)},
    required=("movie_id", "imdb_id"),
    text=("imdb_id",),
)


def read_movies(table: Table, links: Table | None) -> list[Movie]:
    movie_ids = table.integers("movie_id").tolist()
    titles = read_titles(table, "title")
    table.refuse(np.array([not title for title in titles]), "title", "is empty")
    years = table.optional_integers("year", 9999)
    linked = table if links is None else links
    imdb_ids = dict(zip(linked.integers("movie_id").tolist(), read_imdb_ids(linked), strict=True))
    available = table.text("available").str.lower()
    table.refuse(~available.isin(_YES + _NO), "available", "is neither true nor false")

    movies: dict[int, Movie] = {}
    rows = zip(movie_ids, titles, years, _genres(table), available.isin(_YES), strict=True)
    for row, (movie_id, title, year, genres, is_available) in enumerate(rows):
        movie = Movie(
            movie_id,
            title,
            year_of(title) if year is None else year,
            genres,
            imdb_ids.get(movie_id),
            is_available,
        )
        if movies.setdefault(movie_id, movie) != movie:
            table.fail(row, "movie_id", f"is already the id of {movies[movie_id].title!r}")
    return list(movies.values())


def read_titles(table: Table, column: str) -> list[str]:
    def tidy(cell: str) -> str:
        # Only whole entities: html.unescape alone would also rewrite the "&not" in "this&nothing".
        title = _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell)
        return _BLANKS.sub(" ", title).strip()

    return [cell if table.exact else tidy(cell) for cell in table.text(column)]


def read_imdb_ids(table: Table) -> list[int | None]:
    """Read "tt0114709" and "114709" alike; anything else is no id."""
    digits = table.text("imdb_id").str.extract(r"^(?:tt)?([0-9]{1,15})(?:\.0)?$")[0].fillna("")
    return [int(found) if found else None for found in digits]


def _genres(table: Table) -> list[tuple[str, ...]]:
    if U_ITEM_GENRES[-1] in table:
        flags = np.column_stack([table.integers(genre) for genre in U_ITEM_GENRES])
        return [tuple(U_ITEM_GENRES[at] for at in np.flatnonzero(row)) for row in flags]
    genres = [
        tuple(filter(None, map(str.strip, re.split("[|,;]", cell.replace(NO_GENRES, "")))))
        for cell in table.text("genres")
    ]
    if table.ends_mid_line and genres and genres[-1]:
        counts, last = Counter(genre for row in genres for genre in row), genres[-1][-1]
        if counts[last] == 1 and any(g != last and g.startswith(last) for g in counts):
            table.fail(len(genres) - 1, "genres", "is cut off, and the file with it")
    return genres
