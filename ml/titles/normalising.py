"""MovieLens titles, such as "Seven Samurai, The (Shichinin no samurai) (1954)", taken apart."""

import re
import unicodedata
from functools import lru_cache
from itertools import product

from rapidfuzz import fuzz

from ml.data.records import Movie

MAX_LETTERS = 500  # Normalising can make eighteen letters of one.
# A match starts only where a run of spaces does, or a long run would take quadratic time.
_YEAR = re.compile(r"(?<!\s)\s*\((\d{4})(?:[-\u2013]\d{0,4})?\)+\s*$")
_LAST_BRACKET = re.compile(r"(?<!\s)\s+\(((?:[^()]|\([^()]*\))+)\)$")
_ARTICLES = "The|An|A|Les|Le|La|L'|Il|I|Lo|Gli|El|Los|Las|Der|Die|Das|Det|Den|De|Une|Un|O|Os"
_MOVED_ARTICLE = re.compile(rf"^(.+?), ({_ARTICLES})(:.*)?$", re.IGNORECASE)
_LEADING_ARTICLE = re.compile(r"^(the|an|a|les|le|la|l|il|el|los|las|der|das) (?=.)")
_INSIDE_A_WORD = re.compile(r"(?<=\w\w)['\u2019]|(?<=\b\w)\.(?=\w\b)")  # "Bug's", "E.T."
_WORD = re.compile(r"[^\W_]+")
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "&": " and ", "+": " and "}
)


def year_of(title: str) -> int | None:
    found = _YEAR.search(title)
    return int(found[1]) if found else None


def names_of(title: str) -> list[str]:
    """Return the title as people say it ("The Matrix"), then its alternative titles."""
    main = _YEAR.sub("", title) or title
    alternatives: list[str] = []
    while bracket := _LAST_BRACKET.search(main):
        alternatives.insert(0, bracket[1].removeprefix("a.k.a. "))
        main = main[: bracket.start()]
    return [_article_first(name.strip()) for name in (main, *alternatives)]


@lru_cache(maxsize=20_000)
def display_title(title: str) -> str:
    return names_of(title)[0]


def _article_first(name: str) -> str:
    moved = _MOVED_ARTICLE.match(name)
    if not moved:
        return name
    rest, article, subtitle = moved.groups(default="")
    return f"{article}{'' if article.endswith(chr(39)) else ' '}{rest}{subtitle}"


def simplify(name: str) -> str:
    """Drop case, accents, punctuation and a leading article, so that spellings compare equal."""
    return article_and_rest(name)[1]


def article_and_rest(name: str) -> tuple[str, str]:
    """Return the leading article or "", and the simplified name."""
    letters = name.casefold().translate(_PLAIN_LETTERS)
    letters = unicodedata.normalize("NFKD", letters)[:MAX_LETTERS]
    if not letters.isascii():
        letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    text = " ".join(_WORD.findall(_INSIDE_A_WORD.sub("", letters)))
    article = _LEADING_ARTICLE.match(text)
    return (article[1], text[article.end() :]) if article else ("", text)


def same_film(one: Movie, other: Movie) -> bool:
    """Whether two listings may be one film, respelled or with more or less of its title."""
    apart = abs(one.year - other.year) if one.year and other.year else None
    if (apart or 0) > 1:  # Catalogues often differ by a year.
        return False

    def alike(name: str, longer: str) -> bool:
        if apart != 0:  # "Alien" is nearly "Aliens", so only the very year makes up for a gap.
            return name.replace(" ", "") == longer.replace(" ", "")
        is_part = longer.startswith(f"{name} ") or 2 * len(name) >= len(longer)
        return (fuzz.token_set_ratio if is_part else fuzz.ratio)(name, longer) >= 80

    names, other_names = ([simplify(name) for name in names_of(m.title)] for m in (one, other))
    return any(alike(*sorted(pair, key=len)) for pair in product(names, other_names))
