"""Ready-made tracks, standing in for both the detector and the tracker. This is Mei et al.'s own setting."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from haulwatch.detection.detector import Detections, Traits
from haulwatch.formats.viame import LabelledTrack
from haulwatch.tracking.track import Sighting, Track
from haulwatch.video.frames import Frame


class GivenTracks:
    threshold = 0.0
    traits = Traits((16, 16), threshold, every_frame=True)

    def __init__(self, tracks: Sequence[LabelledTrack]) -> None:
        self._in_frame: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
        for track in tracks:
            for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
                self._in_frame[frame].append((track.id, box))
        self._last_frames = {track.id: track.frames[-1] for track in tracks}
        self._open: dict[int, Track] = {}
        self.unseen = set(self._last_frames)

    def detect(self, frames: Sequence[Frame], views: Sequence[np.ndarray]) -> list[Detections]:
        return [self._detections(frame) for frame in frames]

    def _detections(self, frame: Frame) -> Detections:
        boxes = np.reshape([box for _, box in self._in_frame.get(frame.index, [])], (-1, 4)) / (frame.size * 2)
        return Detections(boxes, np.ones(len(boxes)), np.empty((len(boxes), 0)))

    def expire(self, time_s: float) -> list[Track]:
        done = [n for n, track in self._open.items() if track.last.frame == self._last_frames[n] or time_s == np.inf]
        return [self._open.pop(number) for number in done]

    def update(self, time_s: float, sightings: list[Sighting], appearances: np.ndarray) -> list[Track]:
        numbers = [number for number, _ in self._in_frame[sightings[0].frame]] if sightings else []
        for number, sighting, appearance in zip(numbers, sightings, appearances, strict=True):
            if number in self._open:
                self._open[number].extend(sighting, appearance)
            else:
                self._open[number] = Track(sighting, appearance, given_id=number)
                self.unseen.discard(number)
        return [self._open[number] for number in numbers]

    def is_a_flicker(self, track: Track, is_cut: bool) -> bool:
        return False
