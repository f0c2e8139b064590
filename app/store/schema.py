"""Bring a database's schema up to date."""

from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

from app.errors import UnavailableError

_PACKAGED = Path(__file__).parents[1] / "_migrations"
MIGRATIONS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "migrations"


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(select(table("alembic_version", column("version_num"))))


def is_current(stored: str | None) -> bool:
    """Check by file names, which start with their revision: loading Alembic slows every start."""
    known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    if stored is not None and stored not in known:
        raise UnavailableError(
            f"Its schema, {stored}, is from a newer release of Matinee. Upgrade to use it."
        )
    return stored == known[-1]


def migrate(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)
