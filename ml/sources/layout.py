"""Work out how a table is laid out: where it starts, what separates cells, which column is what."""

import csv
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ml.errors import DataError

# "::" is swapped for one character before parsing, which keeps pandas on its fast C parser.
DOUBLE_COLON = "\x1f"
MOVIELENS_SEPARATORS = (DOUBLE_COLON, "|")
SEPARATORS = (DOUBLE_COLON, "\t", "|", ";", ",")
HEADER_SEARCH_LINES = 30
_PLAINLY_AN_ID = re.compile(r"-?\d+(\.0*)?|tt\d+|[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){6}")


@dataclass(frozen=True)
class Columns:
    """The columns that one kind of table has."""

    # Each column's accepted headings, best first, in lower case with letters and digits only.
    headings: Mapping[str, tuple[str, ...]]
    required: tuple[str, ...]
    # Columns that must stay as written: "02139" is not 2139.
    text: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    # The order in a file with no header; empty if a header is needed.
    order: tuple[str, ...] = ()
    # Tells another order from a headerless file's first rows, where sites differ.
    order_of: Callable[[list[list[str]]], tuple[str, ...] | None] = lambda rows: None
    one_of: tuple[str, ...] = ()  # A header must also have one of these.
    spaced: bool = False  # No cell holds a space, so spaces may separate them.


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    positions: dict[str, int]
    lines_above: int = 0  # The header and any title above it.
    header: list[str] = field(default_factory=list)

    @property
    def ends_in_title(self) -> bool:
        """Netflix's catalogue does, and does not quote the commas in a title."""
        return not self.header and self.positions.get("title") == self.width - 1 == 2

    @property
    def quoted(self) -> bool:
        """MovieLens's own formats have no quoting, and a title there may start with a quote."""
        return bool(self.header) or self.separator not in MOVIELENS_SEPARATORS


def find_layout(name: str, lines: list[str], columns: Columns) -> Layout:
    for index, line in enumerate(lines):
        for separator in SEPARATORS:
            header = [cell.strip() for cell in split(line, separator)]
            if layout := layout_of_header(name, header, columns):
                return replace(layout, separator=separator, lines_above=index + 1)

    first = next(line for line in lines if line.strip())
    for separator in SEPARATORS if columns.order else ():
        if layout := _layout_of_rows(lines, separator, columns):
            return layout
    if columns.spaced:  # Last of all, since a title above a header has spaces too.
        if layout := layout_of_header(name, first.split(), columns):
            return replace(layout, separator=" ", lines_above=lines.index(first) + 1)
        if layout := _layout_of_rows(lines, " ", columns):
            return layout

    shown = first.replace(DOUBLE_COLON, "::")[:80]
    is_personal = "Letterboxd URI" in first or "Your Rating" in first
    if is_personal and "user_id" in columns.required:
        raise DataError(f"{name} is one person's export. Import it with --user ID.")
    expected = [*columns.required, *filter(None, [" or ".join(columns.one_of)])]
    raise DataError(
        f"{name}, line {lines.index(first) + 1}: expected a header with the columns "
        f"{', '.join(expected)}, but found {shown!r}."
    )


def layout_of_header(name: str, header: list[str], columns: Columns) -> Layout | None:
    """Return None if a required column is missing."""
    plain = list(map(plain_heading, header))
    positions = {}
    for column, accepted in columns.headings.items():
        if heading := next((heading for heading in accepted if heading in plain), None):
            positions[column] = plain.index(heading)
    if any(column not in positions for column in columns.required):
        return None
    if columns.one_of and not positions.keys() & columns.one_of:
        return None
    for position in positions.values():
        if plain.count(plain[position]) > 1:
            raise DataError(f"{name} has two columns called {header[position]!r}. Remove one.")
    return Layout(",", len(header), positions, header=header)


def plain_heading(heading: str) -> str:
    """Drop case, punctuation, and the type that RecBole adds, as in "user_id:token"."""
    if heading == "class:token_seq":  # RecBole's genres. Any other class could be anything.
        return "genres"
    return re.sub(r":(token|float)(_seq)?$|[^a-z0-9]", "", heading.lower())


def _layout_of_rows(lines: list[str], separator: str, columns: Columns) -> Layout | None:
    unquoted = separator in MOVIELENS_SEPARATORS
    rows = [
        [cell.strip() for cell in (line.split(separator) if unquoted else split(line, separator))]
        for line in lines
        if line.strip()
    ]
    if len(rows[0]) < len(columns.required) or not _is_data(rows[0], columns):
        return None
    order = columns.order_of([row for row in rows if any(row)]) or columns.order
    width = len(order) if order[2:] == ("title",) else len(rows[0])
    return Layout(separator, width, {column: at for at, column in enumerate(order[:width])})


def _is_data(cells: list[str], columns: Columns) -> bool:
    """Tell a row from an unknown header, by an id or a rating that no heading looks like."""
    row = dict(zip(columns.order, cells, strict=False))
    has_id = _PLAINLY_AN_ID.fullmatch(row.get("movie_id", cells[0]))
    return bool(has_id or re.fullmatch(r"\d+([.,]\d+)?", row.get("rating", "")))


def split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
