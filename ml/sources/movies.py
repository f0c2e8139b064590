"""Read a catalogue: movies.dat, u.item or movies.csv, and the ids of links.csv."""

import html
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

from ml.data.records import (
    MAX_NAME_LENGTH,
    MAX_NAMES,
    MAX_OVERVIEW_LENGTH,
    MAX_RUNTIME,
    MAX_TMDB_ID,
    Movie,
    MovieId,
    imdb_id_of,
)
from ml.sources.layout import Columns
from ml.sources.lists import json_list, printed_list
from ml.sources.movie_ids import MOVIE_HEADINGS, MovieIds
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
_UNKNOWN = ("", "na", "n/a", "nan", "null", "none", "\\n", "-")  # As programs write no number.
_NAME_LISTS = ("directors", "cast", "keywords")
_OTHER_IDS = {"imdb_id": ("imdbid",), "tmdb_id": ("tmdbid",)}
_YEAR = re.compile(r"(18[7-9]|19\d|20\d)\d(\.0)?")


def _order_of(rows: list[list[str]]) -> tuple[str, ...] | None:
    """Find a column of years, before the title as Netflix has it, or after."""
    for at in (2, 3, 1):
        cells = [row[at] for row in rows if len(row) > at and row[at].lower() not in _UNKNOWN]
        # One row alone could be the film 1917 and its genre.
        if len(cells) > (at == 1) and all(map(_YEAR.fullmatch, cells)):
            order = ["movie_id", "title", "genres"]
            order.insert(at, "year")
            # Cells that only some rows have are the rest of a title with commas.
            is_ragged = 3 in map(len, rows) or 2 * sum(any(row[3:]) for row in rows) < len(rows)
            return tuple(order[:3] if at == 1 and is_ragged else order)
    return None


MOVIES = Columns(
    headings={
        "movie_id": (*MOVIE_HEADINGS, "id", "tmdbid"),
        "title": ("title", "movietitle", "name"),
        "genres": ("genres", "genre"),
        "year": ("year", "releaseyear"),
        "release_date": ("releasedate",),
        "available": ("available",),
        **_OTHER_IDS,
        "directors": ("directors", "director", "directedby"),
        "cast": ("cast", "actors", "starring"),
        "keywords": ("keywords", "keyword", "plotkeywords"),
        "overview": ("overview", "synopsis", "plot", "description"),
        "runtime": ("runtime", "runtimeminutes", "runtimemins", "runtimemin", "durationminutes"),
    },
    required=("movie_id", "title"),
    text=("title", "genres", "available", *_OTHER_IDS, *_NAME_LISTS, "overview", "runtime"),
    lists=("genres", *_NAME_LISTS),
    order=("movie_id", "title", "genres"),
    order_of=_order_of,
)
U_ITEM = replace(
    MOVIES,
    order_of=lambda rows: None,
    order=("movie_id", "title", "released", "on_video", "url", "unknown", *U_ITEM_GENRES),
)
LINKS = Columns(
    headings={"movie_id": MOVIE_HEADINGS, **_OTHER_IDS},
    required=("movie_id",),
    text=tuple(_OTHER_IDS),
)


def read_movies(
    tables: Mapping[str, Table], ids: Mapping[str, MovieIds]
) -> tuple[list[Movie], tuple[str, ...]]:
    """Return the movies of the table "movies", with any "links", and the fields that they state."""
    table, movie_ids = tables["movies"], ids["movies"].tolist()
    titles = read_titles(table, "title")
    table.refuse(np.array([not title for title in titles]), "title", "is empty")
    columns = {"title": titles, **read_fields(table)}
    if U_ITEM_GENRES[-1] in table:
        flags = np.column_stack([table.integers(genre) for genre in U_ITEM_GENRES])
        columns["genres"] = [[U_ITEM_GENRES[at] for at in np.flatnonzero(row)] for row in flags]
    absent = [None] * len(table)
    if not table.exact and any(title_years := list(map(year_of, titles))):
        columns["year"] = _filled(columns.get("year", absent), title_years)
    if "release_date" in table:
        released = table.text("release_date").str.extract(r"\b(\d{4})\b")[0].to_numpy(dtype=float)
        years = table.whole(released, "release_date", 9999)
        columns["year"] = _filled(columns.get("year", absent), years)
    for field, values in read_fields(tables["links"]).items() if "links" in tables else ():
        linked = dict(zip(ids["links"].tolist(), values, strict=True))
        columns[field] = _filled(list(map(linked.get, movie_ids)), columns.get(field, absent))

    movies: dict[MovieId, Movie] = {}
    for row, (movie_id, *values) in enumerate(zip(movie_ids, *columns.values(), strict=True)):
        movie = Movie(movie_id, **dict(zip(columns, values, strict=True)))
        if (first := movies.setdefault(movie_id, movie)) is not movie and first != movie:
            table.fail(row, "movie_id", f"is already the id of {first.title!r}")
    return list(movies.values()), tuple(f.name for f in fields(Movie) if f.name in columns)


def read_titles(table: Table, column: str) -> list[str]:
    return [cell if table.exact else _tidy(cell) for cell in table.text(column)]


