"""Open a table in whichever format it has: delimited text, Parquet or JSON Lines."""

import io
import json
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import pandas as pd

from ml.errors import DataError, TooLargeError
from ml.sources.files import File
from ml.sources.layout import Columns
from ml.sources.table import Table
from ml.sources.text_table import MAX_COLUMNS, MAX_ROWS, TextTable, as_utf8


def open_table(
    file: File, columns: Columns, encoding: str | None = None, exact: bool = False
) -> Table:
    suffix = PurePath(file.name).suffix.lower()
    if suffix == ".parquet" or file.content[:4] == file.content[-4:] == b"PAR1":
        return ParquetTable(file, columns)
    if suffix in (".jsonl", ".ndjson") or file.content.startswith(b'{"'):
        return JsonLinesTable(file, columns, encoding)
    return TextTable(file, columns, encoding, exact=exact)


class ParquetTable(Table):
    def __init__(self, file: File, columns: Columns) -> None:
        # With PyArrow installed, pandas would load it always, and keep all text in it.
        import polars as pl

        try:
            scan = pl.scan_parquet(io.BytesIO(file.content))
            _check_size(file, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
            cells = {
                one.name: one.to_list() if one.dtype.is_nested() else one.to_numpy()
                for one in scan.collect()
            }
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise DataError(f"{file.name} is damaged, cut off or not Parquet.") from error
        frame = pd.DataFrame(cells)
        super().__init__(file.name, frame.set_axis(frame.index + 1), columns)

    def as_read(self) -> str:
        return f"{PurePath(self.name).name} (Parquet)"


class JsonLinesTable(Table):
    def __init__(self, file: File, columns: Columns, encoding: str | None) -> None:
        text, self.encoding = as_utf8(file, encoding)
        records = dict(_records(file.name, text))
        if not records:
            raise DataError(f"{file.name} is empty.")
        _check_size(file, len(records), len(set().union(*records.values())))
        # As objects, or one missing value would round a column of long ids to floats.
        frame = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
        super().__init__(file.name, frame, columns)

    def as_read(self) -> str:
        return f"{PurePath(self.name).name} (JSON Lines, {self.encoding})"

    def _locate(self, row: int, column: str) -> tuple[str, str]:
        return f"line {self._labels[row]}", self.text(column)[row]


def _records(name: str, text: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(io.BytesIO(text), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            if b"\\u" in line:  # Half a surrogate pair could not be stored.
                json.dumps(record, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise DataError(f"{name}, line {number}: expected one whole JSON object on each line.")
        yield number, record


def _check_size(file: File, rows: int, columns: int) -> None:
    for count, limit, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise TooLargeError(f"{file.name} has more than {limit:,} {what}, the limit.")
