"""Like or dislike, beside the peers: python -m benchmarks.accuracy path/to/ml-1m [--quick]

--quick leaves out myFM, which takes minutes. --small-sites prints that table alone. The rows with
details need a catalogue that has them: --details=path/to/movies.csv, or else
ml-1m-details/movies.csv beside the folder.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score, root_mean_squared_error

import ml
from benchmarks import splits
from benchmarks.measuring import print_table
from benchmarks.peers import predictors
from benchmarks.peers.predictors import Scores
from benchmarks.splits import Split
from ml.evaluation.classification import figures
from ml.numerics.arrays import Floats

PEERS: dict[str, Callable[[Split], Scores]] = {
    "the movie's like rate": predictors.like_rate,
    "Surprise SVD, defaults": predictors.surprise_svd,
    "Surprise SVD, tuned": partial(
        predictors.surprise_svd, n_epochs=40, lr_all=0.008, reg_all=0.05
    ),
    "myFM ordered probit": predictors.myfm_ordered_probit,
}


def matinee(split: Split) -> dict[str, Scores]:
    model = ml.train(split.training)
    scores = {}
    for name in reversed(model.classifiers):
        answers = model.predict_pairs(
            split.test[["user_id", "movie_id"]], split.training.ratings, name
        )
        columns = (answers[column].to_numpy() for column in ("probability", "expected_rating"))
        scores[f"**Matinee `{name}`**"] = Scores(next(columns), next(columns))
    return scores


def side_by_side(dataset: ml.Dataset, peers: dict[str, Callable[[Split], Scores]]) -> None:
    rows: dict[str, list[Any]] = {}
    for split in (splits.next_ratings(dataset), splits.random_ratings(dataset)):
        stars = split.test["rating"].to_numpy()
        for name, scores in (
            {n: peer(split) for n, peer in peers.items()} | matinee(split)
        ).items():
            rmse = (
                ""
                if scores.stars is None
                else f"{root_mean_squared_error(stars, scores.stars):.4f}"
            )
            rows.setdefault(name, []).extend([f"{roc_auc_score(stars > 3, scores.like):.4f}", rmse])
    header = [dataset.name, "next: AUC", "RMSE", "random: AUC", "RMSE"]
    print_table(header, ([name, *cells] for name, cells in rows.items()))


def hard_cases(dataset: ml.Dataset, detailed: list[ml.Movie]) -> Iterator[list[Any]]:
    def row(case: str, model: ml.Model, split: Split, histories: pd.DataFrame) -> list[Any]:
        pairs, liked = split.test[["user_id", "movie_id"]], split.test["rating"].to_numpy() > 3
        if histories.empty:
            probability = np.array([model.predict({}, m).probability for m in pairs["movie_id"]])
        else:
            probability = model.predict_pairs(pairs, histories)["probability"].to_numpy()
        measured = figures(liked, probability)
        baseline = roc_auc_score(liked, predictors.like_rate(split).like)
        return [case, f"{len(liked):,}", measured["auc"], baseline, measured["calibration_error"]]

    training, newcomers = splits.a_tenth_of(dataset, "user_id")
    model, place = ml.train(training), splits.places(dataset)[newcomers.index]
    for length in (0, 1, 5, 10):
        following = newcomers[(place >= length) & (place < length + 10)]
        case = f"new viewers, {length} rated"
        yield row(case, model, Split(training, following), newcomers[place < length])

    split = splits.next_ratings(dataset)
    model = ml.train(split.training)
    yield row("next", model, split, split.training.ratings)
    yield row(
        "next, histories with no times",
        model,
        split,
        split.training.ratings.drop(columns="rated_at"),
    )

    split = splits.a_tenth_of(dataset, "movie_id")
    added, ratings = set(split.test["movie_id"]), split.training.ratings

    def trained_without_added(movies: list[ml.Movie]) -> ml.Model:
        earlier = [movie for movie in movies if movie.movie_id not in added]
        return ml.train(replace(split.training, movies=earlier)).with_movies(movies)

    model = trained_without_added(dataset.movies)
    yield row("movies added after training", model, split, ratings)
    if detailed:
        yield row("the same, with details", trained_without_added(detailed), split, ratings)
        yield row("the same, details added too", model.with_movies(detailed), split, ratings)


def small_sites(dataset: ml.Dataset) -> Iterator[list[Any]]:
    """The largest gap from the like rate, over both models and four sites of each size."""
    rng, everyone = np.random.default_rng(0), dataset.ratings["user_id"].unique()
    for size, most in product((30, 45, 60, 100), (None, 20)):
        gaps = []
        for pool in (everyone, everyone, rng.permutation(everyone), rng.permutation(everyone)):
            users = pool[rng.integers(len(pool) - size) :][:size]
            ratings = dataset.ratings[dataset.ratings["user_id"].isin(users)]
            ratings = ratings.sample(frac=1, random_state=rng)
            if most:
                ratings = ratings.groupby("user_id", observed=True).head(most)
            model = ml.train(replace(dataset, ratings=ratings), seed=int(rng.integers(1000)))
            gaps += [_gaps_from_like_rate(model, name, ratings) for name in model.classifiers]
        yield [size, most or "all", *np.abs(gaps).max(axis=0).tolist()]


def _gaps_from_like_rate(model: ml.Model, name: str, ratings: pd.DataFrame) -> Floats:
    counts, classifier = ratings["movie_id"].value_counts(), model.classifier(name)
    movies = model.catalogue.indices(counts.index)
    histories = [
        rows[["movie_id", "rating"]].to_numpy().tolist()
        for _, rows in ratings.groupby("user_id", observed=True)
    ]

    def said(history: list[Any]) -> Any:
        return classifier.score(model.viewer(history), movies)[0]

    by_length = [np.mean([said(h[:length]) for h in histories], axis=0) for length in (0, 1, 3, 5)]
    means = [by_length[0].mean(), *np.average(by_length, axis=1, weights=counts)]
    return np.array(means) - float((ratings["rating"] > 3).mean())


def detailed_movies(path: str, flags: tuple[str, ...]) -> list[ml.Movie]:
    given = [flag.removeprefix("--details=") for flag in flags if flag.startswith("--details=")]
    beside = Path(f"{Path(path).resolve()}-details", "movies.csv")
    if not (given or beside.exists()):
        return []
    return ml.read_dataset(path, movies=given[0] if given else beside).movies


def main(path: str, *flags: str) -> None:
    dataset = ml.read_dataset(path)
    if "--small-sites" in flags:
        header = ["users", "ratings each", "0 rated, movies alike", "0 rated", "1", "3", "5"]
        print_table(header, small_sites(dataset))
        return
    detailed = detailed_movies(path, flags)
    side_by_side(
        dataset, {n: p for n, p in PEERS.items() if not ("--quick" in flags and "myFM" in n)}
    )
    header = ["`blend`", "ratings", "AUC", "like rate's AUC", "calibration error"]
    print_table(header, hard_cases(dataset, detailed))


if __name__ == "__main__":
    main(*sys.argv[1:])
