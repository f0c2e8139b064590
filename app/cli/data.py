"""`matinee import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.options import SOURCE_HELP, Home


def import_(
    source: Annotated[str, Argument(help=SOURCE_HELP)],
    home: Home = None,
    movies: Annotated[Path | None, Option(help="A catalogue: movie id, title, genres.")] = None,
    scale: Annotated[int, Option(help="10 halves ratings that are out of 10.")] = 5,
    encoding: Annotated[str | None, Option(help="The files' code page, such as cp1251.")] = None,
    merge: Annotated[
        bool, Option("--merge", help="Users who are already stored are the same people.")
    ] = False,
) -> None:
    """Load movies, users and ratings, all or nothing."""
    from app.cli import steps
    from app.settings import Settings

    service = steps.open_home(Settings.load(home=home, data=source))
    print(
        steps.import_source(
            service, source, catalogue=movies, scale=scale, encoding=encoding, merge=merge
        )
    )
