"""A camera's last seconds, kept in memory for clips and reels."""

from collections import deque
from dataclasses import dataclass, field

import av

from haulwatch.video.clips import Piece, clip_start_s

KEPT_S = 30.0
MAX_KEPT_BYTES = 32_000_000


@dataclass
class Run:
    """A key frame and the frames that depend on it. `pts` is its timestamp from the camera, and `stream_s` in here.

    `start_s` is when it arrived. Once its picture has been timed, it is that time, and `size` is the picture's.
    """

    number: int
    start_s: float
    pts: int | None
    stream_s: float | None = None
    size: tuple[int, int] | None = None
    content: bytearray = field(default_factory=bytearray)


class RecentFootage:
    """One connection's footage. Its thread adds to it, and any other may cut from it."""

    def __init__(self) -> None:
        self._runs: deque[Run] = deque()

    def begin_run(self, time_s: float, pts: int | None) -> Run:
        self._runs.append(Run(self._runs[-1].number + 1 if self._runs else 0, time_s, pts))
        while len(self._runs) > 1 and (time_s - self._runs[1].start_s > KEPT_S or self.size_bytes > MAX_KEPT_BYTES):
            self._runs.popleft()
        return self._runs[-1]

    def time_run(self, key_frame: av.VideoFrame, time_s: float) -> None:
        """Puts its run on the clock of the observations."""
        for run in reversed(self._runs.copy()):
            if run.size is None and key_frame.pts is not None and run.pts == key_frame.pts:
                run.start_s, run.size = time_s, (key_frame.width, key_frame.height)
                return

    def runs_from(self, number: int) -> list[Run]:
        """Those that are still kept."""
        return [run for run in self._runs.copy() if run.number >= number]

    def write(self, content: bytes) -> None:
        if self._runs and len(self._runs[-1].content) < MAX_KEPT_BYTES:
            self._runs[-1].content += content

    @property
    def size_bytes(self) -> int:
        return sum(len(run.content) for run in self._runs.copy())

    def around(self, start_s: float, end_s: float) -> Piece | None:
        """From the last key frame before a fish that was seen between those times."""
        runs = [run for run in self._runs.copy() if run.start_s <= end_s]
        runs = runs[max((n for n, run in enumerate(runs) if run.start_s <= clip_start_s(start_s, end_s)), default=0) :]
        return Piece(b"".join(bytes(run.content) for run in runs), runs[0].start_s) if runs else None
