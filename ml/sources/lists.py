"""A list of names in one cell: split at "|", or a JSON array where that would change a name."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress

# Reading strips a cell's ends, changes its line ends and refuses a null.
_FRAGILE = re.compile(r'\A(\s|\["|\Z)|\s\Z|[\r\0\x1f]')


def list_cell(names: Sequence[str]) -> str:
    is_plain = not any("|" in name or _FRAGILE.search(name) for name in names)
    return "|".join(names) if is_plain else json.dumps(list(names), ensure_ascii=False)


def text_cell(text: str | None) -> str | None:
    """One text, which `json_list` gives back if it had to be wrapped."""
    return list_cell([text]) if text is not None and _FRAGILE.search(text) else text


def json_list(cell: str) -> tuple[str, ...] | None:
    """Return None unless the cell is a JSON array of text."""
    if cell.startswith('["'):
        with suppress(ValueError, RecursionError):
            names = json.loads(cell)
            "".join(map(str, names)).encode()  # Half a surrogate pair could not be stored.
            if all(isinstance(name, str) for name in names):
                return tuple(names)
    return None


def printed_list(cell: str) -> tuple[str, ...] | None:
    """Read a list as Python or TMDB prints it: ['Drama'], or [{'id': 18, 'name': 'Drama'}]."""
    if cell == "[]" or cell.startswith(("['", '["', "[{")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            names = tuple(map(name_of, ast.literal_eval(cell)))
            "".join(names).encode()
            return names if all(names) else None
    return None


def name_of(item: object) -> str:
    name = item.get("name") if isinstance(item, dict) else item
    return name if isinstance(name, str) else ""
