"""A camera's last seconds, still compressed, from which clips are cut with no encoding."""

import io
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import av

from haulwatch.video.clips import LEAD_IN_S, MAX_CLIP_S

KEPT_S = 30.0
MAX_KEPT_BYTES = 32_000_000
_TICK = Fraction(1, 90_000)
_TYPICAL_STEP, _LONGEST_STEP = 6_000, 2 * 90_000


class TransportStream:
    """Rewraps packets as MPEG-TS, which can be cut at any key frame, and mends their timestamps on the way."""

    def __init__(self, stream: av.VideoStream, write: Callable[[bytes], object]) -> None:
        self.write = write
        sink: Any = self
        self._container = av.open(sink, "w", format="mpegts", container_options={"flush_packets": "1"})
        self._stream = self._container.add_stream_from_template(stream)
        self._shift = 0
        self._last_dts = 0

    def add(self, packet: av.Packet) -> None:
        """Changes the packet, so decode it first."""
        dts = packet.pts if packet.dts is None else packet.dts
        ticks = (packet.time_base or _TICK) / _TICK
        delay = max(0, round(((packet.pts or 0) - dts) * ticks)) if dts is not None else 0
        dts = round((dts or 0) * ticks)
        if not 0 < dts + self._shift - self._last_dts <= _LONGEST_STEP:
            self._shift = self._last_dts + _TYPICAL_STEP - dts
        self._last_dts = dts + self._shift
        packet.stream, packet.time_base, packet.duration = self._stream, _TICK, 0
        packet.dts, packet.pts = self._last_dts, self._last_dts + min(delay, _LONGEST_STEP)
        # One bad packet spoils a clip at worst, and must not cost the connection.
        with suppress(av.FFmpegError):
            self._container.mux(packet)

    def close(self) -> None:
        with suppress(av.FFmpegError, OSError):
            self._container.close()


@dataclass
class _Run:
    """A key frame and the frames that depend on it."""

    start_s: float
    content: bytearray = field(default_factory=bytearray)


class RecentFootage:
    """One connection's footage. Its thread adds to it, and any other may cut from it."""

    def __init__(self) -> None:
        self._runs: deque[_Run] = deque()

    def begin_run(self, time_s: float) -> None:
        self._runs.append(_Run(time_s))
        while len(self._runs) > 1 and (time_s - self._runs[1].start_s > KEPT_S or self.size_bytes > MAX_KEPT_BYTES):
            self._runs.popleft()

    def write(self, content: bytes) -> None:
        if self._runs and len(self._runs[-1].content) < MAX_KEPT_BYTES:
            self._runs[-1].content += content

    @property
    def size_bytes(self) -> int:
        return sum(len(run.content) for run in self._runs.copy())

    def cut(self, start_s: float, end_s: float) -> bytes:
        """MPEG-TS from the last key frame before `start_s`. A long passage keeps its end, which shows the outcome."""
        runs = [run for run in self._runs.copy() if run.start_s <= end_s]
        from_s = max(start_s - LEAD_IN_S, end_s - MAX_CLIP_S)
        first = max((n for n, run in enumerate(runs) if run.start_s <= from_s), default=0)
        return b"".join(bytes(run.content) for run in runs[first:])


def as_mp4(transport_stream: bytes) -> bytes:
    """Empty where the footage is too damaged to rewrap."""
    result = io.BytesIO()
    try:
        with av.open(io.BytesIO(transport_stream), "r", "mpegts") as source, av.open(result, "w", "mp4") as target:
            stream, origin = target.add_stream_from_template(source.streams.video[0]), None
            for packet in source.demux(video=0):
                if packet.dts is not None and packet.pts is not None:
                    origin = packet.pts if origin is None else origin
                    packet.stream, packet.dts, packet.pts = stream, packet.dts - origin, packet.pts - origin
                    target.mux(packet)
    except (av.FFmpegError, IndexError):
        return b""
    return result.getvalue()
