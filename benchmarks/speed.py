"""Time Matinee beside its peers: python -m benchmarks.speed path/to/ml-1m"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ml
from benchmarks.load import Request, rate, server
from benchmarks.measuring import MATINEE, best_of, print_table, run
from benchmarks.peers import textbook
from ml.matrix import RatingMatrix
from ml.models.naive_bayes import NaiveBayes, Settings


def offline(folder: Path, home: Path) -> Iterator[tuple[str, float, str, float, str]]:
    def row(work: str, ours: float, peer: str, theirs: float) -> tuple[str, float, str, float, str]:
        return work, ours, peer, theirs, f"{theirs / ours:.1f}x"

    file = folder / "ratings.dat"
    yield row(
        "parse ml-1m",
        best_of(3, lambda: ml.read_dataset(folder)),
        'pandas.read_csv(sep="::")',
        best_of(3, lambda: textbook.read_ratings(file)),
    )
    yield row(
        "matinee import",
        run(MATINEE, "import", folder, "--home", home).seconds,
        "that and to_sql",
        run(sys.executable, textbook.__file__, file, home / "peer.db").seconds,
    )
    ratings = RatingMatrix.of(ml.read_dataset(folder), like_above=3)
    stars = ratings.sparse(ratings.stars).toarray()
    movies = np.flatnonzero(ratings.movie_counts >= 5).tolist()
    yield row(
        "Naive Bayes for every movie",
        best_of(3, lambda: NaiveBayes.fit(ratings, Settings("stars", 1, True))),
        "scikit-learn in a loop",
        best_of(1, lambda: [textbook.fit_one_movie(stars, movie) for movie in movies]),
    )


def main(folder: Path, home: Path) -> None:
    print_table(["work", "seconds", "peer", "seconds", "faster"], offline(folder, home))
    dataset, rng = ml.read_dataset(folder), np.random.default_rng(0)
    users = rng.integers(1, len(dataset.users) + 1, 100_000).tolist()
    movies = rng.choice([movie.movie_id for movie in dataset.movies], len(users)).tolist()
    requests = [
        Request("POST", "/predict", {"user_id": user, "movie_id": movie})
        for user, movie in zip(users, movies, strict=True)
    ]
    uvicorn = [sys.executable, "-m", "uvicorn", "--no-access-log", "--port", "{port}"]
    with server(*uvicorn, "benchmarks.peers.empty_service:app", ready="/docs") as client:
        empty = rate(client, requests)
    with server(MATINEE, "serve", "--home", home, "--port", "{port}") as client:
        ours = rate(client, requests)
    print_table(
        ["POST /predict", "per second", "p99 ms"], [["empty route", *empty], ["Matinee", *ours]]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
