"""Match a person's exported films to the catalogue. A wrong match is worse than none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

from ml.data.catalogue import Catalogue
from ml.data.records import Kind, Movie, MovieId, Rating
from ml.titles.normalising import article_and_rest, names_of, simplify
from ml.titles.spelling import loose_key

MAX_CANDIDATES = 3
MAX_SIMILAR_SEARCHES = 2000  # Each reads three years of titles, and anyone may send a file.
MAX_COMPARED_LETTERS = 60
_PART_BREAK = re.compile(r": | [-\u2013] ")
_OWNED = re.compile(r"(?:\S+ ){1,2}\S+['\u2019]s (\S+ .+)")  # "Monty Python's Life of Brian"
_SEQUEL_NUMBER = re.compile(r" (?:\d|[IVX]{1,4})(?=: )")  # "Star Trek II: The Wrath of Khan"

Cause = Literal["not_found", "ambiguous", "newer_than_catalogue", "not_a_film", "not_rated"]


class Entry(NamedTuple):
    """A row of an export."""

    titles: tuple[str, ...]  # As the site shows it, then the original title if that differs.
    year: int | None
    rating: float | None
    rated_at: float | None = None  # Or the time of the event.
    imdb_id: str | None = None
    is_film: bool = True
    kind: Kind = Kind.RATING

    @property
    def film(self) -> "Entry":
        """The same for all rows about one film."""
        return Entry(self.titles, self.year, None, None, self.imdb_id, self.is_film)


class Event(NamedTuple):
    movie_id: MovieId
    kind: Kind
    at: float | None


class Unmatched(NamedTuple):
    entry: Entry
    reason: Cause
    candidates: list[Movie]


class Matches(NamedTuple):
    ratings: list[Rating]
    events: list[Event]
    unmatched: list[Unmatched]

    @property
    def mostly_newer(self) -> bool:
        reasons = [row.reason for row in self.unmatched]
        rows = len(self.ratings) + len(self.events) + len(reasons)
        films = rows - reasons.count("not_a_film") - reasons.count("not_rated")
        return reasons.count("newer_than_catalogue") > films / 2


class Proof(IntEnum):
    """What a match rests on, strongest first."""

    IMDB_ID = 0
    TITLE = 1
    ALTERNATIVE_TITLE = 2
    PART_OF_TITLE = 3  # "Star Wars", "Return of the Jedi"


class Strength(NamedTuple):
    """Less is stronger."""

    doubts: int
    proof: Proof
    is_respelled: bool = False


class _Name(NamedTuple):
    proof: Proof
    article: str
    letters: str
    movie: Movie


_Named = list[tuple[Strength, Movie]]


class Matcher:
    def __init__(self, catalogue: Catalogue) -> None:
        self._by_imdb_id = {movie.imdb_id: movie for movie in catalogue.movies if movie.imdb_id}
        self._by_key: dict[str, list[_Name]] = defaultdict(list)
        self._movies = catalogue.movies
        for movie in catalogue.movies:
            for proof, name in _names(movie):
                article, letters, keys = _spellings(name)
                for key in keys:
                    self._by_key[key].append(_Name(proof, article, letters, movie))
        self._by_key.pop("", None)
        # A few films added by hand do not make an old catalogue recent.
        years = sorted(movie.year for movie in catalogue.movies if movie.year)
        self.last_year = years[-1 - len(years) // 300] if years else None

    @cached_property
    def _by_year(self) -> dict[int, tuple[list[Movie], list[str]]]:
        found: dict[int, tuple[list[Movie], list[str]]] = defaultdict(lambda: ([], []))
        for movie in self._movies:
            if movie.year:
                found[movie.year][0].append(movie)
                found[movie.year][1].append(simplify(names_of(movie.title)[0]))
        return dict(found)

    def match(self, entries: Sequence[Entry]) -> Matches:
        found, missed = self._identify(dict.fromkeys(entry.film for entry in entries))
        latest: dict[tuple[MovieId, Kind], Entry] = {}
        unmatched = []
        for entry in entries:
            movie = found.get(entry.film)
            reason, candidates = (None, [movie]) if movie else missed[entry.film]
            if entry.kind == Kind.RATING and entry.rating is None and reason != "not_a_film":
                unmatched.append(Unmatched(entry, "not_rated", candidates))
            elif reason:
                unmatched.append(Unmatched(entry, reason, candidates))
            else:  # Rows for one film are a change of mind.
                key = found[entry.film].movie_id, entry.kind
                if (entry.rated_at or 0) >= (latest.get(key, entry).rated_at or 0):
                    latest[key] = entry
        ratings, events = [], []
        for (movie_id, kind), entry in latest.items():
            if entry.rating is None:
                events.append(Event(movie_id, kind, entry.rated_at))
            else:
                ratings.append(Rating(movie_id, entry.rating, entry.rated_at))
        return Matches(ratings, events, unmatched)

    def best(self, entry: Entry) -> tuple[Strength, list[Movie]]:
        """Return the movies with the strongest proof, and its strength."""
        return self._best(entry, self._named(entry))

    def _best(self, entry: Entry, named: _Named) -> tuple[Strength, list[Movie]]:
        """A proof may leave one doubt and never two, and none if several films have the title.

        A doubt is only part of the title, another article, or a year off by one or unknown.
        """
        if entry.imdb_id in self._by_imdb_id:
            return Strength(0, Proof.IMDB_ID), [self._by_imdb_id[entry.imdb_id]]
        namesakes = {m.movie_id for by, m in named if not by.doubts}
        found: dict[Strength, dict[Movie, None]] = defaultdict(dict)
        for strength, movie in named if entry.is_film else ():
            if self._is_of_its_time(movie, entry) and not (entry.imdb_id and movie.imdb_id):
                doubts = strength.doubts + (movie.year != entry.year)
                if doubts <= (namesakes <= {movie.movie_id}):
                    found[strength._replace(doubts=doubts)][movie] = None
        strongest = min(found, default=Strength(0, Proof.TITLE))
        return strongest, list(found[strongest])

    def _identify(
        self, films: Iterable[Entry]
    ) -> tuple[dict[Entry, Movie], dict[Entry, tuple[Cause, list[Movie]]]]:
        """Return each film's movie, or else why it has none and which it might be."""
        claims: dict[Movie, dict[Entry, Strength]] = defaultdict(dict)
        missed: dict[Entry, tuple[Cause, list[Movie]]] = {}
        searches = 0
        for film in films:
            named = self._named(film)
            strength, movies = self._best(film, named)
            if len(movies) == 1:
                claims[movies[0]][film] = strength
            elif movies:
                missed[film] = "ambiguous", movies[:MAX_CANDIDATES]
            elif not film.is_film:
                missed[film] = "not_a_film", self._near_misses(film, named, [])
            elif film.year and self.last_year and film.year > self.last_year:
                missed[film] = "newer_than_catalogue", self._near_misses(film, named, [])
            else:
                searches += 1
                similar = self._similar(film) if searches <= MAX_SIMILAR_SEARCHES else []
                others = _nearest_namesake(film, named) + similar + [movie for _, movie in named]
                missed[film] = "not_found", self._near_misses(film, named, others)

        found = {}
        for movie, claimed in claims.items():  # Different films cannot all be this movie.
            strongest = min(claimed.values())
            winner, *rivals = (film for film in claimed if claimed[film] == strongest)
            if not rivals:
                found[winner] = movie
            missed |= {film: ("ambiguous", [movie]) for film in claimed if film not in found}
        return found, missed

    def _named(self, entry: Entry) -> _Named:
        """The movies of any year that go by one of the entry's titles, the strongest first."""
        whole = {name for title in entry.titles for name in (title, names_of(title)[0])}
        found = []
        for name in sorted(whole | {_SEQUEL_NUMBER.sub("", name) for name in whole}):
            article, letters, keys = _spellings(name)
            for other in (other for key in keys for other in self._by_key.get(key, ())):
                proof = other.proof if name in whole else Proof.PART_OF_TITLE
                doubts = (other.proof == Proof.PART_OF_TITLE) + (name not in whole)
                doubts += article != other.article
                found.append((Strength(doubts, proof, letters != other.letters), other.movie))
        return sorted(found, key=lambda pair: pair[0])

    def _is_of_its_time(self, movie: Movie, entry: Entry) -> bool:
        """Sites differ on festival and release years, and a catalogue may lack the year."""
        if not entry.year:
            return False
        if movie.year:
            return abs(entry.year - movie.year) <= 1
        return not self.last_year or entry.year <= self.last_year + 1

    def _near_misses(self, entry: Entry, named: _Named, others: list[Movie]) -> list[Movie]:
        near = [movie for _, movie in named if self._is_of_its_time(movie, entry)]
        return list({movie.movie_id: movie for movie in near + others}.values())[:MAX_CANDIDATES]

    def _similar(self, entry: Entry) -> list[Movie]:
        """Movies of about the same year with a similar name, the most alike first."""
        name, scored = simplify(entry.titles[0])[:MAX_COMPARED_LETTERS], []
        for year in (entry.year, entry.year - 1, entry.year + 1) if entry.year else ():
            movies, names = self._by_year.get(year, ([], []))
            similar = process.extract(name, names, scorer=fuzz.token_set_ratio, score_cutoff=75)
            scored += [(score + fuzz.ratio(name, one), movies[at]) for one, score, at in similar]
        return [movie for _, movie in sorted(scored, key=lambda pair: -pair[0])]


