"""The one converter between `movie_id`, used outside, and a movie's index, used inside a model."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from ml.data.records import Movie, MovieId, canonical_id
from ml.data.tags import Tags, plain
from ml.errors import NotFoundError
from ml.numerics.arrays import Indices, Mask

_TAGGED = {"genres": ("genres",), "people": ("directors", "cast"), "keywords": ("keywords",)}


class Catalogue:
    """Movies in a fixed order, with their fields as arrays. It never changes: see `updated`.

    Ids are numbers while all are integers, and text once one is not. 42 and "42" find one movie.
    """

    def __init__(self, movies: Iterable[Movie] = ()) -> None:
        self.movies: list[Movie] = []
        self.index_of: dict[MovieId, int] = {}  # By canonical id.
        self.has_text_ids = False
        self.years = self.runtimes = np.empty(0)  # NaN if unknown.
        self.available = np.empty(0, dtype=bool)
        self._tags: dict[str, Tags] = {}  # Each is built when it is first asked for.
        self._genre_counts: Counter[str] = Counter()
        self._put(movies)

    def __len__(self) -> int:
        return len(self.movies)

    @property
    def ids(self) -> list[MovieId]:
        return [movie.movie_id for movie in self.movies]

    def index(self, movie_id: MovieId) -> int:
        index = self.index_of.get(movie_id)
        if index is None and (index := self.index_of.get(canonical_id(movie_id))) is None:
            raise unknown_movie(movie_id)
        return index

    def indices(self, movie_ids: Iterable[MovieId]) -> Indices:
        movie_ids = list(movie_ids)
        try:
            return np.fromiter(map(self.index_of.__getitem__, movie_ids), dtype=np.intp)
        except KeyError:
            return np.fromiter(map(self.index, movie_ids), dtype=np.intp)

    def known(self, movie_ids: Iterable[MovieId]) -> Indices:
        """Index those of the ids that are here, and pass over the rest."""
        return self.indices(filter(self.index_of.__contains__, map(canonical_id, movie_ids)))

    def marked(self, groups: Iterable[Indices | list[int]]) -> Mask:
        """Whether each movie is in any of these groups."""
        marks = np.zeros(len(self), dtype=bool)
        for members in groups:
            marks[members] = True
        return marks

    def movie(self, movie_id: MovieId) -> Movie:
        return self.movies[self.index(movie_id)]

    def shown(self, movie_id: MovieId) -> MovieId:
        """Any id, known or not, as answers give it."""
        return str(movie_id) if self.has_text_ids else canonical_id(movie_id)

    def tags(self, kind: str) -> Tags:
        """Of "genres", "people" or "keywords"."""
        if kind not in self._tags:
            self._tags[kind] = Tags(_TAGGED[kind]).updated({}, dict(enumerate(self.movies)))
        return self._tags[kind]

    @cached_property
    def by_genre(self) -> dict[str, Indices]:
        usual: dict[str, str] = {}  # "comedy" is the "Comedy" that most movies have.
        for name, _ in (+self._genre_counts).most_common():
            usual.setdefault(plain(name), name)
        return {name: self.tags("genres")[name] for name in sorted(usual.values())}

    def updated(self, movies: Iterable[Movie]) -> tuple["Catalogue", Indices]:
        """Return a copy with these movies changed or added, and the indices of those that differ.

        Movies keep their index. The cost is that of the changes, and of copying.
        """
        other = copy(self)
        vars(other).pop("by_genre", None)
        other.movies, other.index_of = list(self.movies), self.index_of.copy()
        return other, other._put(movies)

    def _put(self, movies: Iterable[Movie]) -> Indices:
        given = {canonical_id(movie.movie_id): movie for movie in movies}
        if not self.has_text_ids and any(isinstance(movie_id, str) for movie_id in given):
            self.has_text_ids = True
            self.movies = [replace(one, movie_id=str(one.movie_id)) for one in self.movies]
        before: dict[int, Movie] = {}
        after: dict[int, Movie] = {}
        count = len(self)
        for movie_id, movie in given.items():
            if (shown := self.shown(movie_id)) != movie.movie_id:
                movie = replace(movie, movie_id=shown)
            if (index := self.index_of.setdefault(movie_id, len(self))) >= count:
                self.movies.append(after.setdefault(index, movie))
            elif movie != self.movies[index]:
                before[index] = self.movies[index]
                self.movies[index] = after[index] = movie

        changed = np.fromiter(after, dtype=np.intp)
        for name, field in (("years", "year"), ("runtimes", "runtime"), ("available", "available")):
            column = np.pad(getattr(self, name), (0, len(self) - count))
            column[changed] = [getattr(movie, field) for movie in after.values()]
            setattr(self, name, column)
        self._tags = {kind: tags.updated(before, after) for kind, tags in self._tags.copy().items()}
        self._genre_counts = self._genre_counts.copy()
        self._genre_counts.update(name for movie in after.values() for name in movie.genres)
        self._genre_counts.subtract(name for movie in before.values() for name in movie.genres)
        return changed


def unknown_movie(movie_id: MovieId) -> NotFoundError:
    return NotFoundError(f"There is no movie with id {canonical_id(movie_id)!r}.")
