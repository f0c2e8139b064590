"""Checked columns, whether they come from a file or from a DataFrame."""

import math
from collections.abc import Collection
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ml.data.records import MAX_MOVIE_ID
from ml.errors import DataError
from ml.numerics.arrays import Floats, Indices, Mask
from ml.sources.layout import Columns, layout_of_header
from ml.sources.lists import list_cell, name_of


class Table:
    exact = False  # Matinee wrote it, so there is nothing to tidy.
    ends_mid_line = False  # Harmless, unless a file was cut off there.

    def __init__(self, name: str, frame: pd.DataFrame, columns: Columns) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise DataError(f"{name} must be a DataFrame, not a {type(frame).__name__}.")
        self.name, self._labels = name, frame.index
        header = list(map(str, frame.columns))
        if not (layout := layout_of_header(name, header, columns)):
            raise DataError(
                f"{name}: expected the columns {', '.join(columns.required)}, but found {header}."
            )
        self.layout = layout
        self._frame = frame.set_axis(range(len(header)), axis=1).reset_index(drop=True)
        for column, position in layout.positions.items():  # As a file writes them.
            if column in columns.lists:
                self._frame[position] = self.cells(column).map(_joined)
            elif self.cells(column).dtype == object:
                is_nested = self.cells(column).map(type).isin([list, dict])
                self.refuse(is_nested, column, "is not a single value")

    def __len__(self) -> int:
        return len(self._frame)

    def __contains__(self, column: str) -> bool:
        return column in self.layout.positions

    def heading(self, column: str) -> str:
        """The column's name as the file has it."""
        return self.layout.header[self.layout.positions[column]] if self.layout.header else column

    def as_read(self) -> str:
        """What a summary says of it."""
        return self.name

    def mentions(self, text: bytes) -> bool:
        """Whether it was written so in a file."""
        return False

    def cells(self, column: str) -> pd.Series:
        """Return the column as it was parsed: numbers or text."""
        if column not in self:
            return pd.Series(np.nan, index=self._frame.index)
        return self._frame[self.layout.positions[column]]

    def as_written(self, column: str) -> pd.Series:
        """Return the column with nothing lost to parsing, such as the zeros of 007."""
        return self.cells(column)

    def text(self, column: str) -> pd.Series:
        """Return the cells without the spaces round them; an empty or absent one is ""."""
        return stripped(self.cells(column))

    def numbers(self, column: str, *, required: bool = True, empty: Collection[str] = ()) -> Floats:
        """Return the column as floats, with NaN for an empty cell unless one is `required`.

        `empty` lists words, in lower case, that stand for an empty cell.
        """
        cells = self.cells(column)
        if cells.dtype == np.int64:
            return cells.to_numpy(dtype=np.float64)
        if cells.dtype.kind not in "iuf":
            text = self.text(column)
            # "3,5" is a decimal comma. "1,193" could be either, and is refused below.
            points = text.str.replace(r"^(\d+),(\d{1,2})$", r"\1.\2", regex=True)
            cells = pd.to_numeric(points, errors="coerce")
            self.refuse(
                cells.isna() & ~text.str.lower().isin(["", *empty]), column, "is not a number"
            )
        values: Floats = cells.to_numpy(dtype=np.float64)
        self.refuse(np.isinf(values), column, "is not a number")
        if required:
            self.refuse(np.isnan(values), column, "is empty")
        return values

    def integers(self, column: str) -> Indices:
        values = self.numbers(column)
        self.refuse(values != np.floor(values), column, "is not a whole number")
        self.refuse(np.abs(values) > MAX_MOVIE_ID, column, "is too large")
        return values.astype(np.int64)

    def optional_integers(self, column: str, highest: int) -> list[int | None]:
        return self.whole(self.numbers(column, required=False), column, highest)

    def whole(self, values: Floats, column: str, highest: int) -> list[int | None]:
        """Check numbers that were read from this column. NaN becomes None."""
        unfit = (values < 0) | (values > highest) | (values > np.floor(values))
        self.refuse(unfit, column, f"is not a whole number from 0 to {highest}")
        return [None if math.isnan(value) else int(value) for value in values.tolist()]

    def refuse(self, rows: Mask | pd.Series, column: str, problem: str) -> None:
        """Fail on the first of these rows, if there is any."""
        if rows.any():
            self.fail(int(np.argmax(rows)), column, problem)

    def fail(self, row: int, column: str, problem: str) -> NoReturn:
        place, value = self._locate(row, column)
        shown = f" {value[:60]!r}" if value else ""
        raise DataError(f"{self.name}, {place}: {self.heading(column)}{shown} {problem}.")

    def _locate(self, row: int, column: str) -> tuple[str, str]:
        """Say where a cell is, and what it holds."""
        return f"row {self._labels[row]}", self.text(column)[row]


def _joined(cell: Any) -> object:
    is_list = isinstance(cell, list | tuple | set | np.ndarray)
    return list_cell([name_of(one) or str(one) for one in cell]) if is_list else cell


def stripped(cells: pd.Series) -> pd.Series:
    return cells.astype(object).fillna("").astype(str).str.strip()
