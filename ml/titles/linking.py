"""Link a site's movies to another data set's. A wrong link is worse than none."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from ml.data.catalogue import Catalogue
from ml.data.records import Movie, MovieId, imdb_id_of
from ml.titles.matching import Entry, Matcher, Proof, Strength
from ml.titles.normalising import names_of

_IDS = ("imdb_id", "tmdb_id")
_IMDB_ID = re.compile(r"tt([0-9]{7,15})")


def link(site_movies: Iterable[Movie], other_movies: Iterable[Movie]) -> dict[MovieId, MovieId]:
    """Map site ids to the other's, one to one: by IMDb id, then TMDB id, then title and year."""
    site, others = _linkable(site_movies), _linkable(other_movies)
    # Of a film that the site lists twice, the first listing that is on offer links.
    site.sort(key=lambda movie: not movie.available)
    linked: dict[MovieId, MovieId] = {}  # The site's id for each of the other's.
    for field in _IDS:
        by_id = defaultdict(list)
        for other in others:
            by_id[getattr(other, field)].append(other)
        by_id.pop(None, None)
        for movie in _unlinked(site, linked):
            found = [one for one in by_id.get(getattr(movie, field), ()) if _agree(movie, one)]
            if len(found) == 1:
                linked.setdefault(found[0].movie_id, movie.movie_id)
    for other_id, site_id in _by_title(_unlinked(site, linked), others):
        linked.setdefault(other_id, site_id)
    return {site_id: other_id for other_id, site_id in linked.items()}


def _linkable(movies: Iterable[Movie]) -> list[Movie]:
    def with_imdb_id(movie: Movie) -> Movie:
        own = None if movie.imdb_id else _IMDB_ID.fullmatch(str(movie.movie_id))
        return replace(movie, imdb_id=imdb_id_of(int(own[1]))) if own else movie

    return [with_imdb_id(movie) for movie in movies if not movie.is_placeholder]


def _unlinked(site: list[Movie], linked: dict[MovieId, MovieId]) -> list[Movie]:
    done = set(linked.values())
    return [movie for movie in site if movie.movie_id not in done]


def _agree(one: Movie, other: Movie) -> bool:
    pairs = ((getattr(one, field), getattr(other, field)) for field in _IDS)
    return all(ours is None or theirs is None or ours == theirs for ours, theirs in pairs)


def _by_title(site: list[Movie], others: Collection[Movie]) -> Iterator[tuple[MovieId, MovieId]]:
    """Yield the other's id and the site's, where no other film has as strong a claim."""
    # Titles are slow to index, and prove nothing where both sides have IMDb ids.
    ids_decide = all(other.imdb_id for other in others)
    site = [movie for movie in site if movie.year and not (ids_decide and movie.imdb_id)]
    if not site:
        return
    matcher = Matcher(Catalogue(others))
    # A catalogue respells ids.
    own_ids = {str(other.movie_id): other.movie_id for other in others}
    claims = defaultdict(list)
    for movie in site:
        strength, found = _candidates(matcher, movie)
        if len(found) == 1 and _agree(movie, found[0]):
            claims[own_ids[str(found[0].movie_id)]].append((strength, movie))
    for other_id, claimed in claims.items():
        strongest = min(strength for strength, _ in claimed)
        best = [movie for strength, movie in claimed if strength == strongest]
        if _are_one_film(best):
            yield other_id, best[0].movie_id


def _are_one_film(listings: list[Movie]) -> bool:
    """Namesakes of one year are told apart by any id or director that differs."""
    facts = (
        (movie.year, movie.imdb_id, movie.tmdb_id, frozenset(movie.directors)) for movie in listings
    )
    return all(len(set(filter(None, stated))) <= 1 for stated in zip(*facts, strict=True))


def _candidates(matcher: Matcher, movie: Movie) -> tuple[Strength, list[Movie]]:
    """The site's alternative titles count too, where they leave no doubt."""
    entry = Entry((movie.title,), movie.year, None, imdb_id=movie.imdb_id)
    strength, found = matcher.best(entry)
    if found:
        return strength, found
    strength, found = matcher.best(entry._replace(titles=tuple(names_of(movie.title)[1:])))
    is_sure = not strength.doubts and strength.proof == Proof.TITLE
    return strength._replace(proof=Proof.ALTERNATIVE_TITLE), found if is_sure else []