def _nearest_namesake(entry: Entry, named: _Named) -> list[Movie]:
    """The movie of this very title that is nearest in time. More would crowd out similar titles."""
    namesakes = [movie for strength, movie in named if not strength.doubts]
    if year := entry.year:
        namesakes.sort(key=lambda movie: abs((movie.year or 0) - year))
    return namesakes[:1]


def _spellings(name: str) -> tuple[str, str, list[str]]:
    """Return the article, the other letters, and the keys to look the name up by."""
    article, rest = article_and_rest(name)
    letters = rest.replace(" ", "")
    return article, letters, list(dict.fromkeys([letters, loose_key(rest)]))


def _names(movie: Movie) -> Iterator[tuple[Proof, str]]:
    main, *alternatives = names_of(movie.title)
    yield Proof.TITLE, main
    for name in alternatives:
        yield Proof.ALTERNATIVE_TITLE, name
    for name in (main, *alternatives):
        first, *rest = _PART_BREAK.split(name)
        if rest:
            yield Proof.PART_OF_TITLE, first
            yield Proof.PART_OF_TITLE, names_of(rest[-1])[0]
            yield Proof.PART_OF_TITLE, f"{first} {rest[-1]}"  # "Star Wars: A New Hope"
            if (unnumbered := _SEQUEL_NUMBER.sub("", name)) != name:
                yield Proof.PART_OF_TITLE, unnumbered
        if owned := _OWNED.match(name):
            yield Proof.PART_OF_TITLE, owned[1]
