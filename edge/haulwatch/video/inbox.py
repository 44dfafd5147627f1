"""Cameras' frames on their way to the pipeline."""

import threading
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from haulwatch.video.frames import Break, Frame

MAX_WAITING_A_CAMERA = 16
# A batch that is not full goes after this long.
BATCH_DEADLINE_S = 0.06
OVERLOAD_ENDS_AFTER_S = 2.0


@dataclass(frozen=True)
class Overload:
    since_s: float
    last_skipped_s: float
    skipped: int


class Inbox:
    """Cameras never wait. When the pipeline falls behind, each camera's waiting frames are thinned evenly."""

    def __init__(self, batch_size: int) -> None:
        self.skipped = Counter[str]()
        self.overloads: dict[str, Overload] = {}
        self._batch_size = batch_size
        self._waiting: dict[str, list[Frame | Break]] = defaultdict(list)
        self._changed = threading.Condition()

    def put(self, event: Frame | Break) -> None:
        with self._changed:
            waiting = self._waiting[event.camera]
            waiting.append(event)
            if sum(isinstance(each, Frame) for each in waiting) > MAX_WAITING_A_CAMERA:
                self._thin(waiting)
            self._changed.notify()

    def take(self) -> list[Frame | Break]:
        """The cameras take turns, so a fast one cannot starve a slow one. Empty if nothing came in time."""
        batch: list[Frame | Break] = []
        with self._changed:
            self._changed.wait_for(lambda: sum(map(len, self._waiting.values())) >= self._batch_size, BATCH_DEADLINE_S)
            while len(batch) < self._batch_size and any(self._waiting.values()):
                camera = next(camera for camera, waiting in self._waiting.items() if waiting)
                batch.append(self._waiting[camera].pop(0))
                self._waiting[camera] = self._waiting.pop(camera)
        return batch

    def _thin(self, waiting: list[Frame | Break]) -> None:
        """Skip the frame whose loss leaves the shortest hole."""
        frames = [(position, each) for position, each in enumerate(waiting) if isinstance(each, Frame)]
        middle = min(range(1, len(frames) - 1), key=lambda n: frames[n + 1][1].time_s - frames[n - 1][1].time_s)
        position, frame = frames[middle]
        del waiting[position]
        self.skipped[frame.camera] += 1
        newest_s, overload = frames[-1][1].time_s, self.overloads.get(frame.camera)
        if overload is None or newest_s - overload.last_skipped_s > OVERLOAD_ENDS_AFTER_S:
            overload = Overload(frames[0][1].time_s, newest_s, 0)
        self.overloads[frame.camera] = replace(overload, last_skipped_s=newest_s, skipped=overload.skipped + 1)
