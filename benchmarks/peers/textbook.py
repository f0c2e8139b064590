"""Each job done the usual way, with pandas and scikit-learn.

As a script, imports ratings with pandas: textbook.py RATINGS.dat DATABASE, where DATABASE is a
SQLAlchemy URL, or a path for the quicker sqlite3 module.
"""

import sqlite3
import sys
from pathlib import Path
from typing import Any

import pandas as pd


def read_ratings(path: Path) -> pd.DataFrame:
    names = ["user_id", "movie_id", "rating", "rated_at"]
    return pd.read_csv(path, sep="::", engine="python", names=names)


def fit_one_movie(stars: Any, movie: int) -> Any:
    """`stars` is a dense (users, movies) array."""
    from sklearn.naive_bayes import MultinomialNB

    raters = stars[stars[:, movie] > 0]
    liked = raters[:, movie] > 3
    raters[:, movie] = 0
    return MultinomialNB().fit(raters, liked)


if __name__ == "__main__":
    source, target = sys.argv[1:]
    database = target if "://" in target else sqlite3.connect(target)
    read_ratings(Path(source)).to_sql("ratings", database, if_exists="replace", index=False)
