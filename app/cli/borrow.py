"""`matinee borrow`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.options import Catalogue, Encoding, EventKind, Home, Scale
from app.cli.terminal import progress_bar


def borrow(
    source: Annotated[str, Argument(help="Whatever `import` takes, or none to end borrowing.")],
    home: Home = None,
    movies: Catalogue = None,
    scale: Scale = 5,
    encoding: Encoding = None,
    kind: EventKind = None,
    list_all: Annotated[
        bool, Option("--list-all", help="List every movie that did not link.")
    ] = False,
) -> None:
    """Let training also learn from another data set, which the home does not import."""
    from app.service import borrowing
    from app.service.service import Service
    from app.settings import Settings
    from app.store.sources import NONE

    if source == NONE:
        _end(home)
        return
    service = Service(Settings.load(home=home))
    reading = {"scale": scale, "encoding": encoding, "kind": kind}
    with progress_bar() as progress:
        summary = borrowing.start(service, source, progress, movies, list_all=list_all, **reading)
    print(f"{summary}\nTo learn from it:\n  {service.settings.command('train')}")


def _end(home: Path | None) -> None:
    from app.service import borrowing
    from app.service.opening import open_used

    service = open_used(home)
    if not borrowing.end(service):
        print("This home borrows nothing.")
        return
    print("The borrowed data is deleted. A model that learned from it answers until the next.")
    if service.settings.borrow:
        print("Unset MATINEE_BORROW too, or `serve` goes by that.")
    print(f"To train one without it:\n  {service.settings.command('train')}")
