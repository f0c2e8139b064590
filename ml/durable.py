"""Writes that survive a power cut, and their removal."""

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO


def sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync leaves the data in the drive's own cache.
        import fcntl

        with suppress(OSError):  # Not every file system has it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def write_durably(path: Path, fill: Callable[[IO[bytes]], object]) -> None:
    with path.open("wb") as file:
        fill(file)
        file.flush()
        sync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make new names in a folder survive a power cut. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def remove_folder(folder: Path) -> None:
    """Remove as much as can be removed now."""
    for path in folder.glob("*"):
        with suppress(OSError):
            if path.is_file() and not path.is_symlink():
                path.chmod(0o644)  # Windows deletes no read-only file.
    shutil.rmtree(folder, ignore_errors=True)
