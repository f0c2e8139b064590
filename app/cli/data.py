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
    source: Annotated[str | None, Argument(help=SOURCE_HELP)] = None,
    home: Home = None,
    user: Annotated[
        str | None, Option(metavar="ID", help="SOURCE is this person's Letterboxd or IMDb export.")
    ] = None,
    movies: Annotated[
        Path | None, Option(help="A catalogue, which adds and updates movies. It needs no SOURCE.")
    ] = None,
    kind: Annotated[
        str | None, Option(help="The event, such as watch, of a table with no rating or kind.")
    ] = None,
    scale: Annotated[int, Option(help="10 halves ratings that are out of 10.")] = 5,
    encoding: Annotated[str | None, Option(help="The files' code page, such as cp1251.")] = None,
    merge: Annotated[
        bool, Option("--merge", help="Users who are already stored are the same people.")
    ] = False,
    restore_deleted: Annotated[
        bool, Option("--restore-deleted", help="Also import what was deleted here.")
    ] = False,
) -> None:
    """Load movies, users, ratings and events, all or nothing."""
    from app.service import catalogues
    from app.service.importing import import_source
    from app.settings import Settings
    from app.store.database import Database

    if source is None or (source == "none" and movies):
        if not movies or user or kind or scale != 5 or merge or restore_deleted:
            raise DataError("Give a SOURCE, or else --movies FILE with no option but --encoding.")
        print(catalogues.import_file(Database.open(Settings.load(home=home)), movies, encoding))
    elif user is None:
        settings = Settings.load(home=home, data=source)
        options = movies, scale, encoding, merge, restore_deleted, kind
        with progress_bar() as progress:
            summary = import_source(
                settings, Database.open(settings), source, progress, *options, update_again=True
            )
        print(summary)
    elif movies or kind:
        raise DataError("--movies and --kind do not go with --user: the export names its own.")
    else:
        _import_personal(home, Path(source), user, encoding, scale, restore_deleted)


def _import_personal(
    home: Path | None,
    path: Path,
    user_id: str,
    encoding: str | None,
    scale: int,
    restore_deleted: bool,
) -> None:
    from app.access import OPERATOR
    from app.service import importing, opening, personal

    if problem := user_id_problem(user_id):
        raise DataError(f"--user {problem}.")
    service = opening.open_used(home)
    read, matches, stored = personal.import_file(
        service, path, user_id, encoding, scale, restore_deleted
    )
    rows = stored["unmatched"]
    for row in rows:
        if row["reason"] != "newer_than_catalogue" or not matches.mostly_newer:
            guesses = "; ".join(f"{c['title']}, id {c['movie_id']}" for c in row["candidates"])
            line = f"{row['reason'].replace('_', ' ')}: {row['title']} ({row['year'] or 'no year'})"
            line += "" if row["kind"] == "rating" else f", {row['kind']}"
            print(
                f"{line}. Perhaps {guesses}" if guesses and row["reason"] != "not_rated" else line
            )
    print(f"Imported {stored['imported']:,} ratings for user {user_id}.\n  Read {read}")
    for kind, count in stored["events"].items():
        print(f"  Events, {kind}: {count:,}")
    left_out = Counter(row["reason"].replace("_", " ") for row in rows)
    left_out["older than the stored rating"] = stored["kept"]
    left_out["deleted since (see --restore-deleted)"] = stored["deleted"] + stored["deleted_events"]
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
