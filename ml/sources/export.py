"""Write a Dataset as CSV files that read back to the same users, movies, ratings and events."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ml.data.dataset import Dataset
from ml.data.records import Movie, User
from ml.errors import DataError
from ml.sources.files import EVENTS, EXPORT_MARK, File
from ml.sources.lists import list_cell, text_cell

FORMAT_VERSION = 2
ROWS_PER_STEP = 200_000
MOVIE_HEADER = (
    "movieId", "title", "genres", "year", "imdbId", "available", "tmdbId", "directors", "cast",
    "keywords", "overview", "runtime",
)  # fmt: skip


class Mark(NamedTuple):
    format: int
    encoding: str
    synthetic: bool


def write_dataset(dataset: Dataset, folder: Path) -> None:
    """Text is written exactly, formulas included: these files are for programs."""
    mark = Mark(FORMAT_VERSION, "utf_8", dataset.synthetic)
    (folder / EXPORT_MARK).write_text(json.dumps(mark._asdict()))
    _write(folder / "movies.csv", MOVIE_HEADER, map(_movie_row, dataset.movies))
    _write(
        folder / "users.csv", [field.name for field in fields(User)], map(astuple, dataset.users)
    )
    for name, rows, value, time in (
        ("ratings.csv", dataset.ratings, "rating", "rated_at"),
        (EVENTS, dataset.events, "kind", "at"),
    ):
        _write(folder / name, ("userId", "movieId", value, "timestamp"), _rows(rows, value, time))


def read_mark(file: File) -> Mark:
    try:
        described = json.loads(file.content)
        if described["format"] > FORMAT_VERSION:
            raise DataError(f"{file.name} is from a newer release of Matinee. Upgrade to read it.")
        return Mark(**described)
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(f"{file.name} is cut off or corrupt.") from error


def _movie_row(movie: Movie) -> tuple[Any, ...]:
    return (
        movie.movie_id,
        movie.title,
        list_cell(movie.genres),
        movie.year,
        movie.imdb_id and int(movie.imdb_id.removeprefix("tt")),
        str(movie.available).lower(),
        movie.tmdb_id,
        *map(list_cell, (movie.directors, movie.cast, movie.keywords)),
        text_cell(movie.overview),
        movie.runtime,
    )


def _rows(rows: pd.DataFrame, value: str, time: str) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(rows), ROWS_PER_STEP):
        step = rows.iloc[start : start + ROWS_PER_STEP]
        # As dates, because a bare number's unit has to be guessed from its size.
        seconds = step[time].to_numpy()
        instants = np.rint(seconds * 1e6).astype("datetime64[us]")
        times = np.datetime_as_string(instants, "us" if (seconds % 1 > 0).any() else "s", "UTC")
        times[np.isnan(seconds)] = ""
        columns = (step["user_id"], step["movie_id"], step[value], times)
        yield from zip(*(column.tolist() for column in columns), strict=True)


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
