"""A model on disk: a folder of .npy arrays and a JSON manifest. Opening one runs no code."""

import hashlib
import io
import json
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from ml.durable import remove_folder, sync_folder, write_durably
from ml.errors import ArtifactError
from ml.recommender import format_1

T = TypeVar("T")

FORMAT_VERSION = 2
MANIFEST = "manifest.json"


def write(folder: Path, contents: dict[str, Any]) -> None:
    """`contents` holds arrays, dataclasses, and what JSON can."""
    if folder.exists():
        raise ArtifactError(f"{folder} already exists. Save the model under a new name.")
    draft = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}.draft")
    try:
        draft.mkdir(parents=True)
        arrays: dict[int, tuple[str, np.ndarray]] = {}
        body = {"model": _describe(contents, (), arrays)}
        with ThreadPoolExecutor() as pool:  # Some are checksummed while others wait for the disk.
            jobs = {name: pool.submit(_write_array, draft / name, a) for name, a in arrays.values()}
        body["files"] = {name: job.result() for name, job in jobs.items()}
        manifest = {"format": FORMAT_VERSION, "sha256": _digest(body), **body}
        write_durably(draft / MANIFEST, lambda file: file.write(json.dumps(manifest).encode()))
        sync_folder(draft)
        draft.rename(folder)
        sync_folder(folder.parent)
    except (OSError, ValueError) as error:  # The latter for a number that is not finite.
        raise ArtifactError(f"Cannot save the model to {folder}: {error}.") from error
    finally:
        remove_folder(draft)


def read(folder: Path, build: Callable[[dict[str, Any]], T]) -> T:
    """Hand `build` the contents, in the present format, with dicts in place of dataclasses."""
    manifest = read_manifest(folder)
    try:
        files = manifest["files"]
        with ThreadPoolExecutor() as pool:  # Checksums are most of a start.
            list(pool.map(_verify, map(folder.joinpath, files), files.values()))
        # One at a time: NumPy parses headers with `ast`, which is not thread-safe in Python 3.11.
        contents = _with_arrays(manifest["model"], {n: _read_array(folder / n) for n in files})
        return build(format_1.convert(contents) if manifest["format"] == 1 else contents)
    except OSError as error:
        raise ArtifactError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ArtifactError(
            f"{folder / MANIFEST} describes no model that this release can use: {_cause(error)}. "
            "Train it again."
        ) from error


def as_type(kind: Any, described: Any) -> Any:
    """Rebuild dataclasses. A field that is missing, unknown or of another type is an error."""
    return _adapter(kind).validate_python([described])[0]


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


def _describe(value: Any, path: tuple[str, ...], arrays: dict[int, tuple[str, np.ndarray]]) -> Any:
    """Turn it into JSON. Each array is named, and put in `arrays` once, however many share it."""
    if isinstance(value, np.ndarray):
        return {"$array": arrays.setdefault(id(value), (".".join((*path, "npy")), value))[0]}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _describe(item, (*path, key), arrays) for key, item in value.items()}
    if isinstance(value, list):
        return [_describe(item, (*path, str(at)), arrays) for at, item in enumerate(value)]
    return value


def _write_array(path: Path, array: np.ndarray) -> str:
    """Return the file's checksum."""
    array, header = _finite(np.ascontiguousarray(array), path.name), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    # Unlike np.save, a plain write says "No space left on device" when that is the cause.
    write_durably(path, lambda file: file.writelines([header.getvalue(), array.data]))
    path.chmod(0o444)  # Changing a mapped file would crash its readers.
    checksum = hashlib.sha256(header.getvalue())
    checksum.update(array.data)
    return checksum.hexdigest()


def _with_arrays(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    match node:
        case {"$array": name}:
            return arrays[name]
        case dict():
            return {key: _with_arrays(value, arrays) for key, value in node.items()}
    return node


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # In a list, since only then do plain dataclasses take this config.
    return TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True, extra="forbid"))


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return f"{'.'.join(map(str, problem['loc'][1:]))}: {problem['msg']}"
    return f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)


def _verify(path: Path, checksum: str) -> None:
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != checksum:
            raise ArtifactError(f"{path} is cut off or corrupt.")


def _read_array(path: Path) -> np.ndarray:
    # Mapped, so that workers share one copy; a plain view indexes faster than np.memmap.
    return _finite(np.asarray(np.load(path, mmap_mode="r", allow_pickle=False)), path.name)


def _finite(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"{name} holds numbers that are not finite")
    return array


def _digest(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, allow_nan=False).encode()).hexdigest()
