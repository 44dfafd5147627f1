"""A camera's last seconds, still compressed, for clips to be cut from."""

from collections import deque
from dataclasses import dataclass, field

from haulwatch.video.clips import Piece, clip_start_s

KEPT_S = 30.0
MAX_KEPT_BYTES = 32_000_000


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

    def around(self, start_s: float, end_s: float) -> Piece | None:
        """From the last key frame before a fish that was seen between those times."""
        runs = [run for run in self._runs.copy() if run.start_s <= end_s]
        runs = runs[max((n for n, run in enumerate(runs) if run.start_s <= clip_start_s(start_s, end_s)), default=0) :]
        return Piece(b"".join(bytes(run.content) for run in runs), runs[0].start_s) if runs else None
