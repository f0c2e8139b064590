"""`matinee import` and `matinee export`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.options import SOURCE_HELP, Home
from app.cli.terminal import progress_bar
from ml.data.records import user_id_problem
from ml.errors import DataError


def import_(
    source: Annotated[str, Argument(help=SOURCE_HELP)],
    home: Home = None,
    user: Annotated[
        str | None, Option(metavar="ID", help="SOURCE is this person's Letterboxd or IMDb export.")
    ] = None,
    movies: Annotated[Path | None, Option(help="A catalogue: movie id, title, genres.")] = None,
    scale: Annotated[int, Option(help="10 halves ratings that are out of 10.")] = 5,
    encoding: Annotated[str | None, Option(help="The files' code page, such as cp1251.")] = None,
    merge: Annotated[
        bool, Option("--merge", help="Users who are already stored are the same people.")
    ] = False,
    restore_deleted: Annotated[
        bool, Option("--restore-deleted", help="Also import users and ratings that were deleted.")
    ] = False,
) -> None:
    """Load movies, users and ratings, all or nothing."""
    from app.service.importing import import_source
    from app.settings import Settings
    from app.store.database import Database

    if user is None:
        settings = Settings.load(home=home, data=source)
        options = movies, scale, encoding, merge, restore_deleted
        with progress_bar() as progress:
            summary = import_source(settings, Database.open(settings), source, progress, *options)
        print(summary)
    elif movies or scale != 5:
        raise DataError("--movies and --scale do not go with --user: the export names its own.")
    else:
        _import_personal(home, Path(source), user, encoding, restore_deleted)


def _import_personal(
    home: Path | None, path: Path, user_id: str, encoding: str | None, restore_deleted: bool
) -> None:
    from app.access import OPERATOR
    from app.service import importing, opening, personal

    if problem := user_id_problem(user_id):
        raise DataError(f"--user {problem}.")
    service = opening.open_used(home)
    read, matches, stored = personal.import_file(service, path, user_id, encoding, restore_deleted)
    rows = stored["unmatched"]
    for row in rows:
        if row["reason"] != "newer_than_catalogue" or not matches.mostly_newer:
            guesses = "; ".join(f"{c['title']}, id {c['movie_id']}" for c in row["candidates"])
            line = f"{row['reason'].replace('_', ' ')}: {row['title']} ({row['year'] or 'no year'})"
            print(f"{line}. Perhaps {guesses}" if guesses else line)
    print(f"Imported {stored['imported']:,} ratings for user {user_id}.\n  Read {read}")
    left_out = Counter(row["reason"].replace("_", " ") for row in rows)
    left_out["older than the stored rating"] = stored["kept"]
    left_out["deleted since (see --restore-deleted)"] = stored["deleted"]
    for reason, count in (+left_out).items():
        print(f"  Left out, {reason}: {count:,}")
    if newer := personal.newer_edition(service.state(OPERATOR), matches):
        finding, edition = newer
        print(finding, importing.another_home(service.settings, edition))


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    home: Home = None,
) -> None:
    """Write all that is stored as CSV files that `import` reads back whole."""
    from app.files import new_folder
    from app.service.opening import open_used
    from ml.sources.export import write_dataset

    service = open_used(home)
    with progress_bar() as progress, new_folder(folder) as draft:
        progress("Reading the stored ratings", 0)
        dataset = service.dataset()
        progress("Writing", 0.5)
        write_dataset(dataset, draft)
    print(f"Exported {dataset.sizes} to {folder}.")
