"""`matinee models`, `backup`, `restore` and `copy-database`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer

from app.cli.options import Home
from app.cli.terminal import progress_bar

if TYPE_CHECKING:
    from app.service.answers import SavedModelOut

models = Typer(help="List the saved models, or roll back to one.", no_args_is_help=True)


@models.command("list")
def list_models(home: Home = None) -> None:
    """List the saved models with their figures, oldest first."""
    from app.cli.report import print_records
    from app.service.opening import open_used
    from app.service.schedule import saved_models
    from app.store.registry import PUBLISHED

    service = open_used(home)
    listed, published = saved_models(service), service.registry.version(PUBLISHED)

    def row(model: "SavedModelOut") -> dict[str, object]:
        version, figures = model["version"], model["figures"]
        mark = "active" if model["active"] else "published" if version == published else ""
        if figures is None:
            return {"version": version, "": f"{mark} unreadable".strip()}
        like_above = figures["like_above"] and f"{figures['like_above']:g}"
        return {"version": version, **figures, "like_above": like_above, "": mark}

    print_records(str(service.registry.folder), list(map(row, listed["items"])))
    if (training := listed["training"])["detail"]:
        print(f"\nLatest training, {training['state'].replace('_', ' ')}: {training['detail']}")


@models.command()
def activate(version: str, home: Home = None) -> None:
    """Make a saved model answer. Running workers switch within seconds."""
    from app.service.opening import open_used

    service = open_used(home)
    service.activate(version)
    print(f"Model {version} is active.")
    if service.registry.is_rolled_back():
        print("Automatic training will not replace it, until you train or activate a newer one.")


def backup(file: Annotated[Path, Argument(help="The file to write.")], home: Home = None) -> None:
    """Write a consistent copy of a SQLite home's database, even while it serves."""
    from app.service.opening import open_used
    from app.store import copies

    copies.back_up(open_used(home).database, file)
    print(f"Backed up to {file}.")


def restore(file: Annotated[Path, Argument(help="A backup.")], home: Home = None) -> None:
    """Start a new home from a backup."""
    from app.service.opening import open_used
    from app.settings import Settings
    from app.store import copies

    settings = Settings.load(home=home)
    copies.restore(file, settings)
    open_used(home)  # Migrates a backup from an earlier release.
    print(f"Restored {file}. To serve it:\n  {settings.command('serve')}")


def copy_database(home: Home = None) -> None:
    """Copy a SQLite home into the empty PostgreSQL database at MATINEE_DATABASE_URL."""
    from app.settings import Settings
    from app.store import copies

    with progress_bar() as progress:
        source, target = copies.copy_to_postgresql(Settings.load(home=home), progress)
    print(f"Copied {source} to {target}.")
