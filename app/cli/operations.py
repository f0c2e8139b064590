"""`matinee models`, `backup`, `restore` and `copy-database`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from app.cli.options import Home
from app.cli.terminal import progress_bar
from ml.errors import ArtifactError

models = Typer(help="List the saved models, or roll back to one.", no_args_is_help=True)


@models.command("list")
def list_models(home: Home = None) -> None:
    """List the saved models with their figures, oldest first."""
    from app.cli.report import key_figures, print_records
    from app.service.opening import open_used
    from app.store.registry import POINTERS

    registry = open_used(home).registry

    def row(version: str) -> dict[str, object]:
        mark = next((name.lower() for name in POINTERS if registry.version(name) == version), "")
        try:
            return {
                "version": version,
                **key_figures(registry.describe(version)["report"]),
                "": mark,
            }
        except ArtifactError:
            return {"version": version, "": f"{mark} unreadable".strip()}

    print_records(str(registry.folder), [row(version) for version in registry.versions()])


@models.command()
def activate(version: str, home: Home = None) -> None:
    """Make a saved model answer. Running workers switch within seconds."""
    from app.service.opening import open_used

    open_used(home).activate(version)
    print(f"Model {version} is active.")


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
