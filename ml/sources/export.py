"""Write a Dataset as CSV files that read back to the same users, movies and ratings."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ml.data.dataset import Dataset
from ml.data.records import User
from ml.errors import DataError
from ml.sources.files import EXPORT_MARK, File

FORMAT_VERSION = 1
ROWS_PER_STEP = 200_000


class Mark(NamedTuple):
    format: int
    encoding: str
    synthetic: bool


def write_dataset(dataset: Dataset, folder: Path) -> None:
    """Text is written exactly, formulas included: these files are for programs."""
    mark = Mark(FORMAT_VERSION, "utf_8", dataset.synthetic)
    (folder / EXPORT_MARK).write_text(json.dumps(mark._asdict()))
    movies = (
        (
            movie.movie_id,
            movie.title,
            "|".join(movie.genres),
            movie.year,
            movie.imdb_id,
            str(movie.available).lower(),
        )
        for movie in dataset.movies
    )
    header = ("movieId", "title", "genres", "year", "imdbId", "available")
    _write(folder / "movies.csv", header, movies)
    _write(
        folder / "users.csv", [field.name for field in fields(User)], map(astuple, dataset.users)
    )
    _write(folder / "ratings.csv", ("userId", "movieId", "rating", "timestamp"), _ratings(dataset))


def read_mark(file: File) -> Mark:
    try:
        described = json.loads(file.content)
        if described["format"] > FORMAT_VERSION:
            raise DataError(f"{file.name} is from a newer release of Matinee. Upgrade to read it.")
        return Mark(**described)
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(f"{file.name} is cut off or corrupt.") from error


def _ratings(dataset: Dataset) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(dataset.ratings), ROWS_PER_STEP):
        step = dataset.ratings.iloc[start : start + ROWS_PER_STEP]
        # As dates, because a bare number's unit has to be guessed from its size.
        seconds = step["rated_at"].to_numpy()
        instants = np.rint(seconds * 1e6).astype("datetime64[us]")
        times = np.datetime_as_string(instants, "us" if (seconds % 1 > 0).any() else "s", "UTC")
        times[np.isnan(seconds)] = ""
        columns = (step["user_id"], step["movie_id"], step["rating"], times)
        yield from zip(*(column.tolist() for column in columns), strict=True)


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
