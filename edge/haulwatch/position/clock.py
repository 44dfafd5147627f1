"""UTC for a moment of monotonic time, with how far it can be trusted."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from haulwatch.formats.times import unix_s_of, utc_text
from haulwatch.position.nmea import ROLL_OVER

# No true time is earlier than this software.
EARLIEST_S = datetime(2027, 1, 1, tzinfo=timezone.utc).timestamp()
GPS_FRESH_S = 60.0
ROLL_OVER_MATCH_S = 366 * 86400
Trust = Literal["gps", "gps-held", "system", "system-held", "none"]


@dataclass(frozen=True)
class Moment:
    """`time_s` is monotonic, and orders the moments of one boot. `utc` is ISO 8601, or None."""

    boot_id: str
    time_s: float
    utc: str | None
    utc_trust: str

    def seconds_since(self, earlier: "Moment") -> float | None:
        if self.boot_id == earlier.boot_id:
            return self.time_s - earlier.time_s
        if self.utc and earlier.utc and self.utc >= earlier.utc:
            return round(unix_s_of(self.utc) - unix_s_of(earlier.utc), 3)
        return None


def this_boot() -> str:
    """Where the kernel has no boot id, each start counts as a boot."""
    path = Path("/proc/sys/kernel/random/boot_id")
    return path.read_text().strip() if path.exists() else str(uuid.uuid4())


class Clock:
    """Prefers the satellites to the system clock, and carries the last good time on by the monotonic clock."""

    def __init__(
        self, boot_id: str, wall: Callable[[], float] = time.time, monotonic: Callable[[], float] = time.monotonic
    ) -> None:
        self.boot_id = boot_id
        self.monotonic = monotonic
        self._wall = wall
        self._gps: tuple[float, float] | None = None
        self._system_offset_s: float | None = None

    def hear(self, gps_utc: datetime) -> None:
        """A date from before this software is a rolled-over week count, if that explains it."""
        gps_s, wall_s, now_s = gps_utc.timestamp(), self._wall(), self.monotonic()
        if gps_s < EARLIEST_S:
            gps_s = EARLIEST_S + (gps_s - EARLIEST_S) % ROLL_OVER.total_seconds()
            if wall_s >= EARLIEST_S and abs(gps_s - wall_s) > ROLL_OVER_MATCH_S:
                return
        self._gps = gps_s - now_s, now_s

    def at(self, time_s: float) -> Moment:
        offset_s, trust = self._offset()
        utc = None if offset_s is None else utc_text(time_s + offset_s)
        return Moment(self.boot_id, round(time_s, 3), utc, trust)

    def now(self) -> Moment:
        return self.at(self.monotonic())

    def system_error_s(self) -> float | None:
        """How far the system clock is ahead of the satellites."""
        return self._wall() - self.monotonic() - self._gps[0] if self._gps else None

    def _offset(self) -> tuple[float | None, Trust]:
        now_s, wall_s = self.monotonic(), self._wall()
        if self._gps:
            offset_s, heard_s = self._gps
            return offset_s, "gps" if now_s - heard_s <= GPS_FRESH_S else "gps-held"
        if wall_s >= EARLIEST_S:
            self._system_offset_s = wall_s - now_s
            return self._system_offset_s, "system"
        return self._system_offset_s, "none" if self._system_offset_s is None else "system-held"
