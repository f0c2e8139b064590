"""Bring the stored movies into line with a movies file.

Reading files loads pandas, which serving does without, so each function imports what it needs.
"""

from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import Connection

from app.errors import ConflictError
from app.service import numbering
from app.store import movies, sources
from app.store.database import Database
from ml.data.dataset import Dataset
from ml.data.records import Movie, canonical_id
from ml.errors import DataError
from ml.sources.files import File, open_catalogue


def import_file(database: Database, path: Path, encoding: str | None) -> str:
    """Import a movies file on its own, all or nothing, and return a summary."""
    from app.store import datasets
    from ml.sources.reader import read_catalogue

    dataset = read_catalogue(path, encoding)
    require_ids_as_written(database, dataset, open_catalogue(path), encoding)

    def store(connection: Connection) -> tuple[int, int]:
        stored, tolerated = movies.by_id(connection), numbering.MAX_RETITLED_ALONE
        if clash := numbering.other_titles(dataset.name, dataset.movies, stored, False, tolerated):
            raise ConflictError(f"{clash} If the new titles are meant, send them to POST /movies.")
        sources.start_empty(connection)
        return datasets.update_movies(connection, dataset.movies, dataset.movie_fields)

    added, changed = database.write(store)
    counts = f"{len(dataset.movies):,} movies, of which {added:,} are new and {changed:,} changed"
    return "\n  ".join([f"Imported {dataset.name}: {counts}.", *dataset.notes])


def update_beside_ratings(connection: Connection, dataset: Dataset) -> list[str]:
    """Update the movies that are already stored. Return notes for the summary."""
    from app.store import datasets

    stored = movies.find(connection, (movie.movie_id for movie in dataset.movies))
    same: list[Movie] = []
    others: list[Movie] = []
    for movie in dataset.movies:
        if (row := stored.get(canonical_id(movie.movie_id))) and not movie.is_placeholder:
            (others if movies.is_another_film(row, movie) else same).append(movie)
    _, changed = datasets.update_movies(connection, same, dataset.movie_fields)
    counts = {
        "Stored movies updated": changed,
        "Published movies left as they are, since the file has another film": len(others),
    }
    return [f"{what}: {count:,}" for what, count in counts.items() if count]


def require_ids_as_written(
    database: Database, dataset: Dataset, files: Mapping[str, File], encoding: str | None
) -> None:
    """Files of nothing but digits are read as integers, but among text ids 007 is not 7."""
    from ml.sources.movie_ids import read_movie_ids
    from ml.sources.reader import COLUMNS
    from ml.sources.text_table import TextTable

    is_text = any(isinstance(movie.movie_id, str) for movie in dataset.movies)
    if is_text or "mark" in files or not database.read(movies.has_text_ids):
        return
    for role in ("ratings", "events", "movies"):
        if (file := files.get(role)) and not file.name.endswith(".item"):  # ml-100k's own layout.
            table = TextTable(file, COLUMNS[role], encoding)
            written = set(read_movie_ids({role: table}, as_text=True)[role])
            if padded := min(
                (one for one in written if isinstance(canonical_id(one), str)), default=""
            ):
                raise DataError(
                    f"{file.name} has movie ids of nothing but digits, so {padded} would become "
                    f"{int(padded)}, which is another movie in a home with text ids. Drop the "
                    "zeros, add --movies with a catalogue that has text ids, or send it over HTTP."
                )
