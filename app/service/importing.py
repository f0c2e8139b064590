"""Turn a SOURCE into stored movies, users, ratings and events, or say why it cannot be."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from app.errors import ConflictError
from app.service import catalogues, numbering
from app.settings import Settings
from app.store import movies, sources, users
from app.store.database import Database
from ml.data.dataset import PLACEHOLDERS, Dataset
from ml.data.records import canonical_id
from ml.errors import DataError, DownloadError
from ml.progress import Progress
from ml.sources.editions import EDITIONS, LICENCE, SAMPLE, edition_with
from ml.sources.files import Source, open_source

DEFAULT_SOURCE = "ml-1m"
SYNTHETIC = "The sample is SYNTHETIC: real films, generated viewers. Its figures prove nothing."


def import_source(
    settings: Settings,
    database: Database,
    source: str,
    progress: Progress,
    catalogue: Path | None = None,
    scale: int = 5,
    encoding: str | None = None,
    merge: bool = False,
    restore_deleted: bool = False,
    kind: str | None = None,
    *,
    update_again: bool = False,
) -> str:
    """Import all or nothing, and return a summary.

    With `update_again`, a source that is already imported still updates movies from its catalogue.
    """
    from app.store import datasets
    from ml.sources.reader import parse_source
    from ml.sources.sample import sample_dataset

    repeated = f"{source} is already imported."
    if source == sources.NONE:
        database.write(sources.start_empty)
        return "The home starts empty."

    files = None if source == SAMPLE else _open(settings, source, progress, catalogue)
    fingerprint = files.fingerprint(scale, encoding, kind) if files else SAMPLE
    may_repeat = restore_deleted and files and not files.edition
    # An edition's own catalogue never changes, so it would only undo corrections.
    updates = bool(files and "movies" in files.companions and (catalogue or not files.edition))

    def is_done(connection: Connection) -> bool:
        return not may_repeat and any(
            r.fingerprint == fingerprint for r in sources.every(connection)
        )

    with database.reading() as connection:
        # An edition may have come without its catalogue the first time.
        has_news = (updates and update_again) or (files and _can_name_movies(connection, files))
        if is_done(connection) and not has_news:
            return repeated
    progress("Reading the data", 0)
    dataset = parse_source(files, scale, encoding, kind) if files else sample_dataset()
    if files and not files.edition:
        tables = {"ratings": files.ratings, **files.companions}
        catalogues.require_ids_as_written(database, dataset, tables, encoding)
        del tables
    del files  # ml-32m's take a gigabyte.

    def store(connection: Connection, dataset: Dataset) -> str:
        done, read = is_done(connection), (len(dataset.ratings), len(dataset.events))
        claimed = {} if done else datasets.claim_users(connection, dataset)
        if not (restore_deleted or dataset.reference):
            dataset = datasets.without_deleted(connection, dataset)
        kept = {user.user_id for user in dataset.users}
        users.take_back(connection, (claimed[user_id] for user_id in claimed.keys() - kept))
        if done:
            clash = _other_titles(connection, dataset, numbering.MAX_RETITLED_ALONE)
        else:
            clash = _clash(connection, dataset) or _user_clash(dataset, claimed, merge)
        if clash:
            flags = {
                "--movies": catalogue and catalogue.resolve(),
                "--scale": scale != 5 and scale,
                "--encoding": encoding,
                "--kind": kind,
            }
            given = [str(word) for flag in flags.items() if flag[1] for word in flag]
            raise ConflictError(f"{clash} {another_home(settings, source, *given)}")
        notes = [] if done else _notes(connection, dataset, *read)
        notes += catalogues.update_beside_ratings(connection, dataset) if updates else []
        if done:
            datasets.add_movies(connection, dataset)
        else:
            datasets.save(connection, dataset, location(source), progress)
        summary = repeated if done else f"Imported {dataset.name}: {dataset.sizes}."
        return "\n  ".join([summary, *notes])

    return database.write(store, dataset)


def holds(settings: Settings, database: Database, source: str) -> bool:
    return is_among(settings, source, database.read(sources.every))


def is_among(settings: Settings, source: str, earlier: Sequence[Any]) -> bool:
    """Whether the source is one of those read earlier, judged without downloading or parsing."""
    path = _local_copy(settings, source)
    if path and path.exists():
        return open_source(path).identity in map(identity, earlier)
    # The files need not be kept once they are read.
    return any(location(source) in (row.fingerprint, row.location) for row in earlier)


def identity(read: Any) -> str:
    """Names a source's ratings, whichever catalogue and options they were read with."""
    named: str = read.fingerprint.split("+")[0]
    return edition_with(named) or named  # An earlier release may not have known the edition.


def another_home(settings: Settings, source: str, *import_flags: str) -> str:
    name = re.sub(r"\W+", "-", Path(location(source)).name)
    words = ("import",) if import_flags else ("serve", "--data")
    command = settings.command(
        *words, location(source), *import_flags, home=settings.home / f"{name}-home"
    )
    elsewhere = ", with a database of its own" if settings.database_url else ""
    return f"To start it in another home{elsewhere}:\n  {command}"


def _is_name(source: str) -> bool:
    return source in (*EDITIONS, SAMPLE, sources.NONE)


def location(source: str) -> str:
    return source if _is_name(source) else str(Path(source).expanduser().resolve())


