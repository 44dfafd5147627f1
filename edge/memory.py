"""Handing freed memory back to the system."""

import ctypes
import platform

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def release_freed_memory() -> None:
    """glibc would otherwise hold it for ever."""
    if _LIBC:
        _LIBC.malloc_trim(0)
