"""Find a source's files in a folder or a zip. A zip is read in memory and never unpacked."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath, PurePosixPath

from ml.errors import DataError, TooLargeError
from ml.sources.editions import edition_with

MAX_FILE_BYTES = 2 * 1024**3  # ml-32m's ratings take 0.9 GB.
MAX_ZIP_MEMBERS = 10_000
FOLDER_DEPTH = 3
# Says that `matinee export` wrote the files beside it, so that nothing about them is guessed.
EXPORT_MARK = "matinee-export.json"
EVENTS = "events.csv"

_BESIDE_CSV = {
    "movies": "movies.csv",
    "users": "users.csv",
    "links": "links.csv",
    "mark": EXPORT_MARK,
}
# For each name of a ratings file, the files that go with it.
COMPANIONS = {
    "ratings.dat": {"movies": "movies.dat", "users": "users.dat"},
    "u.data": {"movies": "u.item", "users": "u.user"},
    "ratings.csv": _BESIDE_CSV | {"events": EVENTS},
    EVENTS: _BESIDE_CSV,
}
_OTHER_FORMATS = (".parquet", ".jsonl", ".ndjson")
_RECBOLE = ".inter"


@dataclass(frozen=True)
class File:
    name: str  # As messages show it.
    content: bytes

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def is_zip(self) -> bool:
        return self.content.startswith(b"PK\x03\x04") or self.name.lower().endswith(".zip")


Listing = dict[PurePath, Callable[[], File]]


@dataclass(frozen=True)
class Source:
    """The files of one data set, read but not yet parsed."""

    name: str
    ratings: File  # Or events, where there are no ratings.
    companions: dict[str, File]  # By role: movies, users, links, mark, events.
    edition: str | None
    # Only an edition's. Other tags are the words of private users, and keywords are open to all.
    tags: Callable[[], File] | None = None
    # Those beside a catalogue that was named. They are read only if it has TMDB's ids.
    spare_links: Callable[[], File] | None = None

    @property
    def identity(self) -> str:
        """Names the ratings, whichever catalogue and options they are read with."""
        if {"mark", "events"} <= self.companions.keys():  # Many exports have no ratings at all.
            return _digest([self.ratings.sha256, self.companions["events"].sha256])
        return self.edition or self.ratings.sha256

    def fingerprint(
        self, scale: int = 5, encoding: str | None = None, kind: str | None = None
    ) -> str:
        """Names one reading of the source, so that a corrected one counts as new."""
        options = [str(scale), str(encoding), *([kind_name(kind)] if kind else [])]
        rest = _digest([*(file.sha256 for file in self.companions.values()), *options])
        return self.edition or f"{self.identity}+{rest[:16]}"


def kind_name(written: str) -> str:
    """Forgive case and spaces, as in "Watch List"."""
    return "".join(written.lower().split())


def open_source(path: Path, movies: Path | None = None) -> Source:
    """Open a folder, a zip or a table. `movies` replaces the catalogue found there."""
    edition = None
    if path.is_dir():
        listing = list_folder(path)
        chosen = find_ratings(listing, str(path))
    elif (file := read_file(path)).is_zip:
        edition = edition_with(file.sha256)
        listing = list_zip(file, MAX_FILE_BYTES)
        chosen = find_ratings(listing, str(path))
    else:
        listing = list_folder(path.parent, 1) | {path: lambda: file}
        chosen = path

    ratings = listing[chosen]()
    edition = edition or edition_with(ratings.sha256)
    beside = _beside(listing, chosen)
    if edition:
        beside.pop(EVENTS, None)  # No edition has any, and these would become public with it.
    expected = _companions(chosen, beside)
    companions = {role: beside[name]() for role, name in expected.items() if name in beside}
    if movies:
        companions["movies"] = read_file(movies)

    if edition and chosen != path and "movies" not in companions:
        raise DataError(f"{path} holds {edition}, but its {expected['movies']} is missing.")
    tags = beside.get(f"tags{chosen.suffix.lower()}") if edition else None
    links = links_beside(movies) if movies else None
    return Source(edition or path.resolve().name, ratings, companions, edition, tags, links)


def _companions(ratings: PurePath, beside: Collection[str]) -> dict[str, str]:
    """The names of the files that go with this one, by role."""
    stem, suffix = ratings.stem.lower(), ratings.suffix.lower()
    if suffix == _RECBOLE:
        return {"movies": f"{stem}.item", "users": f"{stem}.user"}
    if suffix not in _OTHER_FORMATS:
        return COMPANIONS.get(ratings.name.lower(), {})
    return {
        role: alike if (alike := name.replace(".csv", suffix)) in beside else name
        for role, name in COMPANIONS.get(f"{stem}.csv", {}).items()
        if role != "mark"
    }


def links_beside(movies: Path) -> Callable[[], File] | None:
    return _beside(list_folder(movies.parent, 1), movies).get(_BESIDE_CSV["links"])


def open_catalogue(path: Path) -> dict[str, File]:
    """Return a movies file by its role, and for a movies.csv the files that describe it."""
    files = {"movies": read_file(path)}
    if path.name.lower() == _BESIDE_CSV["movies"]:
        beside = _beside(list_folder(path.parent, 1), path)
        names = {role: _BESIDE_CSV[role] for role in ("links", "mark")}
        files |= {role: beside[name]() for role, name in names.items() if name in beside}
    return files


def read_file(path: Path) -> File:
    try:
        _check_size(str(path), path.stat().st_size, MAX_FILE_BYTES)
        return File(str(path), path.read_bytes())
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error


def list_zip(archive: File, max_bytes: int) -> Listing:
    # zipfile lists every member as it opens, whatever number the zip states. Each has this mark.
    if archive.content.count(b"PK\x01\x02") > MAX_ZIP_MEMBERS:
        raise TooLargeError(f"{archive.name} holds more than {MAX_ZIP_MEMBERS:,} files, the limit.")
    try:
        opened = zipfile.ZipFile(io.BytesIO(archive.content))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise DataError(f"{archive.name} is a damaged or cut-off zip. Get it again.") from error

    def read(member: zipfile.ZipInfo) -> File:
        name = f"{archive.name}/{member.filename}"
        _check_size(name, member.file_size, max_bytes)
        # Only these two methods let zipfile stop at the stated size, which may be a lie.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise DataError(f"{name} has an unusual compression. Unpack it and use the file.")
        try:
            with opened.open(member) as stream:
                return File(name, stream.read(member.file_size))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise DataError(f"Cannot unpack {name}: {error}.") from error

    return {
        PurePosixPath(member.filename.replace("\\", "/")): partial(read, member)
        for member in opened.infolist()
        if "__MACOSX" not in member.filename and not member.filename.endswith("/")
    }


def find_ratings(listing: Collection[PurePath], place: str) -> PurePath:
    """Pick the ratings file nearest the top, or else an events file, or else the only table."""
    usual = [name for name in COMPANIONS if name != EVENTS]
    ratings, events = ([stem + one for one in _OTHER_FORMATS] for stem in ("ratings", "events"))
    found: list[PurePath] = []
    for names in (usual, ratings, [EVENTS], events):
        found = found or [path for path in listing if path.name.lower() in names]
    found = found or [path for path in listing if path.suffix.lower() == _RECBOLE]
    if not found:
        catalogues = {PurePath(name).stem for name in _BESIDE_CSV.values()}
        tables = [p for p in listing if p.suffix.lower() in (".csv", ".tsv", *_OTHER_FORMATS)]
        found = tables if len(tables) == 1 and tables[0].stem not in catalogues else []
    if not found:
        raise DataError(f"{place} has no ratings file: none of {', '.join(COMPANIONS)} is there.")
    top = min(len(path.parts) for path in found)
    first, *others = sorted(path for path in found if len(path.parts) == top)
    if others:
        raise DataError(f"{place} holds both {first} and {others[0]}. Name the one to read.")
    return first


def _beside(listing: Listing, path: PurePath) -> dict[str, Callable[[], File]]:
    return {one.name.lower(): read for one, read in listing.items() if one.parent == path.parent}


def _digest(words: list[str]) -> str:
    return hashlib.sha256(" ".join(words).encode()).hexdigest()


def list_folder(folder: Path, depth: int = FOLDER_DEPTH) -> Listing:
    paths = (path for level in range(depth) for path in folder.glob("*/" * level + "*"))
    return {
        path: partial(read_file, path)
        for path in paths
        if "__MACOSX" not in path.parts and not path.name.startswith("._")
    }


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(f"{name} takes {size:,} bytes; the limit is {limit:,}.")
