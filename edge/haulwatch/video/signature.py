"""What a video's pictures did, in a hundred bytes a second: enough to know them again after any copying.

A fixed camera shows much the same scene all day, so it is the changes that tell one moment from another.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.formats.terms import Cause
from haulwatch.video.frames import Frame, Unwatched

# In cells. Cameras print the time along the top or the bottom, so that many rows are left off each.
SIZE, MARGIN = (32, 18), 2
CELLS = SIZE[0] * (SIZE[1] - 2 * MARGIN)
STEP_S = 0.1
PATTERNS = 8
# Each change is taken over this many steps on either side, so that it hardly matters where the steps fall.
REACH = 1
# Between frames farther apart than this, nothing is known of the changes.
LONGEST_STEP_S = 1.1
EDGE_S, EDGE_STEP_S = 1.8, 0.06
# A change of under half a level in each cell.
NOISE = 12
HABITS, MAX_SAMPLES = 8, 96
# Black and white cells. Stored signatures were made with them, and NumPy never changes this generator.
_PATTERNS = np.array([np.random.RandomState(n).permutation(CELLS) % 2 - 0.5 for n in range(PATTERNS)], np.float32)


@dataclass(frozen=True, eq=False)
class Signature:
    """`changes` is (steps, PATTERNS) int8, and 0 where nothing is known.

    `opening` has the tiny pictures of the first moments, at `opening_s`. `closing` is the last picture, at `closing_s`,
    and `usual` is the mean of them all. `habits` are the ways in which they most often differ from that, as the vessel
    rolls or the crew moves, each as long as its usual amount.
    """

    changes: np.ndarray
    opening: np.ndarray
    opening_s: np.ndarray
    closing: np.ndarray
    closing_s: np.ndarray
    usual: np.ndarray
    habits: np.ndarray

    def as_bytes(self) -> bytes:
        np.savez_compressed(content := io.BytesIO(), **vars(self))
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Signature":
        with np.load(io.BytesIO(content)) as stored:
            return cls(**stored)


class Signer:
    """Offer it each of a file's frames, in order."""

    def __init__(self) -> None:
        self._rows = bytearray()
        self._opening: list[tuple[float, np.ndarray]] = []
        self._closing: np.ndarray = np.empty(0)
        self._sum = np.zeros(CELLS)
        self._samples: list[np.ndarray] = []
        self._seen, self._stride = 0, 1

    def see(self, frame: Frame) -> None:
        tiny = cv2.resize(frame.sampled(5 * SIZE[0], 5 * SIZE[1]), SIZE, interpolation=cv2.INTER_AREA)
        tiny = tiny[MARGIN:-MARGIN].ravel()
        self._rows += np.float32(frame.time_s).tobytes() + (_PATTERNS @ tiny).tobytes()
        self._sum += tiny
        self._closing = tiny
        if self._seen % self._stride == 0:
            self._samples.append(tiny)
        if len(self._samples) > MAX_SAMPLES:
            self._samples, self._stride = self._samples[::2], 2 * self._stride
        self._seen += 1
        if not self._opening or self._opening[-1][0] + EDGE_STEP_S <= frame.time_s <= self._opening[0][0] + EDGE_S:
            self._opening.append((frame.time_s, tiny))

    def signature(self, gaps: Sequence[Unwatched]) -> Signature | None:
        """None where there was no frame."""
        if not self._opening:
            return None
        times_s, *levels = np.frombuffer(self._rows, np.float32).reshape(-1, 1 + PATTERNS).T
        steps_s = np.arange(0, times_s[-1] + STEP_S, STEP_S)
        before_s, after_s = steps_s - REACH * STEP_S, steps_s + REACH * STEP_S
        changes: np.ndarray = np.column_stack(
            [np.interp(after_s, times_s, e) - np.interp(before_s, times_s, e) for e in levels]
        )
        holes = np.append(np.diff(times_s, prepend=-np.inf) > LONGEST_STEP_S, True)
        changes[holes[times_s.searchsorted(before_s)] | holes[times_s.searchsorted(after_s)]] = 0
        for gap in gaps:
            if gap.cause not in (Cause.SLOW, Cause.BLURRED):
                changes[steps_s.searchsorted(gap.start_s) : steps_s.searchsorted(gap.end_s or gap.start_s)] = 0
        # Roots keep one splash from outweighing all else.
        sizes = np.linalg.norm(changes, axis=1, keepdims=True)
        changes *= np.where(sizes > NOISE, 6 / np.sqrt(sizes + 1e-9), 0)
        opening_s, opening = map(np.array, zip(*self._opening, strict=True))
        whole, usual = changes.round().clip(-127, 127).astype(np.int8), (self._sum / len(times_s)).astype(np.float16)
        _, amounts, ways = np.linalg.svd(np.subtract(self._samples, usual, dtype=np.float32), full_matrices=False)
        habits = (amounts[:HABITS, None] * ways[:HABITS] / len(self._samples) ** 0.5).astype(np.float16)
        return Signature(whole, opening, opening_s, self._closing, np.array(times_s[-1]), usual, habits)
