"""The one converter between `movie_id`, used outside, and `movie_index`, used inside a model."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ml.data.records import Movie
from ml.errors import NotFoundError
from ml.numerics.arrays import Indices


class Catalogue:
    """Movies in a fixed order, with their fields as arrays."""

    def __init__(self, movies: Iterable[Movie]) -> None:
        self.movies = list(movies)
        self.index_of = {movie.movie_id: index for index, movie in enumerate(self.movies)}
        self.ids = [movie.movie_id for movie in self.movies]
        self.years = np.array([movie.year for movie in self.movies], dtype=float)  # NaN if unknown
        self.available = np.array([movie.available for movie in self.movies], dtype=bool)
        members: dict[str, list[int]] = {}
        for index, movie in enumerate(self.movies):
            for key in {name.casefold() for name in movie.genres}:
                members.setdefault(key, []).append(index)
        self._members = {key: np.array(indices) for key, indices in members.items()}
        usual: dict[str, str] = {}  # "comedy" is the "Comedy" that most movies have.
        for name, _ in Counter(n for movie in self.movies for n in movie.genres).most_common():
            usual.setdefault(name.casefold(), name)
        self.by_genre = {name: self.of_genre(name) for name in sorted(usual.values())}

    def __len__(self) -> int:
        return len(self.movies)

    def of_genre(self, genre: str) -> Indices:
        """The movies of a genre, whatever its case. There are none of an unknown one."""
        return self._members.get(genre.casefold(), np.empty(0, dtype=np.intp))

    def indices(self, movie_ids: Iterable[int]) -> Indices:
        try:
            return np.fromiter(map(self.index_of.__getitem__, movie_ids), dtype=np.intp)
        except KeyError as error:
            raise unknown_movie(error.args[0]) from None

    def known(self, movie_ids: Iterable[int]) -> Indices:
        """Index those of the ids that are here, and pass over the rest."""
        return self.indices(filter(self.index_of.__contains__, movie_ids))

    def index(self, movie_id: int) -> int:
        if movie_id not in self.index_of:
            raise unknown_movie(movie_id)
        return self.index_of[movie_id]

    def movie(self, movie_id: int) -> Movie:
        return self.movies[self.index(movie_id)]

    def updated(self, movies: Iterable[Movie]) -> "Catalogue":
        """Change and add movies. Those already here keep their index."""
        by_id = {movie.movie_id: movie for movie in (*self.movies, *movies)}
        return Catalogue(by_id.values())


def unknown_movie(movie_id: int) -> NotFoundError:
    return NotFoundError(f"There is no movie with id {movie_id}.")
