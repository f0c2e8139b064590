"""Keep a training's peak memory near what it really holds."""

import ctypes
import platform


def release_freed() -> None:
    """glibc keeps freed arrays of up to 32 MB for reuse, though no large table can use them."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
