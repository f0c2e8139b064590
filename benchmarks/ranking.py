"""Top 10, beside the peers: python -m benchmarks.ranking path/to/ml-1m"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

import ml
from benchmarks import splits
from benchmarks.measuring import print_table
from ml.data.matrix import RatingMatrix
from ml.data.splits import Question
from ml.evaluation.ranking import LENGTH, ranking_figures
from ml.numerics.arrays import Floats, Indices
from ml.numerics.parallel import one_blas_thread


def most_liked(likes: sparse.csr_array) -> Floats:
    return np.tile(likes.sum(axis=0), (likes.shape[0], 1))


def als(likes: sparse.csr_array) -> Floats:
    from implicit.als import AlternatingLeastSquares

    with one_blas_thread():
        model = AlternatingLeastSquares(factors=64, regularization=30, alpha=2, random_state=0)
        model.fit(sparse.csr_matrix(likes), show_progress=False)
    return model.user_factors @ model.item_factors.T


def ease(likes: sparse.csr_array) -> Floats:
    inverse = np.linalg.inv((likes.T @ likes).toarray() + 1500 * np.eye(likes.shape[1]))
    weights = -inverse / inverse.diagonal()
    np.fill_diagonal(weights, 0)
    return likes @ weights


def lists(dataset: ml.Dataset, ratings: RatingMatrix) -> Iterator[tuple[str, Indices]]:
    likes = ratings[ratings.liked].sparse()
    for name, peer in {"most liked": most_liked, "implicit ALS": als, "EASE": ease}.items():
        scores = peer(likes)
        scores[ratings.users, ratings.movies] = -np.inf
        yield name, np.argsort(-scores, axis=1)[:, :LENGTH]
    model = ml.train(dataset)
    viewers = (model.viewer_of(ratings.history(u)) for u in range(ratings.user_count))
    picks = map(model.recommend, viewers)
    yield (
        "**Matinee**",
        np.array([model.catalogue.indices(p.movie.movie_id for p in top) for top in picks]),
    )


def rows(dataset: ml.Dataset) -> Iterator[list[Any]]:
    training, test = splits.next_ratings(dataset)
    known = RatingMatrix.of(training, like_above=3)
    # Every user has a test rating, so both matrices number the users alike.
    following = RatingMatrix.of(replace(dataset, ratings=test), like_above=3)
    assert following.user_count == known.user_count
    last_time = np.maximum.reduceat(known.rated_at, known.starts[:-1])
    later = following[following.rated_at > last_time[following.users] + 86_400]

    def measure(listed: Indices, asked: RatingMatrix) -> Any:
        users = np.unique(asked.users[asked.liked])
        answers = (asked.history(user) for user in users)
        posed = [Question(answer[:0], answer.movies, answer.stars) for answer in answers]
        return ranking_figures(posed, list(listed[users]), 3, len(known.catalogue))

    for name, listed in lists(training, known):
        on_next = measure(listed, following)
        columns = ("ndcg", "disliked_share", "distinct_movies")
        yield [name, *(on_next[column] for column in columns), measure(listed, later)["ndcg"]]


if __name__ == "__main__":
    header = ["", "next: NDCG@10", "disliked", "distinct movies", "later: NDCG@10"]
    print_table(header, rows(ml.read_dataset(sys.argv[1])))
