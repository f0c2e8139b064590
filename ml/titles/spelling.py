"""One spelling for the ways in which sites write a title: "Part II", "Two" and "2" are alike."""

import re
from collections.abc import Sequence

_ROMAN = "ii iii iv v vi vii viii ix x xi xii xiii"
_UNITS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

ROMAN = {word: str(number) for number, word in enumerate(_ROMAN.split(), start=2)}
_RESPELLED = {
    **{word: str(number) for number, word in enumerate(_UNITS.split(), start=1)},
    **{word: f"{number}0" for number, word in enumerate(_TENS.split(), start=2)},
    "colour": "color",
    "colours": "colors",
    "grey": "gray",
    "neighbour": "neighbor",
    "neighbours": "neighbors",
    "doctor": "dr",
    "mister": "mr",
    "saint": "st",
    "versus": "vs",
}
_AFTER_THE_FIRST = _RESPELLED | ROMAN  # A title that starts with V or X means the letter.
_PART = re.compile(r" (?:part|pt|vol|volume|chapter|episode) (?:(\d+)|i)\b")
_TENS_AND_UNIT = re.compile(r"\b([2-9])0 ([1-9])\b")


def respelled(words: Sequence[str]) -> list[str]:
    """Respell the words of a simplified title, one for one."""
    return [
        (_AFTER_THE_FIRST if at else _RESPELLED).get(word, word) for at, word in enumerate(words)
    ]


def loose_key(simplified: str) -> str:
    """The same for "godfather part ii" and "godfather 2"."""
    text = " ".join(respelled(simplified.split()))
    text = _PART.sub(lambda part: f" {part[1] or 1}", text)
    return _TENS_AND_UNIT.sub(r"\1\2", text).replace(" the ", " ").replace(" ", "")
