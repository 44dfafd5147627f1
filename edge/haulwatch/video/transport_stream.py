"""A camera's packets as MPEG-TS, which can be piped to a decoder or cut at any key frame."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av

_TICK = Fraction(1, 90_000)
_LONGEST_STEP = 2 * 90_000


class TransportStream:
    """Mends their timestamps on the way."""

    def __init__(self, stream: av.VideoStream, write: Callable[[bytes], object], fps: float = 15) -> None:
        self.write = write
        sink: Any = self
        self._container = av.open(sink, "w", format="mpegts", container_options={"flush_packets": "1"})
        self._stream = self._container.add_stream_from_template(stream)
        self._usual_step = round(1 / fps / _TICK)
        self._shift = 0
        self._last_dts = 0

    def add(self, packet: av.Packet) -> None:
        """Changes the packet, so decode it first."""
        if not packet.size:
            return
        dts = packet.pts if packet.dts is None else packet.dts
        ticks = (packet.time_base or _TICK) / _TICK
        delay = max(0, round(((packet.pts or 0) - dts) * ticks)) if dts is not None else 0
        dts = round((dts or 0) * ticks)
        if not 0 < dts + self._shift - self._last_dts <= _LONGEST_STEP:
            self._shift = self._last_dts + self._usual_step - dts
        self._last_dts = dts + self._shift
        packet.stream, packet.time_base, packet.duration = self._stream, _TICK, 0
        packet.dts, packet.pts = self._last_dts, self._last_dts + min(delay, _LONGEST_STEP)
        # One bad packet spoils a clip at worst, and must not cost the connection.
        with suppress(av.FFmpegError):
            self._container.mux(packet)

    def close(self) -> None:
        with suppress(av.FFmpegError, OSError):
            self._container.close()
