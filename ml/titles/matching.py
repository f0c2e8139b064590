"""Match a person's exported ratings to the catalogue. A wrong match is worse than none."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

from ml.data.catalogue import Catalogue
from ml.data.records import Movie, Rating
from ml.titles.normalising import names_of, simplify

MAX_CANDIDATES = 3
_PART_BREAK = re.compile(r": | [-\u2013] ")

Cause = Literal["not_found", "ambiguous", "newer_than_catalogue", "not_a_film", "not_rated"]


class Entry(NamedTuple):
    titles: tuple[str, ...]  # As the site shows it, then the original title if that differs.
    year: int | None
    rating: float | None
    rated_at: float | None = None
    imdb_id: str | None = None
    is_film: bool = True


class Unmatched(NamedTuple):
    entry: Entry
    reason: Cause
    candidates: list[Movie]


class Matches(NamedTuple):
    ratings: list[Rating]
    unmatched: list[Unmatched]

    @property
    def mostly_newer(self) -> bool:
        reasons = [row.reason for row in self.unmatched]
        films = len(self.ratings) + len(reasons) - reasons.count("not_a_film")
        return reasons.count("newer_than_catalogue") > (films - reasons.count("not_rated")) / 2


class Proof(IntEnum):
    """What a match rests on, strongest first."""

    IMDB_ID = 0
    TITLE = 1
    ALTERNATIVE_TITLE = 2
    SUBTITLE = 3  # "Return of the Jedi"
    SERIES_NAME = 4  # "Star Wars". Sequels share it, so the year must be exact.


Strength = tuple[int, int]  # The proof, and how many years apart. Less is stronger.
_Named = list[tuple[Proof, Movie]]


class Matcher:
    def __init__(self, catalogue: Catalogue) -> None:
        self._by_imdb_id = {movie.imdb_id: movie for movie in catalogue.movies if movie.imdb_id}
        self._by_name: dict[str, _Named] = defaultdict(list)
        self._movies = catalogue.movies
        for movie in catalogue.movies:
            for proof, name in _names(movie):
                self._by_name[_key(name)].append((proof, movie))
        self._by_name.pop("", None)
        # A few films added by hand do not make an old catalogue recent.
        years = sorted(movie.year for movie in catalogue.movies if movie.year)
        self.last_year = years[-1 - len(years) // 300] if years else None

    @cached_property
    def _by_year(self) -> dict[int, dict[Movie, str]]:
        names: dict[int, dict[Movie, str]] = defaultdict(dict)
        for movie in self._movies:
            if movie.year:
                names[movie.year][movie] = simplify(names_of(movie.title)[0])
        return names

    def match(self, entries: Sequence[Entry]) -> Matches:
        claims: dict[Movie, list[tuple[Strength, Entry]]] = defaultdict(list)
        unmatched = []
        for entry in entries:
            if not entry.is_film or entry.rating is None:
                unmatched.append(
                    Unmatched(entry, "not_rated" if entry.is_film else "not_a_film", [])
                )
                continue
            named = self.named(entry)
            strength, movies = self.best(entry, named)
            if len(movies) == 1:
                claims[movies[0]].append((strength, entry))
            elif movies:
                unmatched.append(Unmatched(entry, "ambiguous", movies[:MAX_CANDIDATES]))
            elif entry.year and self.last_year and entry.year > self.last_year:
                unmatched.append(Unmatched(entry, "newer_than_catalogue", []))
            else:
                unmatched.append(Unmatched(entry, "not_found", self._suggestions(entry, named)))

        ratings = []
        for movie, claimed in claims.items():
            # Rows for one film are a change of mind. Rows for different films cannot all be right.
            strongest = min(strength for strength, _ in claimed)
            best = [entry for strength, entry in claimed if strength == strongest]
            films = {(entry.titles, entry.year, entry.imdb_id) for entry in best}
            won = strongest if len(films) == 1 else None
            unmatched += [
                Unmatched(e, "ambiguous", [movie]) for proof, e in claimed if proof != won
            ]
            if won:
                latest = max(reversed(best), key=lambda entry: entry.rated_at or 0)
                assert latest.rating is not None
                ratings.append(Rating(movie.movie_id, latest.rating, latest.rated_at))
        return Matches(ratings, unmatched)

    def best(self, entry: Entry, named: _Named) -> tuple[Strength, list[Movie]]:
        """Return the movies with the strongest proof, and its strength."""
        if entry.imdb_id in self._by_imdb_id:
            return (Proof.IMDB_ID, 0), [self._by_imdb_id[entry.imdb_id]]
        found: dict[Strength, dict[Movie, None]] = defaultdict(dict)
        for proof, movie in named:
            if entry.year and movie.year and not (entry.imdb_id and movie.imdb_id):
                apart = abs(entry.year - movie.year)  # Sites differ on festival and release years.
                if apart <= (proof != Proof.SERIES_NAME):
                    found[proof, apart][movie] = None
        strongest = min(found, default=(0, 0))
        return strongest, list(found[strongest])

    def named(self, entry: Entry) -> _Named:
        """The movies of any year that go by one of the entry's titles."""
        names = {name for title in entry.titles for name in (title, names_of(title)[0])}
        keys = set(map(_key, names))
        return [named for key in sorted(keys) for named in self._by_name.get(key, ())]

    def _suggestions(self, entry: Entry, named: _Named) -> list[Movie]:
        """The same name in any year, then a similar name in about the same year."""
        found = [movie for _, movie in sorted(named, key=lambda pair: pair[0])]
        name = simplify(entry.titles[0])
        for year in (entry.year, entry.year - 1, entry.year + 1) if entry.year else ():
            similar = process.extract(
                name, self._by_year.get(year, {}), scorer=fuzz.token_set_ratio, score_cutoff=75
            )
            found += [movie for _, _, movie in similar]
        return list(dict.fromkeys(found))[:MAX_CANDIDATES]


def _key(name: str) -> str:
    return simplify(name).replace(" ", "")


def _names(movie: Movie) -> Iterator[tuple[Proof, str]]:
    main, *alternatives = names_of(movie.title)
    yield Proof.TITLE, main
    for name in alternatives:
        yield Proof.ALTERNATIVE_TITLE, name
    for name in (main, *alternatives):
        first, *rest = _PART_BREAK.split(name)
        if rest:
            yield Proof.SERIES_NAME, first
            yield Proof.SUBTITLE, names_of(rest[-1])[0]
            yield Proof.SUBTITLE, f"{first} {rest[-1]}"  # "Star Wars: A New Hope"
