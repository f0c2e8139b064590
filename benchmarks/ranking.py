"""Top 10: python -m benchmarks.ranking path/to/ml-1m [next] [future] [plays] [tail]

ml-100k, ml-latest-small and movietweetings-100k join in if they lie beside that folder.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import ml
from benchmarks import splits
from benchmarks.measuring import print_columns, print_table
from benchmarks.peers import rankers
from ml.data.matrix import RatingMatrix
from ml.data.splits import Question, with_a_like
from ml.evaluation.ranking import LENGTH, ranking_figures, top_lists
from ml.numerics.arrays import Indices
from ml.sources.sample import long_tailed_dataset

Peers = Mapping[str, Callable[[RatingMatrix], rankers.Scores]]
PEERS: Peers = {
    "most liked": rankers.most_liked,
    "trending": rankers.trending,
    "implicit ALS": rankers.als,
    "EASE": rankers.ease,
}
SCALES = {"movietweetings-100k": 10, "ml-100k": 5, "ml-latest-small": 5}


class Contest:
    """One split, and each contestant's top 10 for every user who went on to like something."""

    def __init__(self, dataset: ml.Dataset, split: splits.Split, peers: Peers = PEERS) -> None:
        everything = RatingMatrix.of(dataset, like_above=3)
        is_test = np.isin(np.arange(len(everything)), everything.rows_of(split.test))
        self.known = everything[~is_test]
        self.asked = with_a_like(self.known, everything[is_test], everything.user_count, seed=0)
        self.lists = {name: self._lists(peer(self.known)) for name, peer in peers.items()}
        self.lists["**Matinee**"] = top_lists(ml.train(split.training), self.asked)

    def _lists(self, scores: rankers.Scores) -> list[Indices]:
        def top(user: int, seen: Indices) -> Indices:
            own = scores(user).astype(float)
            own[seen] = -np.inf
            return np.argsort(-own)[:LENGTH]

        return [top(question.user, question.history.movies) for question in self.asked]

    def figures(self, name: str, only: Callable[[Question], Question | None] = lambda q: q) -> Any:
        """`only` may narrow a question down, or drop it."""
        narrowed = zip(map(only, self.asked), self.lists[name], strict=True)
        kept = [(q, listed) for q, listed in narrowed if q and (q.answers.stars > 3).any()]
        return ranking_figures([q for q, _ in kept], [one for _, one in kept], 3, 1)


def next_rows(dataset: ml.Dataset) -> Iterator[list[Any]]:
    def later(question: Question) -> Question:
        a_day_on = question.answers.rated_at > question.history.rated_at.max() + 86_400
        return question._replace(answers=question.answers[a_day_on])

    contest = Contest(dataset, splits.next_ratings(dataset))
    for name in contest.lists:
        columns = map(contest.figures(name).get, ("ndcg", "disliked_share", "distinct_movies"))
        yield [name, *columns, contest.figures(name, later)["ndcg"]]


def future_column(dataset: ml.Dataset, peers: Peers = PEERS) -> dict[str, str]:
    contest = Contest(dataset, splits.future_ratings(dataset), peers)
    cells = {"known users": f"{sum(len(q.history) > 0 for q in contest.asked):,}"}
    for name in contest.lists:
        known = contest.figures(name, lambda question: question if question.history else None)
        cells[name] = f"{known['ndcg']:.3f} ({contest.figures(name)['ndcg']:.3f})"
    return cells


def plays_column(dataset: ml.Dataset) -> dict[str, float]:
    """Every rating is turned into a `watch`."""

    def as_plays(part: ml.Dataset) -> ml.Dataset:
        rows = part.ratings.drop(columns="rating").rename(columns={"rated_at": "at"})
        return replace(part, ratings=part.ratings[:0], events=rows.assign(kind="watch"))

    training, test = splits.next_ratings(dataset)
    peers = {name: PEERS[name] for name in ("implicit ALS", "EASE")}
    peers["EASE, lambda 500"] = partial(rankers.ease, penalty=500)
    contest = Contest(as_plays(dataset), splits.Split(as_plays(training), test), peers)
    return {name: contest.figures(name)["ndcg"] for name in contest.lists}


def tail_row(dataset: ml.Dataset) -> list[float]:
    """The shares of picks, and of held-out likes, that are not among the most-rated movies."""
    contest = Contest(dataset, splits.next_ratings(dataset), peers={})
    head = np.argsort(-contest.known.movie_counts, kind="stable")[:4000]
    likes = [question.answers.movies[question.answers.stars > 3] for question in contest.asked]
    picks = contest.lists["**Matinee**"]
    return [1 - np.isin(np.concatenate(movies), head).mean() for movies in (picks, likes)]


def main(ml_1m: Path, tables: list[str]) -> None:
    found = {name: ml_1m.with_name(name) for name in SCALES if ml_1m.with_name(name).is_dir()}
    datasets = {name: ml.read_dataset(path, scale=SCALES[name]) for name, path in found.items()}
    datasets["ml-1m"] = ml.read_dataset(ml_1m)
    if "next" in tables:
        header = ["", "next: NDCG@10", "disliked", "distinct movies", "later: NDCG@10"]
        print_table(header, next_rows(datasets["ml-1m"]))
    if "future" in tables:
        columns = {name: future_column(dataset) for name, dataset in datasets.items()}
        print_columns("future: NDCG@10, known users (all)", columns)
    if "plays" in tables:
        names = [name for name in ("ml-100k", "ml-1m") if name in datasets]
        print_columns("plays alone: NDCG@10", {n: plays_column(datasets[n]) for n in names})
    if "tail" in tables:
        generated = long_tailed_dataset(viewers=6000, movies=87_000, ratings=1_000_000)
        rows = [["87,000 generated films", *tail_row(generated)]]
        if small := datasets.get("ml-latest-small"):
            rows.append([small.name, *tail_row(small)])
        print_table(["beyond the 4,000 most-rated", "picks", "later likes"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["next", "future", "plays", "tail"])
