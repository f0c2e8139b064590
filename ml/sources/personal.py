"""Read one person's ratings as Letterboxd or IMDb exports them."""

import math
import re
from typing import NamedTuple

from ml.sources.files import File, find_ratings, list_zip
from ml.sources.layout import Columns
from ml.sources.movies import read_imdb_ids, read_titles
from ml.sources.ratings import read_stars
from ml.sources.text_table import TextTable
from ml.sources.times import read_times
from ml.titles.matching import Entry
from ml.titles.normalising import year_of

MAX_ROWS = 20_000
MAX_UNPACKED_BYTES = 20 * 1024**2
MAX_TITLE_LENGTH = 300

EXPORT = Columns(
    headings={
        "title": ("name", "title"),
        "rating": ("yourrating", "rating"),
        "original_title": ("originaltitle",),
        "year": ("year",),
        "rated_at": ("daterated", "date", "watcheddate"),
        "imdb_id": ("const", "imdbid"),
        "kind": ("titletype",),
    },
    required=("title", "rating"),
    text=("title", "original_title", "imdb_id", "kind"),
)
_NOT_A_FILM = re.compile("series|episode|game", re.IGNORECASE)


class Export(NamedTuple):
    entries: list[Entry]
    table: TextTable


def read_export(file: File, encoding: str | None = None) -> Export:
    """Read a ratings.csv, or the zip that holds one."""
    if file.is_zip:
        listing = list_zip(file, MAX_UNPACKED_BYTES)
        file = listing[find_ratings(listing, file.name)]()
    table = TextTable(file, EXPORT, encoding, max_rows=MAX_ROWS)
    table.refuse(table.text("title") == "", "title", "is empty")
    is_imdb = "your" in table.heading("rating").lower()
    rows = zip(
        read_titles(table, "title"),
        read_titles(table, "original_title"),
        table.optional_integers("year", 9999),
        read_stars(table, scale=10 if is_imdb else 5, required=False).tolist(),
        read_times(table, "rated_at").tolist(),
        read_imdb_ids(table),
        table.text("kind"),
        strict=True,
    )
    entries = [
        Entry(
            tuple(name[:MAX_TITLE_LENGTH] for name in dict.fromkeys([title, original or title])),
            year or year_of(title),
            None if math.isnan(rating) else rating,
            None if math.isnan(time) else time,
            imdb_id,
            is_film=not _NOT_A_FILM.search(kind),
        )
        for title, original, year, rating, time, imdb_id, kind in rows
    ]
    return Export(entries, table)
