"""This process: its cores and memory, where its time goes, and the systemd that may have started it."""

import ctypes
import os
import platform
import socket
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def release_freed_memory() -> None:
    """glibc would otherwise hold it for ever."""
    if _LIBC:
        _LIBC.malloc_trim(0)


class Stopwatch:
    """Stages run on different threads, so their times overlap. Each stage belongs to one thread."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - started


def is_a_service() -> bool:
    return "NOTIFY_SOCKET" in os.environ


def notify(*assignments: str) -> None:
    """Tell systemd how the service is doing, by the protocol of sd_notify(3). Does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.setblocking(False)
            # An address that starts with @ is in the abstract namespace.
            link.sendto("\n".join(assignments).encode(), "\0" + address[1:] if address[0] == "@" else address)
