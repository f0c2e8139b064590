"""The columns of a table of ratings or events, and how its users and stars are read."""

import re

import numpy as np
import pandas as pd

from ml.data.records import HIGHEST_RATING, LOWEST_RATING, user_id_problem
from ml.errors import DataError
from ml.numerics.arrays import Floats
from ml.sources.layout import Columns
from ml.sources.movie_ids import MOVIE_HEADINGS
from ml.sources.table import Table

USER_HEADINGS = ("userid", "user", "uid", "customerid", "memberid", "viewerid", "username")
TIME_HEADINGS = (
    "ratedat", "timestamp", "tstamp", "ts", "unixtimestamp", "datetime", "daterated", "ratingdate",
    "date", "time", "updatedat", "createdat", "at", "watchedat", "eventtime",
)  # fmt: skip

RATINGS = Columns(
    headings={
        "user_id": USER_HEADINGS,
        "movie_id": MOVIE_HEADINGS,
        "rating": ("rating", "ratings", "stars", "score"),
        "kind": ("kind", "event", "eventtype"),
        "rated_at": TIME_HEADINGS,
    },
    required=("user_id", "movie_id"),
    text=("user_id", "kind"),
    order=("user_id", "movie_id", "rating", "rated_at"),
    spaced=True,
)


def read_user_ids(table: Table) -> pd.Categorical:
    written = pd.Categorical(table.cells("user_id"))
    table.refuse(written.codes < 0, "user_id", "is empty")
    user_ids = [str(user_id).strip() for user_id in written.categories.tolist()]
    if not table.exact and all(re.fullmatch(r"\d+\.0", user_id) for user_id in user_ids):
        user_ids = [user_id.removesuffix(".0") for user_id in user_ids]  # Saved as floats.
    for code, user_id in enumerate(user_ids):
        if problem := user_id_problem(user_id):
            table.refuse(written.codes == code, "user_id", problem)
    merged = pd.Categorical(user_ids)  # " 7" and "7" are one user.
    return pd.Categorical.from_codes(merged.codes[written.codes], merged.categories)


def check_scale(scale: int) -> None:
    if scale not in (5, 10):
        raise DataError(f"The scale must be 5 or 10, not {scale}.")


def read_stars(table: Table, scale: int, *, required: bool = True) -> Floats:
    values = table.numbers("rating", required=required)
    if scale == 10:
        table.refuse((values < 0) | (values > 10), "rating", "is not from 0 to 10")
        return np.maximum(values / 2, LOWEST_RATING)
    problem = f"is not from {LOWEST_RATING} to {HIGHEST_RATING:g}"
    if (values > HIGHEST_RATING).any() and not (values > 10).any():
        problem += ". If the ratings are out of 10, import them with --scale 10"
    table.refuse((values < LOWEST_RATING) | (values > HIGHEST_RATING), "rating", problem)
    return values
