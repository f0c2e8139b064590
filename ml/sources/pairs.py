"""Read a table of users and movies to predict."""

from pathlib import Path

from ml.data.records import MovieId
from ml.sources.files import read_file
from ml.sources.formats import open_table
from ml.sources.layout import Columns
from ml.sources.movie_ids import MOVIE_HEADINGS, read_movie_ids
from ml.sources.ratings import USER_HEADINGS, read_user_ids

PAIRS = Columns(
    headings={"user_id": USER_HEADINGS, "movie_id": MOVIE_HEADINGS},
    required=("user_id", "movie_id"),
    text=("user_id",),
    order=("user_id", "movie_id"),
    spaced=True,
)


def read_pairs(path: Path, text_ids: bool = False) -> list[tuple[str, MovieId]]:
    """`text_ids` says that the catalogue has them, so that 007 is not 7."""
    table = open_table(read_file(path), PAIRS)
    movie_ids = read_movie_ids({"pairs": table}, text_ids)["pairs"]
    return list(zip(read_user_ids(table).tolist(), movie_ids.tolist(), strict=True))
