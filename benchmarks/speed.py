"""Time Matinee beside its peers: python -m benchmarks.speed path/to/ml-1m"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ml
from benchmarks import features, serving, splits
from benchmarks.load import server
from benchmarks.measuring import MATINEE, Cost, best_of, print_table, run
from benchmarks.peers import predictors, textbook
from benchmarks.yardstick import HEADER, empty_route
from ml.algorithms.base import TrainingData
from ml.algorithms.head import MIN_RATERS
from ml.algorithms.naive_bayes import NaiveBayes, Settings
from ml.data.matrix import RatingMatrix
from ml.sources.files import Source, read_file
from ml.sources.reader import parse_source


def offline(
    folder: Path, home: Path, dataset: ml.Dataset, ratings: RatingMatrix
) -> Iterator[list[str]]:
    def row(work: str, ours: float, peer: str, theirs: float) -> list[str]:
        return [work, f"{ours:.2f} s", peer, f"{theirs:.1f} s", f"{theirs / ours:.1f}x"]

    file = folder / "ratings.dat"
    parsing = best_of(3, lambda: textbook.read_ratings(file))
    for work, read in {
        "parse and check `ratings.dat`": lambda: parse_source(
            Source("", read_file(file), {}, None)
        ),
        "the same with movies, users and checksums": lambda: ml.read_dataset(folder),
    }.items():
        yield row(work, best_of(3, read), '`pandas.read_csv(sep="::")` on the ratings', parsing)
    importing = min(run(MATINEE, "import", folder, "--home", home / part) for part in "ab.")
    for driver, scheme in {"SQLAlchemy": "sqlite:///", "sqlite3": ""}.items():
        peer = min(
            run(sys.executable, textbook.__file__, file, f"{scheme}{home / n}") for n in "xy"
        )
        yield row(
            "`matinee import`", importing.seconds, f"that and `to_sql` by {driver}", peer.seconds
        )
    stars = ratings.sparse(ratings.stars).toarray()
    movies = np.flatnonzero(ratings.movie_counts >= MIN_RATERS).tolist()
    yield row(
        "Naive Bayes for every movie",
        best_of(3, lambda: NaiveBayes.fit(TrainingData.of(ratings), Settings("stars", 1, True))),
        "scikit-learn in a loop",
        best_of(1, lambda: [textbook.fit_one_movie(stars, movie) for movie in movies]),
    )
    trained = run(MATINEE, "train", "--home", home)
    retrained = _routine_retraining(dataset, home)
    myfm = predictors.myfm_ordered_probit(splits.random_ratings(dataset)).fit_seconds
    for name, cost in {
        "all of `matinee train`": trained,
        "a routine retraining": retrained,
    }.items():
        yield row(f"{name}, in {cost.peak_megabytes:,.0f} MB", cost.seconds, "one myFM fit", myfm)
    with server(MATINEE, "serve", "--home", home, "--port", "{port}") as served:
        yield ["restart to the first answer", f"{served.start_seconds:.2f} s", "", "", ""]
    yield ["`matinee --help`", f"{run(MATINEE, '--help').seconds:.2f} s", "", "", ""]


def _routine_retraining(dataset: ml.Dataset, home: Path) -> Cost:
    """In a copy of the home, after new users have added a hundredth to its ratings."""
    copy, added = shutil.copytree(home, home.with_name("retrained")), dataset.ratings[:10_000]
    added = added.assign(user_id="new-" + added["user_id"].astype(str)).astype({"rated_at": int})
    added.to_csv(copy / "more.csv", index=False)
    run(MATINEE, "import", copy / "more.csv", "--merge", "--home", copy)
    return run(MATINEE, "train", "--home", copy)


def main(folder: Path, home: Path) -> None:
    dataset = ml.read_dataset(folder)
    ratings = RatingMatrix.of(dataset, like_above=3)
    print_table(
        ["work", "Matinee", "peer", "its time", "faster"], offline(folder, home, dataset, ratings)
    )
    served = shutil.copytree(home, home.with_name("served"))
    with empty_route() as empty:
        print_table(HEADER, serving.rows(ratings, served, empty))
    for header, rows in features.tables(dataset, home):
        print_table(header, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch) / "home")
