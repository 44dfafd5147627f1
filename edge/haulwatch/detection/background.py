"""What a camera sees when nothing passes."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from haulwatch.detection.detector import Traits
from haulwatch.video.frames import Frame
from haulwatch.video.timing import GLANCE_INTERVAL_S, Pace

# Long against a fish's pause at the rail, short against a change in the light.
MEMORY_S = 5.0
RUNNING_MEDIAN_SAMPLES = 25
MAX_MEDIAN_SAMPLES = 64
FIRST_S, MAX_FIRST_FRAMES, FIRST_SAMPLES = 1.6, 32, 6


class RunningBackground:
    """A mean of recent pictures that fades by stream time, so the frame rate does not change it.

    As a `median` it is that of the last ten seconds, in which a passing fish leaves no trail.
    """

    def __init__(self, size: tuple[int, int], median: bool = False, memory_s: float = MEMORY_S) -> None:
        self.size, self._median, self._memory_s = size, median, memory_s
        self._pace = Pace(GLANCE_INTERVAL_S)
        self._recent: deque[np.ndarray] = deque(maxlen=RUNNING_MEDIAN_SAMPLES)
        self._pictures = 0
        self._time_s = 0.0
        self._levels: np.ndarray = np.empty(0)
        self.picture: np.ndarray = np.empty(0)

    def take_in(self, frame: Frame) -> np.ndarray | None:
        """Offer each frame in order. Returns the thumbnail of one that was due, and `picture` is then a new array."""
        if not self._pace.is_due(frame.time_s):
            return None
        thumbnail = frame.thumbnail(*self.size)
        if self._median:
            self._recent.append(thumbnail)
            self.picture = median_of(self._recent)
            return thumbnail
        self._pictures += 1
        if self._pictures == 1:
            self._levels = thumbnail.astype(np.float32)
        share = max(1 / self._pictures, min((frame.time_s - self._time_s) / self._memory_s, 1))
        cv2.accumulateWeighted(thumbnail, self._levels, share)
        self._time_s, self.picture = frame.time_s, cv2.convertScaleAbs(self._levels)
        return thumbnail

    def view(self, frame: Frame) -> np.ndarray:
        """For a caller that looks at every frame."""
        thumbnail = self.take_in(frame)
        return view_of(frame, self.picture, thumbnail)


def view_of(frame: Frame, background: np.ndarray, thumbnail: np.ndarray | None = None) -> np.ndarray:
    """A detector's input: (H, W, 6), the picture's RGB and then the background's."""
    height, width, _ = background.shape
    picture = frame.thumbnail(width, height) if thumbnail is None else thumbnail
    view = np.empty((height, width, 6), np.uint8)
    layers = [picture, background if frame.background is None else frame.background]
    cv2.mixChannels(layers, [view], [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5])
    return view


def with_a_first_background(frames: Iterator[Frame], traits: Traits) -> Iterator[Frame]:
    """A running background begins as the first picture, fish and all. So the first frames get their own median."""
    first: deque[Frame] = deque()
    for frame in frames:
        first.append(frame)
        if frame.time_s - first[0].time_s >= FIRST_S or len(first) >= MAX_FIRST_FRAMES:
            break
    median = clip_median(list(first)[:: len(first) // FIRST_SAMPLES + 1], traits.size_for(first[0])) if first else None
    while first:
        yield replace(first.popleft(), background=median)
    yield from frames


def clip_median(frames: Iterable[Frame], size: tuple[int, int]) -> np.ndarray:
    """Each pixel's median over evenly spaced frames of a whole clip."""
    samples, stride = list[np.ndarray](), 1
    for number, frame in enumerate(frames):
        if number % stride == 0:
            samples.append(frame.thumbnail(*size))
        if len(samples) > MAX_MEDIAN_SAMPLES:
            samples, stride = samples[::2], 2 * stride
    return median_of(samples)


def median_of(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """Found a bit at a time, from the highest, which is far faster than numpy's sorting."""
    stack, median = np.stack(pictures), np.zeros_like(pictures[0])
    for bit in 2 ** np.arange(7, -1, -1, dtype=np.uint8):
        median |= bit * ((stack >= median | bit).view(np.uint8).sum(0, np.uint8) > len(stack) // 2)
    return median
