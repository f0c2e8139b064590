"""The one path from a text file's bytes to a table, with errors that name the line."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath

import chardet
import numpy as np
import pandas as pd

from ml.errors import DataError, TooLargeError
from ml.sources.files import File
from ml.sources.layout import DOUBLE_COLON, HEADER_SEARCH_LINES, Columns, find_layout, split
from ml.sources.table import Table, stripped

MAX_ROWS = 50_000_000
MAX_LINE_BYTES = 65_536
MAX_EXPORT_LINE_BYTES = 1024**2  # Room for a movie with every detail at its limit.
MAX_COLUMNS = 200
MAX_PADDED_CELLS = 5_000_000
# With more code pages to choose from, Western files are misread. The others must be named.
DETECTED_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030"]
_BARE_TITLE = re.compile(rb'^([^,\n]*,[^,\n]*,) *+([^"\n].*)', re.MULTILINE)


class TextTable(Table):
    """A parsed file. Columns are numbers where pandas can read them so, which is quickest."""

    def __init__(
        self,
        file: File,
        columns: Columns,
        encoding: str | None = None,
        max_rows: int = MAX_ROWS,
        exact: bool = False,
    ) -> None:
        self.name = file.name
        self.exact = exact
        self._bytes, self.encoding = as_utf8(file, encoding)
        self.ends_mid_line = not self._bytes.endswith(b"\n")
        line_count = self._bytes.count(b"\n")
        self._check_limits(line_count, max_rows)
        head = self._bytes[: HEADER_SEARCH_LINES * MAX_LINE_BYTES].lstrip(b"\n")
        if b"::" in head.partition(b"\n")[0]:
            self._bytes = self._bytes.replace(b"::", DOUBLE_COLON.encode())
        top = self._bytes[: HEADER_SEARCH_LINES * MAX_LINE_BYTES].decode(errors="ignore")
        lines = top.split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]
        if not any(line.strip() for line in lines):
            raise DataError(f"{self.name} is empty.")
        self.layout = find_layout(self.name, lines, columns)
        if self.layout.ends_in_title and self.layout.separator == ",":
            self._bytes = _BARE_TITLE.sub(_quoted_title, self._bytes)
        self._check_cells(line_count, max_rows)
        self._frame = self._parse([column for column in columns.text if column in self])
        self._drop_empty_rows()
        self._check_row_widths()

    def as_read(self) -> str:
        """The encoding, and a cell beyond ASCII by which a person can tell that it is right."""
        example = ""
        if not self._bytes.isascii():
            line = next(line for line in io.BytesIO(self._bytes) if not line.isascii())
            cells = split(line.decode().rstrip("\n")[:MAX_LINE_BYTES], self.layout.separator)
            example = next((f", as in {one[:200]!r}" for one in cells if not one.isascii()), "")
        return f"{PurePath(self.name).name} ({self.encoding}{example})"

    def as_written(self, column: str) -> pd.Series:
        return self._parse([column])[self.layout.positions[column]].loc[self._frame.index]

    def mentions(self, text: bytes) -> bool:
        return text in self._bytes

    def _locate(self, row: int, column: str) -> tuple[str, str]:
        record = self._frame.index[row]
        line, cells = next(found for at, found in enumerate(self._records()) if at == record)
        return f"line {line}", cells[self.layout.positions[column]].strip()

    def _check_limits(self, line_count: int, max_rows: int) -> None:
        if line_count > max_rows:
            raise TooLargeError(f"{self.name} has more than {max_rows:,} lines, the limit.")
        start, longest = 0, MAX_EXPORT_LINE_BYTES if self.exact else MAX_LINE_BYTES
        while len(self._bytes) - start > longest:
            end = self._bytes.rfind(b"\n", start, start + longest + 1)
            if end < 0:
                raise TooLargeError(
                    f"{self.name}, line {self._line_at(start)}: longer than the limit of "
                    f"{longest:,} bytes."
                )
            start = end + 1
        if (null := self._bytes.find(b"\0")) >= 0:
            raise DataError(
                f"{self.name}, line {self._line_at(null)}: binary data where text should be."
            )

    def _check_cells(self, line_count: int, max_rows: int) -> None:
        """pandas pads every row to the widest, so a small file could fill any memory."""
        separators = self._bytes.count(self.layout.separator.encode())
        if self.layout.width > MAX_COLUMNS or separators > MAX_COLUMNS * max_rows:
            raise TooLargeError(f"{self.name} has more than {MAX_COLUMNS} columns, the limit.")
        if line_count * self.layout.width - separators - line_count > MAX_PADDED_CELLS:
            raise TooLargeError(
                f"The lines of {self.name} lack more than {MAX_PADDED_CELLS:,} cells, the limit. "
                "Remove the empty lines."
            )

    def _line_at(self, offset: int) -> int:
        return self._bytes.count(b"\n", 0, offset) + 1

    def _body(self) -> io.BytesIO:
        stream = io.BytesIO(self._bytes)
        for _ in range(self.layout.lines_above):
            stream.readline()
        return stream

    def _parse(self, text_columns: list[str]) -> pd.DataFrame:
        layout = self.layout
        # pandas would make an index of the first row's surplus cells, and pad every row to match.
        if any(len(row) > layout.width + 1 for _, row in islice(self._records(strict=False), 1)):
            return self._parse_slowly()
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    self._body(),
                    sep=layout.separator,
                    names=range(layout.width + 1),  # The spare column catches a cell too many.
                    # Plain objects are read quicker than pandas's own string type.
                    dtype={layout.positions[c]: object for c in text_columns},
                    quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
                    skipinitialspace=True,
                    skip_blank_lines=False,  # Keeps the index in step with `_records`.
                    keep_default_na=False,  # "NA" and "null" are fine user ids.
                    na_values=[""],
                )
        except (pd.errors.ParserError, TypeError):
            frame = None
        if frame is None or not isinstance(frame.index, pd.RangeIndex):
            frame = self._parse_slowly()
        return frame

    def _parse_slowly(self) -> pd.DataFrame:
        """Read what pandas gave up on, so as to name the line at fault or prove there is none."""
        width = self.layout.width
        rows = [[cell or None for cell in cells[:width]] for _, cells in self._checked_records()]
        return pd.DataFrame(rows, dtype=object).reindex(columns=range(width + 1))

    def _drop_empty_rows(self) -> None:
        frame = self._frame
        if any(dtype.kind == "i" for dtype in frame.dtypes):
            return  # An empty cell would have made that column floats.
        # Numbers are far quicker to check than text, and rule out nearly every row.
        suspects = frame[frame.select_dtypes("number").isna().all(axis=1)]
        blank = np.logical_and.reduce([stripped(suspects[column]) == "" for column in frame])
        if blank.any():
            self._frame = frame.drop(suspects.index[blank])

    def _check_row_widths(self) -> None:
        # pandas pads a short row, so only a second look tells it from an empty last cell.
        last, spare = self._frame[self.layout.width - 1], self._frame[self.layout.width]
        if last.isna().any() or spare.notna().any():
            for _ in self._checked_records():
                pass

    def _checked_records(self) -> Iterator[tuple[int, list[str]]]:
        width, needed = self.layout.width, max(self.layout.positions.values()) + 1
        for line, cells in self._records():
            if "".join(cells[width:]).strip() or (len(cells) < needed and "".join(cells).strip()):
                cause = "is cut off" if len(cells) < needed else "has a stray separator"
                raise DataError(
                    f"{self.name}, line {line}: expected {width} cells but found {len(cells)}; "
                    f"the line {cause}."
                )
            yield line, cells

    def _records(self, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's cells and the line where it starts; a quoted cell can span lines."""
        reader = csv.reader(
            io.TextIOWrapper(self._body(), encoding="utf-8"),
            delimiter=self.layout.separator,
            quoting=csv.QUOTE_MINIMAL if self.layout.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )
        line = self.layout.lines_above + 1
        try:
            for cells in reader:
                if len(cells) > MAX_COLUMNS:
                    raise TooLargeError(
                        f"{self.name}, line {line}: more than {MAX_COLUMNS} columns, the limit."
                    )
                yield line, cells
                line = self.layout.lines_above + reader.line_num + 1
        except csv.Error as error:
            raise DataError(f"{self.name}, line {line}: a quote is not closed.") from error


def _quoted_title(line: re.Match[bytes]) -> bytes:
    return b'%b"%b"' % (line[1], line[2].rstrip(b", ").replace(b'"', b'""'))


def as_utf8(file: File, encoding: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8 with plain line ends, and the name of the encoding it came in."""
    raw = file.content
    encoding = (
        encoding
        or chardet.detect(
            raw,
            include_encodings=DETECTED_ENCODINGS,
            max_bytes=len(raw) + 1,
            no_match_encoding=None,
        )["encoding"]
    )
    if encoding is None:
        raise DataError(
            f"{file.name} is not text in UTF-8, UTF-16, Windows-1252 or GB18030. Save it as CSV, "
            "or name its code page with --encoding."
        )
    try:
        text = raw.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError) as error:
        raise DataError(f"Cannot read {file.name} as {encoding}: {error}.") from error
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text, encoding
