"""Read one person's films as Letterboxd, IMDb or Criticker exports them, or as they typed them."""

import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from ml.data.records import HIGHEST_RATING, LOWEST_RATING, Kind
from ml.errors import DataError, TooLargeError
from ml.numerics.arrays import Floats
from ml.sources.files import File, Listing, find_ratings, list_folder, list_zip, read_file
from ml.sources.layout import Columns, plain_heading
from ml.sources.movies import read_imdb_ids, read_titles, read_years
from ml.sources.ratings import check_scale
from ml.sources.text_table import TextTable
from ml.sources.times import read_times
from ml.titles.matching import Entry
from ml.titles.normalising import simplify, year_of

MAX_ROWS = 20_000  # In each file.
MAX_ROWS_IN_ALL = 40_000
MAX_UNPACKED_BYTES = 20 * 1024**2
MAX_TITLE_LENGTH = 300

LETTERBOXD_FILES = ("ratings.csv", "watched.csv", "watchlist.csv", "likes/films.csv")
_OUT_OF_TEN = ("yourrating", "yourated", "rating10")
EXPORT = Columns(
    headings={
        "title": ("name", "title", "filmname"),
        "rating": ("yourrating", "yourated", "rating", "rating10", "score"),
        "original_title": ("originaltitle",),
        "year": ("year",),
        "rated_at": ("daterated", "watcheddate"),
        "logged_at": ("date", "dateadded", "created"),
        "imdb_id": ("const", "imdbid"),
        "type": ("titletype",),
        "letterboxd": ("letterboxduri",),
    },
    required=("title",),
    one_of=("rating", "year"),
    text=("title", "original_title", "imdb_id", "type"),
)
# IMDb translates its types. Each language's word for a film, a TV film, a short or a video.
_FILM = re.compile(
    r"|video|.*(movie|film|pelicula|short|special|documentary|corto|court metrage|curta).*"
)


class Export(NamedTuple):
    entries: list[Entry]
    tables: list[TextTable]

    def as_read(self) -> str:
        return ", ".join(table.as_read() for table in self.tables)


def read_export(source: File | Path, encoding: str | None = None, scale: int = 5) -> Export:
    """Read a table, or Letterboxd's zip or folder. `scale` is for a table that names none."""
    check_scale(scale)
    entries: list[Entry] = []
    tables = []
    for file in _files(source):
        tables.append(table := TextTable(file, EXPORT, encoding, max_rows=MAX_ROWS))
        if sum(map(len, tables)) > MAX_ROWS_IN_ALL:
            raise TooLargeError(f"The export has more than {MAX_ROWS_IN_ALL:,} rows, the limit.")
        entries += _entries(table, scale)
    # Stars say that a film was seen, and say more than a heart.
    rated = {entry.film for entry in entries if entry.rating is not None}
    implied = (Kind.WATCH, Kind.LIKE)
    return Export([e for e in entries if e.kind not in implied or e.film not in rated], tables)


def _files(source: File | Path) -> Iterator[File]:
    if isinstance(source, Path) and source.is_dir():  # A browser has unpacked the zip.
        listing, place = list_folder(source), str(source)
    elif (file := read_file(source) if isinstance(source, Path) else source).is_zip:
        listing, place = list_zip(file, MAX_UNPACKED_BYTES), file.name
    else:
        yield file
        return
    size = 0
    for path in _letterboxd_files(listing, place) or [find_ratings(listing, place)]:
        file = listing[path]()
        if (size := size + len(file.content)) > MAX_UNPACKED_BYTES:
            raise TooLargeError(f"{place} takes more than {MAX_UNPACKED_BYTES:,} bytes, the limit.")
        yield file


