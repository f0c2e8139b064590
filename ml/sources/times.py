"""Read a column of times, however they are written, as seconds since 1970."""

import re

import numpy as np
import pandas as pd

from ml.data.records import COMPACT_DATES, LATEST_TIME
from ml.numerics.arrays import Floats
from ml.sources.table import Table

MAX_DATE_LENGTH = 100  # The parser of written dates takes quadratic time.
_NUMBER = r"-?\d+([.,]\d*)?([eE]\+?\d+)?"
_DAY_AND_MONTH = r"^(\d{1,2})[/.-] ?(\d{1,2})[/.-] ?\d{2,4}\b"
_AS_ISO = "Write the column as ISO dates, like 2024-01-31"
_SPREADSHEET_DAYS = (29_221, 73_051)  # 1980 to 2100, counted from 1900 as spreadsheets do.


def read_times(table: Table, column: str) -> Floats:
    """Return NaN for an empty cell. A time with no zone is taken as UTC."""
    if table.cells(column).dtype.kind in "iuf" or _holds_numbers(table.text(column)):
        seconds = _from_numbers(table, column)
    else:
        seconds = _from_dates(table, column)
    table.refuse((seconds < 0) | (seconds > LATEST_TIME), column, "is not a time since 1970")
    return seconds


def _holds_numbers(text: pd.Series) -> bool:
    return bool(text[text != ""][:1000].str.fullmatch(_NUMBER).mean() > 0.5)


def _from_numbers(table: Table, column: str) -> Floats:
    values = table.numbers(column, required=False)
    known = values[~np.isnan(values)]
    if not len(known):
        return values
    # A number cut short is still a number, but far smaller than the others.
    if table.ends_mid_line and len(values) > 1:
        last, smallest = np.nan_to_num(values[-1]), values[:-1].min()
        if last < smallest / 5:
            table.fail(len(values) - 1, column, "is cut off, and the file with it")
    if not (known[:1000] % 1000).any() and table.mentions(b"E+"):
        table.refuse(values >= 0, column, f"was rounded by a spreadsheet. {_AS_ISO}")
    if _SPREADSHEET_DAYS[0] <= known.min() and known.max() <= _SPREADSHEET_DAYS[1]:
        table.refuse(values >= 0, column, f"could be seconds or a spreadsheet's days. {_AS_ISO}")
    if known.min() >= COMPACT_DATES[0] and known.max() <= COMPACT_DATES[1]:
        digits = table.text(column).str[:8]
        dates = pd.to_datetime(digits, format="%Y%m%d", errors="coerce", utc=True)
        if dates.notna().sum() == len(known):
            return _seconds(dates)
    if known.max() < 1e11:
        return values
    # 1e11 seconds is the year 5138, so anything larger is in milli-, micro- or nanoseconds.
    per_second = np.select([values >= 1e17, values >= 1e14, values >= 1e11], [1e9, 1e6, 1e3], 1)
    return values / per_second


def _from_dates(table: Table, column: str) -> Floats:
    text = table.text(column)
    if table.ends_mid_line and len(text) > 1:
        last, lengths = text.iloc[-1], text.iloc[:-1].str.len()
        if re.match(r"\d{4}-", last) and len(last) < lengths.min() == lengths.max():
            table.fail(len(text) - 1, column, "is cut off, and the file with it")
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    seconds = _seconds(dates)
    # Without a year, the parser would fill in today's.
    others = text[dates.isna() & text.str.contains(r"\d{4}|\d[/.-]\w+[/.-]\d\d")]
    others = others[others.str.len() <= MAX_DATE_LENGTH]
    if len(others):
        parts = others.str.extract(_DAY_AND_MONTH).astype(float)
        day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
        if day_first == month_first:
            unclear = text.index.isin(parts.index[(parts[0] - parts[1]).abs() > 0])
            table.refuse(unclear, column, f"does not tell day from month. {_AS_ISO}")
        written = pd.to_datetime(
            others, format="mixed", dayfirst=day_first, errors="coerce", utc=True
        )
        seconds[text.index.isin(others.index)] = _seconds(written)
    table.refuse(np.isnan(seconds) & (text != "").to_numpy(), column, f"is not a time. {_AS_ISO}")
    return seconds


def _seconds(dates: pd.Series) -> Floats:
    return np.array((dates - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(seconds=1))
