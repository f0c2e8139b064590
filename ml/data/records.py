"""Movies, users and ratings as they are named outside a model, and the rules for their values."""

import re
from dataclasses import dataclass
from typing import NamedTuple

LOWEST_RATING = 0.5
HIGHEST_RATING = 5.0
MAX_MOVIE_ID = 2**53 - 1  # The largest integer that a JavaScript caller can hold exactly.
MAX_USER_ID_LENGTH = 128
LATEST_TIME = 253_402_300_799  # The last second of the year 9999.
COMPACT_DATES = (1970_01_01, 2100_01_01)  # Numbers between these are dates, not seconds.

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
    movie_id: int
    title: str
    year: int | None = None
    genres: tuple[str, ...] = ()
    imdb_id: int | None = None
    available: bool = True

    @classmethod
    def placeholder(cls, movie_id: int) -> "Movie":
        """Stand in for a rated movie that no catalogue lists."""
        return cls(movie_id, f"Movie {movie_id}")

    @property
    def is_placeholder(self) -> bool:
        return self.title == self.placeholder(self.movie_id).title


@dataclass(frozen=True, slots=True)
class User:
    user_id: str
    gender: str | None = None
    age: int | None = None
    occupation: str | None = None
    zip_code: str | None = None


class Rating(NamedTuple):
    """One of a viewer's ratings. `rated_at` is in seconds since 1970, UTC."""

    movie_id: int
    rating: float
    rated_at: float | None = None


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
