"""`matinee models`, `backup`, `restore` and `copy-database`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from app.cli.options import Home
from app.cli.terminal import progress_bar
from ml.errors import ArtifactError, DataError

models = Typer(help="List the saved models, or roll back to one.", no_args_is_help=True)


@models.command("list")
def list_models(home: Home = None) -> None:
    """List the saved models with their figures, oldest first."""
    from app.cli import steps
    from app.cli.report import print_table
    from app.serving.registry import POINTERS

    registry = steps.open_used_home(home).registry

    def row(version: str) -> list[object]:
        mark = next((name.lower() for name in POINTERS if registry.version(name) == version), "")
        try:
            report = registry.describe(version)["report"]
        except ArtifactError:
            return [version, None, None, None, None, f"{mark} unreadable".strip()]
        blend, ratings = report["models"]["blend"], report["dataset"]["ratings"]
        return [
            version,
            ratings,
            f"{report['like_above']:g}",
            blend["auc"],
            blend["accuracy"],
            mark,
        ]

    header = ["version", "ratings", "like above", "auc", "accuracy", ""]
    print_table(str(registry.folder), header, map(row, registry.versions()))


@models.command()
def activate(version: str, home: Home = None) -> None:
    """Make a saved model answer. Running workers switch within seconds."""
    from app.cli import steps

    steps.open_used_home(home).activate(version)
    print(f"Model {version} is active.")


def backup(file: Annotated[Path, Argument(help="The file to write.")], home: Home = None) -> None:
    """Write a consistent copy of a SQLite home's database, even while it serves."""
    from app.cli import steps
    from app.store import copies

    copies.back_up(steps.open_used_home(home).database, file)
    print(f"Backed up to {file}.")


def restore(file: Annotated[Path, Argument(help="A backup.")], home: Home = None) -> None:
    """Start a new home from a backup."""
    from app.cli import steps
    from app.settings import Settings
    from app.store import copies

    settings = Settings.load(home=home)
    if settings.database_url:
        raise DataError("`restore` makes a SQLite home. Unset MATINEE_DATABASE_URL.")
    copies.restore(file, settings)
    steps.open_used_home(home)  # Migrates a backup from an earlier release.
    print(f"Restored {file}. To serve it:\n  {settings.command('serve')}")


def copy_database(home: Home = None) -> None:
    """Copy a SQLite home into the empty PostgreSQL database at MATINEE_DATABASE_URL."""
    from app.settings import Settings
    from app.store import copies
    from app.store.database import Database

    settings = Settings.load(home=home)
    if not settings.uses_postgresql:
        raise DataError("Set MATINEE_DATABASE_URL to the PostgreSQL database to copy to.")
    if not settings.sqlite_file.exists():
        raise DataError(f"There is no {settings.sqlite_file} to copy.")
    source = Database.open(settings.model_copy(update={"database_url": None}))
    target = Database.open(settings)
    with progress_bar() as progress:
        copies.copy_to_postgresql(source, target, progress)
    print(f"Copied {source.name} to {target.name}.")