def _letterboxd_files(listing: Listing, place: str) -> list[PurePath]:
    """Those nearest the top, since deleted/ and lists/ can hold files of the same names."""
    by_folder: dict[PurePath, list[PurePath]] = {}
    for name in LETTERBOXD_FILES:
        for path in listing:
            if f"/{path.as_posix().lower()}".endswith(f"/{name}"):
                by_folder.setdefault(path.parents[name.count("/")], []).append(path)
    if not by_folder:
        return []
    top = min(len(folder.parts) for folder in by_folder)
    first, *others = sorted(folder for folder in by_folder if len(folder.parts) == top)
    if others:
        raise DataError(f"{place} holds both {first} and {others[0]}. Name the one to read.")
    return by_folder[first][: len(LETTERBOXD_FILES)]


def _entries(table: TextTable, scale: int) -> Iterator[Entry]:
    table.refuse(table.text("title") == "", "title", "is empty")
    listed = _kind_of_list(table)
    types = table.text("type").str[:50]
    is_film = {one: bool(_FILM.fullmatch(simplify(one))) for one in types.unique()}
    rows = zip(
        read_titles(table, "title"),
        read_titles(table, "original_title"),
        read_years(table),
        _stars(table, scale).tolist(),
        _times(table).tolist(),
        read_imdb_ids(table),
        map(is_film.__getitem__, types),
        strict=True,
    )
    for title, original, year, stars, time, *identity in rows:
        titles = tuple(
            name[:MAX_TITLE_LENGTH] for name in dict.fromkeys([title, original or title])
        )
        rating, at = stars if stars > 0 else None, None if math.isnan(time) else time
        entry = Entry(titles, year or year_of(title), rating, at, *identity)
        if rating or not listed:
            yield entry
        # A diary lists only what was seen, and so does a 0. IMDb's lists leave the rest empty too.
        if kind := listed or (Kind.WATCH if stars == 0 or "letterboxd" in table else None):
            # The later of stars and a heart stands, so a heart with no time replaces no stars.
            yield entry._replace(rating=None, kind=kind, rated_at=None if kind == Kind.LIKE else at)


def _kind_of_list(table: TextTable) -> Kind | None:
    """Letterboxd's three lists have the same columns, so only a file's name tells them apart."""
    words = set(re.findall("[a-z]+", PurePath(table.name).stem.lower()))
    if "watchlist" in words:
        return Kind.WATCHLIST
    if "watched" in words and "not" not in words:
        return Kind.WATCH
    if "rating" in table:
        return None
    if "likes" in words or (words == {"films"} and "letterboxd" in table):
        return Kind.LIKE
    if "rated_at" in table and plain_heading(table.heading("rated_at")) == "watcheddate":
        return Kind.WATCH
    raise DataError(
        f"{table.name} has no rating column, and its name does not say what it lists. Give "
        "Letterboxd's whole zip, or name the file watched.csv, watchlist.csv or likes.csv."
    )


def _stars(table: TextTable, scale: int) -> Floats:
    """Return NaN for an empty cell, and 0 for a film that was seen and not rated."""
    values = table.numbers("rating", required=False)
    heading = plain_heading(table.heading("rating")) if "rating" in table else ""
    if heading == "score" and plain_heading(table.heading("title")) == "filmname":
        # Criticker allows 0 to 100, and each member uses as much of that as they like.
        scale = next((top for top in (scale, 10) if not (values > top).any()), 100)
        values = np.where(values == 0, LOWEST_RATING, values)
    elif heading in _OUT_OF_TEN:
        scale = 10
    elif "letterboxd" in table:
        scale = 5
    problem = f"is not from 0 to {scale}"
    if scale == 5 and (values > scale).any() and not (values > 10).any():
        problem += ". If the ratings are out of 10, say so: --scale 10, or ?scale=10"
    table.refuse((values < 0) | (values > scale), "rating", problem)
    return np.where(
        values > 0, np.maximum(values / (scale / HIGHEST_RATING), LOWEST_RATING), values
    )


def _times(table: TextTable) -> Floats:
    """When a film was seen or rated, or else when that was written down."""
    times = read_times(table, "rated_at")
    if np.isnan(times).any():
        return np.where(np.isnan(times), read_times(table, "logged_at"), times)
    return times
