"""Put a source's files together as one Dataset."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ml.data.dataset import OWN_DATA, PLACEHOLDERS, Dataset, no_events, no_ratings
from ml.data.records import Movie, User, canonical_id, id_order
from ml.errors import DataError
from ml.sources.events import latest, read_activity
from ml.sources.export import read_mark
from ml.sources.files import File, Source, links_beside, open_catalogue, open_source
from ml.sources.formats import open_table
from ml.sources.keywords import TAGS, read_keywords
from ml.sources.layout import Columns
from ml.sources.movie_ids import MovieIds, read_movie_ids
from ml.sources.movies import LINKS, MOVIES, U_ITEM, read_movies
from ml.sources.ratings import RATINGS, check_scale
from ml.sources.table import Table
from ml.sources.text_table import TextTable
from ml.sources.tmdb import is_keyed_by_tmdb, renumbered
from ml.sources.users import USERS, read_users

COLUMNS = {"ratings": RATINGS, "events": RATINGS, "movies": MOVIES, "users": USERS, "links": LINKS}


def read_dataset(
    path: str | os.PathLike[str],
    *,
    movies: str | os.PathLike[str] | None = None,
    scale: int = 5,
    encoding: str | None = None,
    kind: str | None = None,
) -> Dataset:
    """Read a MovieLens folder or zip, or any table of user, movie, rating or kind, and time.

    `movies` names a catalogue, `scale` is 5 or 10, `encoding` names a code page that is not
    detected, and `kind` names the event, such as "watch", of a table with neither ratings nor
    kinds. Raises DataError, naming the file and line, on bad input.
    """
    source = open_source(Path(path), Path(movies) if movies else None)
    return parse_source(source, scale, encoding, kind)


def parse_source(
    source: Source, scale: int = 5, encoding: str | None = None, kind: str | None = None
) -> Dataset:
    check_scale(scale)
    files = {"ratings": source.ratings, **source.companions}
    dataset = _parse(source.name, files, encoding, source.spare_links, scale, kind, source.edition)
    return replace(
        _with_keywords(dataset, source),
        fingerprint=source.fingerprint(scale, encoding, kind),
        reference=source.edition is not None,
    )


def read_catalogue(path: str | os.PathLike[str], encoding: str | None = None) -> Dataset:
    """Read a movies file alone. The Dataset has no ratings, events, users or fingerprint."""
    return _parse(Path(path).name, open_catalogue(Path(path)), encoding, links_beside(Path(path)))


def read_frames(**frames: pd.DataFrame | None) -> Dataset:
    """Check DataFrames, named by their roles, as files are checked."""
    tables = {
        role: Table(role, frame, COLUMNS[role])
        for role, frame in frames.items()
        if frame is not None and not (isinstance(frame, pd.DataFrame) and len(frame) == 0)
    }
    if not tables:
        raise DataError("The data has no ratings, events or movies.")
    return _put_together(OWN_DATA, tables)


def _parse(
    name: str,
    files: Mapping[str, File],
    encoding: str | None,
    spare_links: Callable[[], File] | None,
    scale: int = 5,
    kind: str | None = None,
    edition: str | None = None,
) -> Dataset:
    mark = read_mark(files["mark"]) if "mark" in files else None
    encoding = encoding or (mark.encoding if mark else None)
    tables = {
        role: open_table(file, _columns(role, file.name), encoding, exact=bool(mark))
        for role, file in files.items()
        if role != "mark"
    }
    if spare_links and "links" not in tables and is_keyed_by_tmdb(tables["movies"]):
        tables["links"] = open_table(spare_links(), LINKS, encoding)
    dataset = _put_together(name, tables, scale, kind, edition)
    return replace(
        dataset,
        synthetic=bool(mark and mark.synthetic),
        notes=(f"Read {', '.join(table.as_read() for table in tables.values())}", *dataset.notes),
    )


def _put_together(
    name: str,
    tables: Mapping[str, Table],
    scale: int = 5,
    kind: str | None = None,
    edition: str | None = None,
) -> Dataset:
    ids = read_movie_ids({role: table for role, table in tables.items() if role != "users"})
    ratings, events, counts = _activity(tables, ids, scale, kind)
    movies, movie_fields, unlinked = _catalogue(tables, ids)
    users = read_users(tables["users"]) if "users" in tables else []
    if ratings.empty and events.empty and not movies and not users:
        role, table = next(iter(tables.items()))
        raise DataError(f"{table.name} has no {role if 'rating' in table else 'rows'}.")

    named_movies = {one for rows in (ratings, events) for one in rows["movie_id"].unique().tolist()}
    active = {*ratings["user_id"].cat.categories, *events["user_id"].cat.categories}
    unlisted_movies = named_movies - {movie.movie_id for movie in movies}
    unlisted_users = active - {user.user_id for user in users}
    for role, unlisted in (("movies", unlisted_movies), ("users", unlisted_users)):
        if edition and role in tables and unlisted:
            raise DataError(
                f"{tables[role].name} is cut off or from another edition: it lacks "
                f"{len(unlisted):,} of the {role} of {edition}."
            )
    movies += [Movie.placeholder(movie_id) for movie_id in sorted(unlisted_movies, key=id_order)]
    users += [User(user_id) for user_id in sorted(unlisted_users)]

    text_ids = [m.movie_id for m in movies if isinstance(canonical_id(m.movie_id), str)]
    counts |= {
        f"Movie ids that are text, such as {next(iter(text_ids), '')!r}": len(text_ids),
        "Movies left out, since the links lack their TMDB ids": unlinked,
        PLACEHOLDERS: len(unlisted_movies),
        f"Listed users with no ratings{' or events' * bool(len(events))}": len(users) - len(active),
        "Ratings halved from a scale of 10": len(ratings) if scale == 10 else 0,
        "Ratings with no time": int(ratings["rated_at"].isna().sum()),
        "Events with no time": int(events["at"].isna().sum()),
    }
    notes = tuple(f"{what}: {count:,}" for what, count in counts.items() if count)
    return Dataset(
        name, ratings, movies, users, notes=notes, events=events, movie_fields=movie_fields
    )


def _catalogue(
    tables: Mapping[str, Table], ids: Mapping[str, MovieIds]
) -> tuple[list[Movie], tuple[str, ...], int]:
    """Return the movies, the fields that are stated, and how many movies were left out."""
    if "movies" not in tables:
        return [], (), 0
    if not is_keyed_by_tmdb(tables["movies"]):
        return *read_movies(tables, ids), 0
    listed, fields = read_movies({"movies": tables["movies"]}, ids)
    movies = renumbered(listed, tables, ids)
    fields += tuple(f for f in ("imdb_id", "tmdb_id") if f in tables["links"] and f not in fields)
    return movies, fields, len(listed) - len({movie.tmdb_id for movie in movies})


def _activity(
    tables: Mapping[str, Table], ids: Mapping[str, MovieIds], scale: int, kind: str | None
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, int]]:
    """Return the ratings, the events, and counts of what became of the rows."""
    roles = [role for role in ("ratings", "events") if role in tables]
    if not roles:
        id_type = {"movie_id": "str" if ids["movies"].dtype == object else "int64"}
        return no_ratings().astype(id_type), no_events().astype(id_type), {}
    rating_parts, event_parts, kinds_ignored = [], [], 0
    for role in roles:
        # Beside a ratings file, it is the events file that a kind is named for.
        rated, done = read_activity(
            tables[role], ids[role], scale, kind if role == roles[-1] else None
        )
        rating_parts.append(rated)
        event_parts.append(done)
        kinds_ignored += len(rated) if "kind" in tables[role] and done.empty else 0
    ratings, events = latest(rating_parts, "rated_at"), latest(event_parts, "at")
    counts = {
        "Repeated ratings merged, keeping the later": sum(map(len, rating_parts)) - len(ratings),
        "Repeated events merged, keeping the later": sum(map(len, event_parts)) - len(events),
        "Kinds ignored, since every row has a rating": kinds_ignored,
    }
    return ratings, events, counts


def _with_keywords(dataset: Dataset, source: Source) -> Dataset:
    """An edition is whole without its tags, so trouble with them is only noted."""
    if not source.tags or not dataset.movie_fields or "keywords" in dataset.movie_fields:
        return dataset
    try:
        keywords = read_keywords(TextTable(source.tags(), TAGS, "utf-8"))
    except DataError as error:
        return replace(dataset, notes=(*dataset.notes, f"Tags left out. {error}"))
    movies = [
        replace(m, keywords=keywords.get(canonical_id(m.movie_id), ())) for m in dataset.movies
    ]
    tagged = sum(bool(movie.keywords) for movie in movies)
    return replace(
        dataset,
        movies=movies,
        movie_fields=(*dataset.movie_fields, "keywords"),
        notes=(*dataset.notes, f"Movies given keywords from tags: {tagged:,}"),
    )


def _columns(role: str, file_name: str) -> Columns:
    return U_ITEM if Path(file_name).suffix.lower() == ".item" else COLUMNS[role]
