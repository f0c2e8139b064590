"""Peers that predict ratings. Each returns a score to rank likes by, and the expected stars."""

import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.splits import Split
from ml.numerics.arrays import Floats


class Scores(NamedTuple):
    like: Floats
    stars: Floats | None
    fit_seconds: float = 0


def like_rate(split: Split) -> Scores:
    training = split.training.ratings
    liked = (training["rating"] > 3).groupby(training["movie_id"])
    overall = (training["rating"] > 3).mean()
    rates = (liked.sum() + 5 * overall) / (liked.size() + 5)
    return Scores(split.test["movie_id"].map(rates).fillna(overall).to_numpy(), None)


def surprise_svd(split: Split, **settings: Any) -> Scores:
    import surprise

    training = split.training.ratings[["user_id", "movie_id", "rating"]]
    reader = surprise.Reader(rating_scale=(training["rating"].min(), 5))
    trainset = surprise.Dataset.load_from_df(training, reader).build_full_trainset()
    model = surprise.SVD(random_state=0, **settings).fit(trainset)
    pairs = zip(split.test["user_id"], split.test["movie_id"], strict=True)
    stars = np.array([model.predict(user, movie).est for user, movie in pairs])
    return Scores(stars, stars)


def myfm_ordered_probit(split: Split) -> Scores:
    """Rank 32 and 100 sweeps, with who rated what, and the day of each rating, test ones too."""
    import myfm

    count = len(split.training.ratings)
    ratings = pd.concat([split.training.ratings, split.test])
    users, movies, days = (
        pd.factorize(column)[0]
        for column in (ratings["user_id"], ratings["movie_id"], ratings["rated_at"] // 86_400)
    )
    shape = (users.max() + 1, movies.max() + 1)
    rated = sparse.csr_matrix((np.ones(count), (users[:count], movies[:count])), shape)
    by_day = sparse.identity(days.max() + 1, format="csr")[days]

    def described(implicit: Any) -> Any:
        scale = sparse.diags(np.maximum(implicit.getnnz(axis=1), 1) ** -0.5)
        return sparse.hstack([sparse.identity(implicit.shape[0]), scale @ implicit], format="csr")

    def blocks(rows: slice) -> list[Any]:
        sides = ((users, rated), (movies, rated.T))
        return [myfm.RelationBlock(index[rows], described(side)) for index, side in sides]

    levels, classes = np.unique(ratings["rating"][:count], return_inverse=True)
    started = time.perf_counter()
    model = myfm.MyFMOrderedProbit(rank=32, random_seed=0).fit(
        by_day[:count],
        classes,
        X_rel=blocks(slice(count)),
        group_shapes=[by_day.shape[1], *shape, *shape[::-1]],
        n_iter=100,
        n_kept_samples=95,
    )
    seconds = time.perf_counter() - started
    chances = model.predict_proba(by_day[count:], blocks(slice(count, None)))
    return Scores(chances @ (levels > 3), chances @ levels, seconds)
