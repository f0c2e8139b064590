"""A small site that borrows: python -m benchmarks.borrowing path/to/ml-1m

ml-100k, which must lie beside that folder, plays the site.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ml
from benchmarks import splits
from benchmarks.measuring import print_table
from ml.data.matrix import RatingMatrix
from ml.data.splits import with_a_like
from ml.errors import TooFewRatingsError
from ml.evaluation.ranking import ranking_figures, top_lists

HEADER = ["the site", "alone: AUC", "NDCG@10", "borrowing: AUC", "NDCG@10"]
GIVEN = 20


def rows(site: ml.Dataset, source: ml.Dataset, seed: int = 0) -> Iterator[list[Any]]:
    ratings, everything = site.ratings, RatingMatrix.of(site, like_above=3)
    turn = np.random.default_rng(seed).permutation(everything.user_count)
    turn, is_first = turn[ratings["user_id"].cat.codes], splits.places(site) < GIVEN

    def measure(own: pd.DataFrame, given: pd.DataFrame, test: pd.DataFrame) -> Iterator[Any]:
        known, asked = (everything[np.sort(everything.rows_of(part))] for part in (given, test))
        posed = with_a_like(known, asked, everything.user_count, seed)
        for borrow in (None, source):
            try:
                model = ml.train(replace(site, ratings=own), borrow=borrow)
            except TooFewRatingsError:
                yield from ("", "")
                continue
            answers = model.predict_pairs(test, given)["probability"]
            yield ml.evaluate(replace(site, ratings=test), answers)["auc"]
            yield ranking_figures(posed, top_lists(model, posed), 3, 1)["ndcg"]

    for users, each in ((0, GIVEN), (30, GIVEN), (300, GIVEN), (600, "all their")):
        is_own = turn < users
        own = ratings[is_own & is_first if each == GIVEN else is_own]
        others = ratings[~is_own & is_first], ratings[~is_own & ~is_first]
        yield [f"{users} users with {each} ratings", *measure(own, *others)]
    training, test = splits.next_ratings(site)
    yield ["all users, on `next`", *measure(training.ratings, training.ratings, test)]


if __name__ == "__main__":
    path = Path(sys.argv[1])
    if path.with_name("ml-100k").is_dir():
        print_table(HEADER, rows(ml.read_dataset(path.with_name("ml-100k")), ml.read_dataset(path)))
