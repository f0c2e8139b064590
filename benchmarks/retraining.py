"""Ten routine retrainings beside a full one: python -m benchmarks.retraining path/to/ml-1m

The home gets the training part of `next` in order of time, and never sees the test part.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ml
from app.store.registry import Registry
from benchmarks.measuring import MATINEE, Cost, print_table, run
from ml.data.matrix import RatingMatrix
from ml.data.splits import with_a_like
from ml.evaluation.ranking import ranking_figures, top_lists

FIRST_SHARE, STEPS = 0.85, 10
HEADER = ["training", "cost", "AUC", "calibration error", "NDCG@10"]


def rows(dataset: ml.Dataset, home: Path) -> Iterator[list[Any]]:
    training, test = ml.split(dataset)
    in_order = training.ratings.sort_values("rated_at", kind="stable").astype({"rated_at": int})
    movies = [(movie.movie_id, movie.title, "|".join(movie.genres)) for movie in dataset.movies]
    pd.DataFrame(movies, columns=["id", "title", "genres"]).to_csv(home / "films.csv", index=False)
    known, held_out = (RatingMatrix.of(part, like_above=3) for part in (training, test))
    asked = with_a_like(known, held_out, 2000, seed=0)

    def train_with(ratings: pd.DataFrame) -> Cost:
        ratings.to_csv(file := home / "more.csv", index=False)
        run(MATINEE, "import", file, "--movies", home / "films.csv", "--merge", "--home", home)
        return run(MATINEE, "train", "--home", home)

    def row(name: str, cost: Cost) -> list[Any]:
        model = ml.load_model(home / "models" / str(Registry(home / "models").version()))
        predicted = model.predict_pairs(test.ratings[["user_id", "movie_id"]], training.ratings)
        figures = ml.evaluate(test, predicted["probability"])
        lists = ranking_figures(asked, top_lists(model, asked), 3, len(model.catalogue))
        kind = "routine" if model.report["refit_of"] else "full"
        shown = figures["auc"], figures["calibration_error"], lists["ndcg"]
        return [f"{kind}, {name}", cost, *(f"{one:.4f}" for one in shown)]

    first, *ends = (np.linspace(FIRST_SHARE, 1, STEPS + 1) * len(in_order)).astype(int)
    yield row(f"on the first {FIRST_SHARE:.0%}", train_with(in_order[:first]))
    costs = [train_with(in_order[a:b]) for a, b in zip([first, *ends], ends, strict=False)]
    yield row(f"after {STEPS} in a row (median cost)", sorted(costs)[STEPS // 2])
    yield row("on the same data", run(MATINEE, "train", "--full", "--home", home))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(HEADER, rows(ml.read_dataset(sys.argv[1]), Path(scratch)))
