"""A model on disk: a folder of .npy arrays and a JSON manifest. Opening one runs no code."""

import hashlib
import json
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, fields
from pathlib import Path
from typing import IO, Any, TypeVar, get_origin, get_type_hints

import numpy as np

from ml.algorithms.base import Classifier, SignalSource
from ml.algorithms.factorization.content import Content
from ml.algorithms.factorization.factors import Factors
from ml.algorithms.head import Slots
from ml.algorithms.item_knn import Neighbours
from ml.algorithms.naive_bayes import NaiveBayes
from ml.algorithms.ranker import NextWatch
from ml.algorithms.rating_style import Blend
from ml.algorithms.stacking import Layer
from ml.data.catalogue import Catalogue
from ml.data.records import Movie
from ml.durable import sync_folder, write_durably
from ml.errors import ArtifactError

T = TypeVar("T")

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
# The only classes that a manifest can name. Their names and fields are part of the format.
PARTS = {
    part.__name__: part
    for part in (
        Blend,
        Classifier,
        Content,
        Factors,
        Layer,
        NaiveBayes,
        Neighbours,
        NextWatch,
        Slots,
    )
}


def write(folder: Path, contents: dict[str, Any]) -> None:
    if folder.exists():
        raise ArtifactError(f"{folder} already exists. Save the model under a new name.")
    draft = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}.draft")
    try:
        draft.mkdir(parents=True)
        writer = _Writer(draft)
        body = {"model": writer.describe(contents, ()), "files": writer.checksums}
        manifest = {"format": FORMAT_VERSION, "sha256": _digest(body), **body}
        write_durably(draft / MANIFEST, lambda file: file.write(json.dumps(manifest).encode()))
        sync_folder(draft)
        draft.rename(folder)
        sync_folder(folder.parent)
    except (OSError, ValueError) as error:  # The latter for a number that is not finite.
        raise ArtifactError(f"Cannot save the model to {folder}: {error}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read(folder: Path, kind: type[T]) -> T:
    """Open what `write` was given, as the fields of `kind`."""
    manifest = read_manifest(folder)
    try:
        return _build(kind, _contents(folder, manifest))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ArtifactError(
            f"{folder / MANIFEST} describes no model that this release can use: {cause}. "
            "Train it again."
        ) from error


def _contents(folder: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    files = manifest["files"]
    with ThreadPoolExecutor() as pool:  # Checksums are most of a start.
        list(pool.map(_verify, map(folder.joinpath, files), files.values()))
    # One at a time: NumPy parses headers with `ast`, which is not thread-safe in Python 3.11.
    arrays = {name: _read_array(folder / name) for name in files}

    def rebuild(node: Any) -> Any:
        match node:
            case {"$array": name}:
                return arrays[name]
            case {"$movies": rows}:
                return Catalogue(Movie(**row | {"genres": tuple(row["genres"])}) for row in rows)
            case {"$part": name, **rest}:
                return _build(PARTS[name], rebuild(rest))
            case dict():
                return {key: rebuild(value) for key, value in node.items()}
        return node

    contents: dict[str, Any] = rebuild(manifest["model"])
    return contents


def _build(kind: type[T], members: dict[str, Any]) -> T:
    built = kind(**members)
    hints = get_type_hints(kind)
    for name, value in members.items():
        expected = get_origin(hints[name]) or hints[name]
        if expected is SignalSource:
            fits = isinstance(value, Blend | NaiveBayes)
        elif expected is float:
            fits = isinstance(value, int | float)
        else:
            fits = not isinstance(expected, type) or isinstance(value, expected)
        if not fits:
            raise TypeError(f"{kind.__name__}.{name} is of type {type(value).__name__}")
    return built


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT_VERSION:
            raise ArtifactError(f"{folder} is from a newer release of Matinee. Upgrade to use it.")
        sound = manifest["sha256"] == _digest({key: manifest[key] for key in ("model", "files")})
    except OSError as error:
        raise ArtifactError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError):
        sound = False
    if not sound:
        raise ArtifactError(f"{path} is cut off or corrupt.")
    return manifest


class _Writer:
    """Turns a model into JSON, writing each array to a file of its own as it is met."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checksums: dict[str, str] = {}
        self._file_of: dict[int, str] = {}  # Parts share arrays, which are written once.

    def describe(self, value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, np.ndarray):
            return {"$array": self._file_of.get(id(value)) or self._write(value, path)}
        if isinstance(value, Catalogue):
            return {"$movies": [asdict(movie) for movie in value.movies]}
        if type(value) in PARTS.values():
            members = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"$part": type(value).__name__} | self.describe(members, path)
        if isinstance(value, dict):
            return {key: self.describe(item, (*path, key)) for key, item in value.items()}
        return value

    def _write(self, array: np.ndarray, path: tuple[str, ...]) -> str:
        name = self._file_of[id(array)] = ".".join((*path, "npy"))
        array = _finite(np.ascontiguousarray(array), name)

        def fill(file: IO[bytes]) -> None:
            # Unlike np.save, a plain write says "No space left on device" when that is the cause.
            header = np.lib.format.header_data_from_array_1_0(array)
            np.lib.format.write_array_header_1_0(file, header)
            file.write(array.data)

        write_durably(self.folder / name, fill)
        (self.folder / name).chmod(0o444)  # Changing a mapped file would crash its readers.
        self.checksums[name] = _file_digest(self.folder / name)
        return name


def _verify(path: Path, checksum: str) -> None:
    try:
        if _file_digest(path) != checksum:
            raise ArtifactError(f"{path} is cut off or corrupt.")
    except OSError as error:
        raise ArtifactError(f"Cannot read {path}: {error.strerror}.") from error


def _read_array(path: Path) -> np.ndarray:
    try:
        # Mapped, so that workers share one copy; a plain view indexes faster than np.memmap.
        return _finite(np.asarray(np.load(path, mmap_mode="r", allow_pickle=False)), path.name)
    except OSError as error:
        raise ArtifactError(f"Cannot read {path}: {error.strerror}.") from error


def _finite(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"{name} holds numbers that are not finite")
    return array


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, allow_nan=False).encode()).hexdigest()
