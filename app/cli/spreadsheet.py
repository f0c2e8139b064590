"""CSV for people, who will open it in a spreadsheet."""

import csv
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from app.files import replacing, require_expendable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(
    out: Path | None, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], *needed: Path
) -> None:
    """Write to standard output, or to a file that appears whole or not at all."""
    if out is None:
        _write(sys.stdout, columns, rows)
        return
    require_expendable(out, *needed)
    # Without the byte-order mark, Excel garbles accents.
    with replacing(out) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        _write(file, columns, rows)


def _write(file: IO[str], columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_as_text(row.get(column)) for column in columns] for row in rows)


def _as_text(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value
