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

# For each name of a ratings file, the files that go with it.
COMPANIONS = {
    "ratings.dat": {"movies": "movies.dat", "users": "users.dat"},
    "u.data": {"movies": "u.item", "users": "u.user"},
    "ratings.csv": {
        "movies": "movies.csv",
        "users": "users.csv",
        "links": "links.csv",
        "mark": EXPORT_MARK,
    },
}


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
    ratings: File
    companions: dict[str, File]  # By role: movies, users, links, mark.
    edition: str | None

    @property
    def identity(self) -> str:
        """Names the ratings, whichever catalogue and options they are read with."""
        return self.edition or self.ratings.sha256

    def fingerprint(self, scale: int = 5, encoding: str | None = None) -> str:
        """Names one reading of the source, so that a corrected one counts as new."""
        rest = " ".join(
            [*(file.sha256 for file in self.companions.values()), f"{scale} {encoding}"]
        )
        return self.edition or f"{self.identity}+{hashlib.sha256(rest.encode()).hexdigest()[:16]}"


def open_source(path: Path, movies: Path | None = None) -> Source:
    """Open a folder, a zip or a ratings file. `movies` replaces the catalogue found there."""
    edition = None
    if path.is_dir():
        listing = _list_folder(path, FOLDER_DEPTH)
        chosen = find_ratings(listing, str(path))
    elif (file := read_file(path)).is_zip:
        edition = edition_with(file.sha256)
        listing = list_zip(file, MAX_FILE_BYTES)
        chosen = find_ratings(listing, str(path))
    else:
        listing = _list_folder(path.parent, 1) | {path: lambda: file}
        chosen = path

    ratings = listing[chosen]()
    beside = {other.name.lower(): other for other in listing if other.parent == chosen.parent}
    expected = COMPANIONS.get(chosen.name.lower(), {})
    companions = {
        role: listing[beside[name]]() for role, name in expected.items() if name in beside
    }
    if movies:
        companions["movies"] = read_file(movies)

    edition = edition or edition_with(ratings.sha256)
    if edition and chosen != path and "movies" not in companions:
        raise DataError(f"{path} holds {edition}, but its {expected['movies']} is missing.")
    return Source(edition or path.resolve().name, ratings, companions, edition)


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
    """Pick the ratings file nearest the top, or else the only table there is."""
    found = [path for path in listing if path.name.lower() in COMPANIONS]
    if not found:
        catalogues = {name for names in COMPANIONS.values() for name in names.values()}
        tables = [path for path in listing if path.suffix.lower() in (".csv", ".tsv")]
        found = tables if len(tables) == 1 and tables[0].name not in catalogues else []
    if not found:
        raise DataError(f"{place} has no ratings file: none of {', '.join(COMPANIONS)} is there.")
    top = min(len(path.parts) for path in found)
    first, *others = sorted(path for path in found if len(path.parts) == top)
    if others:
        raise DataError(f"{place} holds both {first} and {others[0]}. Name the one to read.")
    return first


def _list_folder(folder: Path, depth: int) -> Listing:
    paths = (path for level in range(depth) for path in folder.glob("*/" * level + "*"))
    return {
        path: partial(read_file, path)
        for path in paths
        if "__MACOSX" not in path.parts and not path.name.startswith("._")
    }


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(f"{name} takes {size:,} bytes; the limit is {limit:,}.")
