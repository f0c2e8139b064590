"""Start and end learning from another data set, which stays out of the home's database."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from app.errors import ConflictError
from app.service import importing
from app.service.service import Service
from app.store import borrowed, sources
from ml.data.dataset import Dataset
from ml.data.records import Movie, MovieId
from ml.errors import ArtifactError, DataError, DownloadError
from ml.progress import Progress
from ml.sources.editions import EDITIONS, LICENCE, SAMPLE
from ml.sources.files import open_source

UNLINKED_SHOWN = 20
CHANCE_MATCHES = 10  # Two strangers with one id can give a film the same stars, with no time.


def start(
    service: Service,
    source: str,
    progress: Progress,
    catalogue: Path | None = None,
    *,
    list_all: bool = False,
    **reading: Any,
) -> str:
    """Keep the source for every later training, in place of any other, and return a summary."""
    from ml.titles.linking import link

    other = _read(service, source, progress, catalogue, reading)
    _require_foreign(service, other)
    if all(movie.is_placeholder for movie in other.movies):
        raise DataError(
            f"{other.name} names none of its movies, so none can link. Give them with --movies."
        )
    if other.ratings.empty and other.events.empty:
        raise DataError(f"{other.name} has no ratings or events to learn from.")
    progress("Linking the movies", 0.6)
    own = service.dataset()
    links = link(own.movies, other.movies)
    if _is_largely_the_same(own, other, links):
        raise _own_data(other)
    progress("Keeping the borrowed data", 0.8)
    borrowed.write(service.registry.borrowed_file, other, importing.location(source))
    service.database.write(sources.start_empty)  # Or `serve` would import the default source.
    terms = LICENCE if other.name in EDITIONS else f"The terms of {other.name} apply to this use."
    lines = [f"Borrowing {other.name}: {other.sizes}.", terms, *_linked(own, links, list_all)]
    return "\n  ".join(lines)


def end(service: Service) -> bool:
    """Delete the borrowed data, and say whether there was any."""
    with suppress(FileNotFoundError):
        service.registry.borrowed_file.unlink()
        return True
    return False


def borrows(service: Service, source: str) -> bool:
    """Whether this source is the one kept, judged without downloading or parsing anything."""
    try:
        kept = borrowed.origin(service.registry.borrowed_file)
    except ArtifactError:
        return False
    return kept is not None and importing.is_among(service.settings, source, [kept])


def fingerprint(service: Service) -> str | None:
    kept = borrowed.origin(service.registry.borrowed_file)
    return kept.fingerprint if kept else None


def for_training(service: Service) -> Dataset | None:
    """The borrowed data, checked again, since the home may have imported it meanwhile."""
    if other := borrowed.read(service.registry.borrowed_file):
        try:
            _require_foreign(service, other)
        except ConflictError as error:
            command = service.settings.command("borrow", sources.NONE)
            raise ConflictError(f"{error} To end the borrowing:\n  {command}") from None
    return other


def _read(
    service: Service, source: str, progress: Progress, catalogue: Path | None, reading: Any
) -> Dataset:
    from ml.sources.reader import parse_source
    from ml.sources.sample import sample_dataset

    if source == SAMPLE:
        return sample_dataset()
    try:
        path = importing.fetch(service.settings, source, progress)
    except DownloadError as error:
        place = service.settings.home / source
        raise DownloadError(f"{error}\nOr unpack a copy as {place}, and try again.") from error
    progress("Reading the data to borrow", 0)
    return parse_source(open_source(path, catalogue), **reading)


def _require_foreign(service: Service, other: Dataset) -> None:
    imported = service.database.read(sources.every)
    if importing.identity(other) in map(importing.identity, imported):
        raise _own_data(other)
    if other.synthetic and not any(row.synthetic for row in imported):
        raise ConflictError(
            "The sample's viewers are generated, so a real home has nothing to learn from them. "
            f"Borrow real ratings, such as {importing.DEFAULT_SOURCE}."
        )


def _own_data(other: Dataset) -> ConflictError:
    return ConflictError(
        f"{other.name} holds this home's own data. Borrowing it would show the model the very "
        "ratings that it is tested on."
    )


def _is_largely_the_same(own: Dataset, other: Dataset, links: dict[MovieId, MovieId]) -> bool:
    """As an export of the home is, or the data set that its ratings were cut from."""
    shared = own_count = other_count = 0
    for ours, theirs in ((own.ratings, other.ratings), (own.events, other.events)):
        ours = ours[ours["movie_id"].isin(links)]
        theirs = theirs[theirs["movie_id"].isin(links.values())]
        own_count, other_count = own_count + len(ours), other_count + len(theirs)
        if len(ours) and len(theirs):
            shared += len(ours.assign(movie_id=ours["movie_id"].map(links)).merge(theirs))
    return shared > max(min(own_count, other_count) / 2, CHANCE_MATCHES)


def _linked(own: Dataset, links: dict[MovieId, MovieId], list_all: bool) -> list[str]:
    if not own.movies:
        return ["This home has no movies yet. Each training links those that it has by then."]
    lines = [f"Linked {len(links):,} of this home's {len(own.movies):,} movies."]
    uses = own.ratings["movie_id"].value_counts()
    uses = uses.add(own.events["movie_id"].value_counts(), fill_value=0).to_dict()
    rest = [movie for movie in own.movies if movie.movie_id not in links]
    rest.sort(key=lambda movie: -uses.get(movie.movie_id, 0))
    shown = rest if list_all else rest[:UNLINKED_SHOWN]
    if rest:
        lines.append("Movies link by imdb_id, tmdb_id, or title and year. Not linked, by use:")
        lines += [f"  {movie.movie_id}: {_described(movie)}" for movie in shown]
    if len(shown) < len(rest):
        lines.append(f"  and {len(rest) - len(shown):,} more, which `borrow --list-all` lists.")
    return lines


def _described(movie: Movie) -> str:
    if movie.is_placeholder:
        return "no title yet"
    year = f"({movie.year or 'no year'})"
    return movie.title if year in movie.title else f"{movie.title} {year}"