def _local_copy(settings: Settings, source: str) -> Path | None:
    if not _is_name(source):
        return Path(source).expanduser()
    folders = (settings.home / source, Path(source)) if source in EDITIONS else ()
    return next((folder for folder in folders if folder.is_dir()), None)


def fetch(settings: Settings, source: str, progress: Progress) -> Path:
    """Where the source's files are. An edition with no local copy is downloaded."""
    path = _local_copy(settings, source)
    if path is None:
        from ml.sources.download import download

        return download(source, settings.home / "downloads", settings.download_url, progress)
    if not path.exists():
        raise DataError(
            f"There is no file or folder {path}. A source is a folder, a zip, a ratings file, "
            f"or one of {', '.join([*EDITIONS, SAMPLE, sources.NONE])}."
        )
    return path


def _open(settings: Settings, source: str, progress: Progress, catalogue: Path | None) -> Source:
    try:
        return open_source(fetch(settings, source, progress), catalogue)
    except DownloadError as error:
        raise DownloadError(f"{error}\n{_ways_round_a_download(settings, source)}") from error


def _ways_round_a_download(settings: Settings, edition: str) -> str:
    # Some editions are known by their zip alone.
    copy = edition if EDITIONS[edition].ratings_sha256 else f"{edition}.zip"
    if settings.in_container:
        run = "docker run -p 8000:8000 -v matinee:/data"
        local = f'{run} -v "$PWD/{copy}:/source:ro" matinee serve --data /source'
        sample = f"{run} matinee serve --data {SAMPLE}"
        place = f"./{copy}"
    else:
        place = str(settings.home / copy)
        local = settings.command("serve", "--data", edition if copy == edition else place)
        sample = settings.command("serve", "--data", SAMPLE, home=settings.for_sample().home)
    return (
        f"For real data, get {edition}.zip from https://grouplens.org/datasets/movielens/, "
        f"{'unpack' if copy == edition else 'save'} it as {place}, and run:\n  {local}\n"
        f"For the synthetic sample:\n  {sample}"
    )


def _can_name_movies(connection: Connection, files: Source) -> bool:
    unnamed = any(row.movie.is_placeholder for row in movies.every(connection))
    return bool(files.edition) and "movies" in files.companions and unnamed


def _clash(connection: Connection, dataset: Dataset) -> str | None:
    imported = [row for row in sources.every(connection) if row.name != sources.NONE]
    for row in imported:
        if row.synthetic or dataset.synthetic:
            return f"This home holds {row.name}, and the sample never mixes with real ratings."
        if row.reference and dataset.reference:
            return (
                f"This home holds {row.name}. In {dataset.name}, the same user ids are other "
                "people, and the same movie ids can be other films."
            )
    return _other_titles(connection, dataset) or _other_ids(connection, dataset)


def _other_titles(connection: Connection, dataset: Dataset, tolerated: int = 0) -> str | None:
    of_edition = bool(sources.published(connection)[0] or dataset.reference)
    return numbering.other_titles(
        dataset.name, dataset.movies, movies.by_id(connection), of_edition, tolerated
    )


def _other_ids(connection: Connection, dataset: Dataset) -> str | None:
    edition, _ = sources.published(connection)
    if dataset.reference:
        published = {canonical_id(movie.movie_id) for movie in dataset.movies}
        stored = movies.by_id(connection)
        return numbering.other_ids("This home", stored.values(), dataset.name, published, True)
    listed = {row.movie.movie_id for row in movies.every(connection) if row.is_open}
    catalogue = edition or "this home's catalogue"
    return numbering.other_ids(dataset.name, dataset.movies, catalogue, listed, bool(edition))


def _notes(
    connection: Connection, dataset: Dataset, ratings_read: int, events_read: int
) -> list[str]:
    """The reader's notes know nothing of what the home holds."""
    stored = movies.by_id(connection)
    deleted = "left out because they were deleted here (see --restore-deleted)"
    counts = {
        PLACEHOLDERS: sum(
            m.is_placeholder and canonical_id(m.movie_id) not in stored for m in dataset.movies
        ),
        f"Ratings {deleted}": ratings_read - len(dataset.ratings),
        f"Events {deleted}": events_read - len(dataset.events),
    }
    notes = [note for note in dataset.notes if not note.startswith(PLACEHOLDERS)]
    notes += [f"{what}: {count:,}" for what, count in counts.items() if count]
    return notes + [LICENCE] * (dataset.name in EDITIONS) + [SYNTHETIC] * dataset.synthetic


def _user_clash(dataset: Dataset, claimed: dict[str, users.Claimed], merge: bool) -> str | None:
    listed = (user.user_id for user in dataset.users)
    shared = {user_id: claimed[user_id] for user_id in listed if not claimed[user_id].is_new}
    published = [user_id for user_id, user in shared.items() if user.reference or dataset.reference]
    if published:
        return (
            f"User {published[0]!r} is both in {dataset.name} and in this home, and one of the two "
            "is a published MovieLens user. Give your own users other ids."
        )
    if shared and not merge:
        return (
            f"{len(shared):,} of the user ids in {dataset.name}, such as {next(iter(shared))!r}, "
            "are already in this home. If they are the same people, use `import` with --merge."
        )
    return None
