"""Listening to a GPS receiver over a serial line, TCP, UDP, gpsd or a file."""

import ipaddress
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from datetime import date, datetime
from pathlib import Path
from urllib.parse import urlsplit

import serial

from haulwatch.formats.config import GpsSettings
from haulwatch.position.clock import Clock
from haulwatch.position.nmea import Fix, read_fixes
from haulwatch.position.track import Place, place_at

SILENCE_S = 5.0
RETRY_S = 1.0
# A longer pause in a recorded log is cut short.
MAX_PAUSE_S = 300.0
GPSD_PORT = 2947
# With this, gpsd sends NMEA whatever the receiver itself speaks.
GPSD_WATCH = b'?WATCH={"enable":true,"nmea":true};\n'
MAX_LINE_BYTES, MAX_SENDERS = 4096, 64


class Receiver:
    """Keeps the last minutes' fixes, sets the clock, and reconnects for ever. `fault` says what last went wrong."""

    def __init__(self, settings: GpsSettings, clock: Clock) -> None:
        self.fault = "no fix yet" if settings.source else "no GPS in the config"
        self._settings = settings
        self._clock = clock
        self._fixes: deque[tuple[float, Place]] = deque(maxlen=2000)
        self._stopping = threading.Event()

    def __enter__(self) -> "Receiver":
        if self._settings.source:
            threading.Thread(target=self._listen, args=(self._settings.source,), name="gps", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()

    def place_at(self, time_s: float) -> Place | None:
        """At that monotonic time."""
        return place_at(list(self._fixes.copy()), time_s, self._settings.max_age_s)

    def _listen(self, source: str) -> None:
        last: Fix | None = None
        while not self._stopping.is_set():
            try:
                with closing(self._lines(source)) as lines:
                    fixes = read_fixes(lines)
                    for fix in self._at_their_own_pace(fixes) if Path(source).is_file() else fixes:
                        if self._stopping.is_set():
                            return
                        # A multiplexer may repeat its last fix for ever once the receiver has died.
                        if (
                            last is None
                            or fix.time_of_day is None
                            or (fix.time_of_day, fix.day) != (last.time_of_day, last.day)
                        ):
                            self._take(fix)
                        last = fix
                self.fault = "the receiver fell silent"
            except OSError as error:
                self.fault = error.strerror or str(error)
            self._stopping.wait(RETRY_S)

    def _at_their_own_pace(self, fixes: Iterable[Fix]) -> Iterator[Fix]:
        """For a recorded log. One that another program is still writing is never held back by more than a silence."""
        due_s, last = time.monotonic(), None
        for fix in fixes:
            if fix.time_of_day:
                due_s, last = max(due_s + _seconds_between(last, fix), time.monotonic() - SILENCE_S), fix
                self._stopping.wait(max(due_s - time.monotonic(), 0))
            yield fix

    def _take(self, fix: Fix) -> None:
        self._fixes.append((self._clock.monotonic(), Place(fix.latitude, fix.longitude)))
        self.fault = "the last fix is stale"
        if fix.utc:
            self._clock.hear(fix.utc)

    def _lines(self, source: str) -> Generator[bytes, None, None]:
        address = urlsplit(source)
        if address.scheme in ("tcp", "gpsd"):
            with socket.create_connection(
                (address.hostname or "localhost", address.port or GPSD_PORT), SILENCE_S
            ) as link:
                if address.scheme == "gpsd":
                    link.sendall(GPSD_WATCH)
                with link.makefile("rb") as stream:
                    yield from iter(lambda: stream.readline(MAX_LINE_BYTES), b"")
        elif address.scheme == "udp":
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
                link.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                link.settimeout(SILENCE_S)
                link.bind((address.hostname or "", address.port or 0))
                if (host := address.hostname) and _is_multicast(host):
                    membership = socket.inet_aton(host) + socket.inet_aton("0.0.0.0")
                    link.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
                yield from whole_lines(iter(lambda: link.recvfrom(65535), None))
        elif Path(source).is_file():
            with Path(source).open("rb") as file:
                # At its end, wait for another program to add to it.
                while (line := file.readline(MAX_LINE_BYTES)) or not self._stopping.wait(0.2):
                    yield line
        else:
            with serial.Serial(source, self._settings.baud, timeout=SILENCE_S) as port:
                yield from iter(lambda: port.readline(MAX_LINE_BYTES), b"")


def _is_multicast(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.IPv4Address(host).is_multicast
    return False


def whole_lines(datagrams: Iterable[tuple[bytes, object]]) -> Iterator[bytes]:
    """Each comes with its sender. One may end a sentence with no line break, or stop in the middle of one."""
    begun: dict[object, bytes] = {}
    for content, sender in datagrams:
        *lines, last = (begun.pop(sender, b"") + content).replace(b"$", b"\n$").split(b"\n")
        if re.search(rb"\*[0-9A-Fa-f]{2}\s*$|\r$", last):
            lines.append(last)
        elif last and len(begun) < MAX_SENDERS:
            begun[sender] = last[:MAX_LINE_BYTES]
        yield from lines


def _seconds_between(earlier: Fix | None, later: Fix) -> float:
    if earlier is None or earlier.time_of_day is None or later.time_of_day is None:
        return 0
    step = datetime.combine(date.min, later.time_of_day) - datetime.combine(date.min, earlier.time_of_day)
    return min(max(step.total_seconds(), 0), MAX_PAUSE_S)
