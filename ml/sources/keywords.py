"""Make keywords of the tags that an edition's users gave: tags.csv or tags.dat."""

import numpy as np
import pandas as pd

from ml.data.records import MAX_NAME_LENGTH, MovieId
from ml.data.tags import plain
from ml.sources.layout import Columns
from ml.sources.table import Table

KEYWORDS_PER_MOVIE = 20

TAGS = Columns(
    headings={"movie_id": ("movieid",), "tag": ("tag",)},
    required=("movie_id", "tag"),
    text=("tag",),
    order=("user_id", "movie_id", "tag"),
)


def read_keywords(table: Table) -> dict[MovieId, tuple[str, ...]]:
    """Return each movie's most-used tags, each in its most usual spelling."""
    codes, written = pd.factorize(table.cells("tag").fillna(""))
    spellings = pd.Series([" ".join(tag.split()) for tag in written.tolist()], dtype=object)
    usual_first = spellings.iloc[np.argsort(-np.bincount(codes), kind="stable")]
    usual = usual_first.groupby(usual_first.map(plain)).transform("first").sort_index()
    tags, names = pd.factorize(usual)
    uses = pd.DataFrame({"movie_id": table.integers("movie_id"), "tag": tags[codes]})
    uses = uses[usual.map(len).between(1, MAX_NAME_LENGTH).to_numpy()[codes]]
    most_used = uses.value_counts().reset_index().groupby("movie_id").head(KEYWORDS_PER_MOVIE)
    keywords: dict[MovieId, tuple[str, ...]] = {}
    for movie_id, name in zip(most_used["movie_id"].tolist(), names[most_used["tag"]], strict=True):
        keywords[movie_id] = (*keywords.get(movie_id, ()), name)
    return keywords
