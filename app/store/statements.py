"""Help with building statements. All are written in SQLAlchemy Core."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from sqlalchemy import ClauseElement, Connection, Executable, Table, literal_column

T = TypeVar("T")

_VALUES_PER_QUERY = 10_000  # Within both databases' limits on parameters.
_EACH = "?*"
VALUES: list[Any] = [literal_column(_EACH)]  # For an IN clause that `for_driver` fills.


def for_driver(statement: ClauseElement, dialect: str, values: int = 0) -> str:
    """The statement as text with positional parameters, to be run straight on the driver.

    This is for the statements behind every prediction, rating and event, where SQLAlchemy's work
    on each call would cost more than the database's. No column type converts a value.
    """
    marks = ", ".join(["?" if dialect == "sqlite" else "%s"] * values)
    return _compiled(statement, dialect).replace(_EACH, marks or "NULL")


def cursor(connection: Connection) -> Any:
    return connection.connection.cursor()


def run_for(
    connection: Connection, statement: ClauseElement, values: Sequence[Any], *before: Any
) -> list[Any]:
    """Run on the driver, with these values for VALUES. Other parameters must come `before` it."""
    rows, driver = [], cursor(connection)
    for chunk in in_chunks(values):
        driver.execute(
            for_driver(statement, connection.dialect.name, len(chunk)), (*before, *chunk)
        )
        rows += driver.fetchall()
    return rows


def run_many(connection: Connection, statement: ClauseElement, rows: Sequence[Any]) -> int:
    """Run on the driver for each row of parameters. Return how many rows that changed."""
    if not rows:
        return 0
    driver = cursor(connection)
    driver.executemany(for_driver(statement, connection.dialect.name), rows)
    return driver.rowcount


@cache
def _compiled(statement: ClauseElement, dialect: str) -> str:
    style = "qmark" if dialect == "sqlite" else "format"
    return str(statement.compile(dialect=_module(dialect).dialect(paramstyle=style)))


def _module(dialect: str) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}")


def conflict_insert(dialect: str, table: Table) -> Any:
    """An INSERT that takes ON CONFLICT clauses. Building one costs more than running it."""
    return _module(dialect).insert(table)


@cache
def upsert(dialect: str, table: Table, replaced: tuple[str, ...], by: str | None = None) -> Any:
    """An INSERT that replaces these columns of a row with the same key, or the same `by`."""
    insert = conflict_insert(dialect, table)
    values = {name: insert.excluded[name] for name in replaced}
    return insert.on_conflict_do_update(
        index_elements=[by] if by else table.primary_key, set_=values
    )


def for_all(connection: Connection, statement: Executable, values: Sequence[Any]) -> list[Any]:
    """Run a statement whose IN clause has the parameter "values", however many there are."""
    results = (connection.execute(statement, {"values": chunk}) for chunk in in_chunks(values))
    return [row for result in results for row in result]


def in_chunks(values: Sequence[T], size: int = _VALUES_PER_QUERY) -> Iterator[Sequence[T]]:
    """Split the values of an IN clause."""
    for start in range(0, len(values), size):
        yield values[start : start + size]
