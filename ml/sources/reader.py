"""Put a source's files together as one Dataset."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ml.data.dataset import PLACEHOLDERS, Dataset
from ml.data.records import Movie, User
from ml.errors import DataError
from ml.sources.export import read_mark
from ml.sources.files import Source, open_source
from ml.sources.layout import Columns
from ml.sources.movies import LINKS, MOVIES, U_ITEM, read_movies
from ml.sources.ratings import RATINGS, read_ratings
from ml.sources.table import Table
from ml.sources.text_table import TextTable
from ml.sources.users import U_USER, USERS, read_users

COLUMNS = {"ratings": RATINGS, "movies": MOVIES, "users": USERS, "links": LINKS}


def read_dataset(
    path: str | os.PathLike[str],
    *,
    movies: str | os.PathLike[str] | None = None,
    scale: int = 5,
    encoding: str | None = None,
) -> Dataset:
    """Read a MovieLens folder or zip, or any table of user, movie, rating and optional time.

    `movies` names a catalogue, `scale` is 5 or 10, and `encoding` names a code page that is not
    detected. Raises DataError, naming the file and line, on bad input.
    """
    source = open_source(Path(path), Path(movies) if movies else None)
    return parse_source(source, scale, encoding)


def parse_source(source: Source, scale: int = 5, encoding: str | None = None) -> Dataset:
    if scale not in (5, 10):
        raise DataError(f"The scale must be 5 or 10, not {scale}.")
    companions = dict(source.companions)
    fingerprint = source.fingerprint(scale, encoding)
    mark = read_mark(companions.pop("mark")) if "mark" in companions else None
    encoding = encoding or (mark.encoding if mark else None)
    tables = {"ratings": TextTable(source.ratings, RATINGS, encoding, exact=bool(mark))}
    for role, file in companions.items():
        tables[role] = TextTable(file, _columns(role, file.name), encoding, exact=bool(mark))

    dataset = _put_together(source.name, tables, scale, source.edition)
    return replace(
        dataset,
        fingerprint=fingerprint,
        reference=source.edition is not None,
        synthetic=bool(mark and mark.synthetic),
        notes=(f"Read {', '.join(map(TextTable.as_read, tables.values()))}", *dataset.notes),
    )


def read_frames(**frames: pd.DataFrame | None) -> Dataset:
    """Check DataFrames, named by their roles, as files are checked."""
    given = {role: frame for role, frame in frames.items() if frame is not None}
    tables = {role: Table(role, frame, COLUMNS[role]) for role, frame in given.items()}
    return _put_together("own ratings", tables)


def _put_together(
    name: str, tables: Mapping[str, Table], scale: int = 5, edition: str | None = None
) -> Dataset:
    ratings = read_ratings(tables["ratings"], scale)
    movies = read_movies(tables["movies"], tables.get("links")) if "movies" in tables else []
    users = read_users(tables["users"]) if "users" in tables else []
    if ratings.empty and not movies and not users:
        raise DataError(f"{tables['ratings'].name} has no ratings.")

    unlisted_movies = set(ratings["movie_id"].unique().tolist()) - {m.movie_id for m in movies}
    unlisted_users = set(ratings["user_id"].cat.categories) - {user.user_id for user in users}
    for role, unlisted in (("movies", unlisted_movies), ("users", unlisted_users)):
        if edition and role in tables and unlisted:
            raise DataError(
                f"{tables[role].name} is cut off or from another edition: it lacks "
                f"{len(unlisted):,} of the {role} of {edition}."
            )
    movies += [Movie.placeholder(movie_id) for movie_id in sorted(unlisted_movies)]
    users += [User(user_id) for user_id in sorted(unlisted_users)]

    counts = {
        "Repeated ratings merged, keeping the later": len(tables["ratings"]) - len(ratings),
        PLACEHOLDERS: len(unlisted_movies),
        "Listed users with no ratings": len(users) - len(ratings["user_id"].cat.categories),
        "Ratings halved from a scale of 10": len(ratings) if scale == 10 else 0,
        "Ratings with no time": int(ratings["rated_at"].isna().sum()),
    }
    notes = tuple(f"{what}: {count:,}" for what, count in counts.items() if count)
    return Dataset(name, ratings, movies, users, notes=notes)


def _columns(role: str, file_name: str) -> Columns:
    ml_100k = {".item": U_ITEM, ".user": U_USER}
    return ml_100k.get(Path(file_name).suffix.lower(), COLUMNS[role])
