"""Movies, users and ratings as they are named outside a model, and the rules for their values."""

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

LOWEST_RATING = 0.5
HIGHEST_RATING = 5.0
MAX_MOVIE_ID = 2**53 - 1  # The largest integer that a JavaScript caller can hold exactly.
MAX_USER_ID_LENGTH = 128
LATEST_TIME = 253_402_300_799  # The last second of the year 9999.
COMPACT_DATES = (1970_01_01, 2100_01_01)  # Numbers between these are dates, not seconds.

# A movie's details.
MAX_NAMES, MAX_NAME_LENGTH = 200, 200  # In each of directors, cast and keywords.
MAX_OVERVIEW_LENGTH = 5000
MAX_RUNTIME = 100_000
MAX_TMDB_ID = 2**31 - 1

# What training needs.
MIN_USERS, MIN_ENTRIES_EACH, MIN_OF_EACH_CLASS = 10, 6, 10
NEEDED_FOR_LIKES = (
    f"That needs {MIN_USERS} users with {MIN_ENTRIES_EACH} or more ratings, likes or dislikes "
    f"each, with {MIN_OF_EACH_CLASS} likes and {MIN_OF_EACH_CLASS} dislikes, or borrowed data."
)

MovieId = int | str

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,15}")
_UNFIT_FOR_URL_PATH = re.compile(r"[/\\\x00-\x1f\x7f-\x9f\ud800-\udfff]|^\.+$")

# ml-1m's occupation codes are positions in this list.
OCCUPATIONS = (
    "other", "academic/educator", "artist", "clerical/admin", "college/grad student",
    "customer service", "doctor/health care", "executive/managerial", "farmer", "homemaker",
    "K-12 student", "lawyer", "programmer", "retired", "sales/marketing", "scientist",
    "self-employed", "technician/engineer", "tradesman/craftsman", "unemployed", "writer",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Movie:
    movie_id: MovieId
    title: str
    year: int | None = None
    genres: tuple[str, ...] = ()
    imdb_id: str | None = None  # "tt0133093"
    available: bool = True
    tmdb_id: int | None = None
    directors: tuple[str, ...] = ()
    cast: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    overview: str | None = None
    runtime: int | None = None  # In minutes.

    def __post_init__(self) -> None:
        """Take a list, or one name, for a tuple, and IMDb's number for its id."""
        for field in ("genres", "directors", "cast", "keywords"):
            if type(names := getattr(self, field)) is not tuple:
                object.__setattr__(self, field, (names,) if isinstance(names, str) else (*names,))
        if isinstance(self.imdb_id, int):
            object.__setattr__(self, "imdb_id", imdb_id_of(self.imdb_id))

    @classmethod
    def placeholder(cls, movie_id: MovieId) -> "Movie":
        """Stand in for a rated movie that no catalogue lists."""
        return cls(movie_id, f"Movie {movie_id}")

    @property
    def is_placeholder(self) -> bool:
        return self.title == f"Movie {self.movie_id}"


@dataclass(frozen=True, slots=True)
class User:
    user_id: str
    gender: str | None = None
    age: int | None = None
    occupation: str | None = None
    zip_code: str | None = None


class Rating(NamedTuple):
    """One of a viewer's ratings. `rated_at` is in seconds since 1970, UTC."""

    movie_id: MovieId
    rating: float
    rated_at: float | None = None


class Kind(IntEnum):
    """What a viewer did with a movie. Stored histories hold these numbers."""

    RATING = 0
    LIKE = 1
    DISLIKE = 2
    WATCH = 3
    DISMISS = 4
    WATCHLIST = 5
    CLICK = 6


EVENT_KINDS = {kind.name.lower(): kind for kind in Kind if kind != Kind.RATING}


def canonical_id(movie_id: Any) -> MovieId:
    """One spelling for each movie: "42" is 42, while "042" and "tt42" stay text."""
    if isinstance(movie_id, str):
        is_integer = _INTEGER.fullmatch(movie_id) and abs(int(movie_id)) <= MAX_MOVIE_ID
        return int(movie_id) if is_integer else movie_id
    return movie_id


def id_order(movie_id: MovieId) -> tuple[bool, MovieId]:
    """Sort key that puts integers in order, and then text."""
    return isinstance(canonical := canonical_id(movie_id), str), canonical


def movie_id_problem(movie_id: str) -> str | None:
    """Say why this text cannot be a movie id, or return None if it can."""
    return "is the name of a route" if movie_id == "starters" else user_id_problem(movie_id)


def imdb_id_of(number: int) -> str:
    return f"tt{number:07}"


def user_id_problem(user_id: str) -> str | None:
    """Say why this text cannot be a user id, or return None if it can."""
    if not 1 <= len(user_id) <= MAX_USER_ID_LENGTH:
        return f"must have 1 to {MAX_USER_ID_LENGTH} characters"
    if user_id.isalnum():
        return None
    if _UNFIT_FOR_URL_PATH.search(user_id):
        return "cannot stand in a URL path: use no slash or control character, and not only dots"
    if user_id != user_id.strip():
        return "must not start or end with a space"
    return None


def natural_order(user_id: str) -> tuple[int, str]:
    """Sort key that puts user 2 before user 10."""
    return len(user_id), user_id