def read_imdb_ids(table: Table) -> list[str | None]:
    """Read "tt0114709" and "114709" alike; anything else is no id."""
    digits = table.text("imdb_id").str.extract(r"^(?:tt)?([0-9]{1,15})(?:\.0)?$")[0].fillna("0")
    return [imdb_id_of(number) if number else None for number in map(int, digits)]


def read_years(table: Table) -> list[int | None]:
    return table.whole(table.numbers("year", required=False, empty=_UNKNOWN), "year", 9999)


def read_fields(table: Table) -> dict[str, list[Any]]:
    readers: dict[str, Callable[[Table], list[Any]]] = {
        "year": read_years,
        "genres": _genres,
        "imdb_id": _checked_imdb_ids,
        "available": _available,
        "tmdb_id": partial(_numbers, column="tmdb_id", highest=MAX_TMDB_ID),
        **{column: partial(_names, column=column) for column in _NAME_LISTS},
        "overview": _overviews,
        "runtime": partial(_numbers, column="runtime", highest=MAX_RUNTIME, unit="min(ute)?s?"),
    }
    return {field: read(table) for field, read in readers.items() if field in table}


def _filled(values: list[Any], others: list[Any]) -> list[Any]:
    return [other if one is None else one for one, other in zip(values, others, strict=True)]


def _tidy(cell: str) -> str:
    # Only whole entities: html.unescape alone would also rewrite the "&not" in "this&nothing".
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell)
    return _BLANKS.sub(" ", text).strip()


def _checked_imdb_ids(table: Table) -> list[str | None]:
    """Taking a mistyped id for none would clear the stored one."""
    imdb_ids, text = read_imdb_ids(table), table.text("imdb_id").str.lower()
    is_unknown = text.isin(_UNKNOWN) | text.str.fullmatch(r"(tt)?0+(\.0)?")
    is_unread = np.array([imdb_id is None for imdb_id in imdb_ids], dtype=bool)
    table.refuse(is_unread & ~is_unknown, "imdb_id", "is not an IMDb id such as tt0133093")
    return imdb_ids


def _available(table: Table) -> list[bool]:
    available = table.text("available").str.lower()
    table.refuse(~available.isin(_YES + _NO), "available", "is neither true nor false")
    return list(map(_YES.__contains__, available))


def _numbers(table: Table, column: str, highest: int, unit: str = "") -> list[int | None]:
    text = table.text(column).str.lower()
    digits = text.str.extract(rf"^([0-9]+)(?:[.,]0)? ?(?:{unit})?$")[0]
    problem = f"is not a whole number from 0 to {highest}"
    table.refuse(digits.isna() & ~text.isin(_UNKNOWN), column, problem)
    numbers = table.whole(digits.to_numpy(dtype=float), column, highest)
    return (
        numbers if table.exact else [number or None for number in numbers]
    )  # TMDB's unknown is 0.


def _overviews(table: Table) -> list[str | None]:
    overviews: list[str | None] = []
    for row, cell in enumerate(table.text("overview")):
        wrapped = json_list(cell) if table.exact else None
        overviews.append(wrapped[0] if wrapped else cell or None)
        if len(overviews[-1] or "") > MAX_OVERVIEW_LENGTH:
            table.fail(row, "overview", f"is longer than {MAX_OVERVIEW_LENGTH:,} characters")
    return overviews


def _names(table: Table, column: str) -> list[tuple[str, ...]]:
    lists = []
    for row, cell in enumerate(table.text(column)):
        if table.exact:
            names = _split(cell, r"\|")
        else:
            written = _listed(table, row, column, cell, r"\|")
            names = tuple(dict.fromkeys(filter(None, map(_tidy, written))))
        if len(names) > MAX_NAMES:
            table.fail(row, column, f"has more than {MAX_NAMES} names")
        if any(len(name) > MAX_NAME_LENGTH for name in names):
            problem = f"has a name longer than {MAX_NAME_LENGTH} characters. Put | between names"
            table.fail(row, column, problem)
        lists.append(names)
    return lists


def _listed(table: Table, row: int, column: str, cell: str, separator: str) -> tuple[str, ...]:
    if (names := json_list(cell) or printed_list(cell)) is not None:
        return names
    if cell.startswith(("[{", "['")):
        table.fail(row, column, "is not a list of names with | between them")
    return _split(cell, separator)


def _split(cell: str, separator: str) -> tuple[str, ...]:
    return json_list(cell) or tuple(filter(None, map(str.strip, re.split(separator, cell))))


def _genres(table: Table) -> list[tuple[str, ...]]:
    if table.exact:
        return [_split(cell, r"\|") for cell in table.text("genres")]
    is_recbole = "genres" in table and table.heading("genres").endswith(":token_seq")
    genres = [
        _listed(table, row, "genres", cell.replace(NO_GENRES, ""), " " if is_recbole else "[|,;]")
        for row, cell in enumerate(table.text("genres"))
    ]
    if table.ends_mid_line and genres and genres[-1]:
        counts, last = Counter(genre for row in genres for genre in row), genres[-1][-1]
        if counts[last] == 1 and any(g != last and g.startswith(last) for g in counts):
            table.fail(len(genres) - 1, "genres", "is cut off, and the file with it")
    return genres
