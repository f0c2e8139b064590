"""Read a table of users and movies to predict."""

from pathlib import Path

from ml.sources.files import read_file
from ml.sources.layout import Columns
from ml.sources.ratings import MOVIE_HEADINGS, USER_HEADINGS, read_user_ids
from ml.sources.text_table import TextTable

PAIRS = Columns(
    headings={"user_id": USER_HEADINGS, "movie_id": MOVIE_HEADINGS},
    required=("user_id", "movie_id"),
    text=("user_id",),
    order=("user_id", "movie_id"),
)


def read_pairs(path: Path) -> list[tuple[str, int]]:
    table = TextTable(read_file(path), PAIRS)
    return list(
        zip(read_user_ids(table).tolist(), table.integers("movie_id").tolist(), strict=True)
    )
