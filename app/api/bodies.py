"""Decode a JSON body at a bounded cost."""

import json
from typing import Any

import numpy as np
from fastapi import HTTPException

SMALL_BYTES = 256 * 1024  # Whatever such a body holds, the event loop can afford to read it.
# Each is above what any valid request holds, unless its names are a few letters each.
MAX_FIELDS = 50
MAX_LISTS = 50_000  # Each of 10,000 movies can have four.
MAX_OBJECTS = 500_000
MAX_VALUES = 1_500_000
MAX_VALUES_IN_A_ROW = 100_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[{},"))


def check_structure(body: bytes) -> None:
    """Refuse what would fill memory, or keep the decoder long from the end of an object.

    Only there, in its hook, does the decoder let other threads run.
    """
    codes = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    in_text = np.logical_xor.accumulate(codes == ord('"'))
    marks = codes[~in_text].tobytes().translate(None, _NOT_STRUCTURE)
    if (
        marks.count(b"[") > MAX_LISTS
        or marks.count(b"{") > MAX_OBJECTS
        or marks.count(b",") > MAX_VALUES
        or b"," * MAX_VALUES_IN_A_ROW in marks.replace(b"[", b"")
    ):
        raise HTTPException(413, "The body holds more values than the limits of any route allow.")


def decode(body: bytes) -> Any:
    return _DECODER.decode(body.decode("utf-8-sig"))


def _not_too_wide(fields: dict[str, Any]) -> dict[str, Any]:
    """Validation would build an error for each unknown field, at great cost."""
    if len(fields) > MAX_FIELDS:
        raise HTTPException(422, f"An object has {len(fields):,} fields; none takes that many.")
    return fields


_DECODER = json.JSONDecoder(object_hook=_not_too_wide)
