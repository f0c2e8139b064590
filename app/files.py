"""Write files so that no reader, and no crash, ever sees half of one, and no data is lost."""

import os
import secrets
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import ReadWriteLock

from ml.durable import sync, sync_folder
from ml.errors import DataError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise DataError(f"Cannot write {path}: it is not a regular file.")
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")
    try:
        yield draft
        with draft.open("rb+") as file:
            sync(file.fileno())
        draft.replace(path)
        sync_folder(path.parent)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, whose files move into `path` if the block succeeds."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise DataError(f"{path} is in use. Name a new or empty folder.")
    path.mkdir(parents=True, exist_ok=True, mode=0o700)
    with TemporaryDirectory(dir=path, prefix=".draft") as draft:
        yield Path(draft)
        for file in Path(draft).iterdir():
            file.rename(path / file.name)


def in_use(home: Path) -> ReadWriteLock:
    """Each worker that serves a home holds this lock shared. It dies with its process."""
    require_writable(home)
    home.mkdir(parents=True, exist_ok=True)
    return ReadWriteLock(home / ".in-use.lock", is_singleton=False)


def require_writable(folder: Path) -> None:
    """Refuse, before any work, a folder of Matinee's whose files this user could not write."""
    if os.name != "posix":  # Elsewhere, `access` does not know.
        return
    # Path.exists raises where a folder cannot be entered.
    nearest = next(filter(os.path.exists, (folder, *folder.parents)))
    # A command that was run as root may have left these.
    inside = chain.from_iterable(map(folder.glob, (".*.lock", "matinee.db", "matinee.db-*")))
    for path in chain([nearest], inside):
        if not os.access(path, os.W_OK) and path.exists():
            user, name = os.getuid(), shlex.quote(str(folder))
            raise DataError(
                f"User {user} cannot write {path}. Choose another folder, or run as root:\n"
                f"  mkdir -p {name} && chown -R {user} {name} && chmod u+rwx {name}\n"
                "A container's volume must not be read-only, and its owner is changed on the "
                "host. In Kubernetes, set the pod's securityContext.fsGroup."
            )


def require_expendable(path: Path, *needed: Path) -> None:
    """Refuse to write a result over a database, or over or into any of the `needed` paths."""
    if any(path.resolve().is_relative_to(other.resolve()) for other in needed):
        raise DataError(f"{path} is needed by this command or its home. Name another file.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(15) == b"SQLite format 3":
                raise DataError(f"{path} is a database. Name another file.")
