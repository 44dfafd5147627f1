"""Finding the footage that need not be decoded, by a look at its key frames alone.

A key frame can miss a fish that a closer watch would find. But fish come in hauls, so one that is seen protects those
around it. Only what is far from any sign of a fish is skimmed.
"""

import math
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import pairwise

import av

from haulwatch.detection.background import RunningBackground, view_of
from haulwatch.detection.choice import choose_detector
from haulwatch.detection.detector import Detections, Detector
from haulwatch.detection.rescoring import RescoringDetector
from haulwatch.formats.config import Camera, Config
from haulwatch.inference.model import Model
from haulwatch.replay.stretches import Stretch
from haulwatch.replay.survey import Survey
from haulwatch.trip.spans import Spans
from haulwatch.video.batches import read_ahead
from haulwatch.video.chain import Chain, PictureTooLarge
from haulwatch.video.files import UnreadableVideo, VideoFile
from haulwatch.video.frames import Frame

# As shares of the detector's threshold, once the classifier has had its say, with what is decoded on either side.
FISH_SHARE, AROUND_A_FISH_S = 0.9, 60.0
GLIMPSE_SHARE, AROUND_A_GLIMPSE_S = 0.55, 4.0
# A file's ends show whether it overlaps another, or goes on from one.
AT_AN_END_S = 3.0
# Key frames are few, so it takes longer for the waves to even out in the background.
MEMORY_S = 16.0


def checked_detector(model: Model, config: Config) -> Detector | None:
    """One whose every detection is at least a glimpse. None where no key frame could be gone by."""
    manifest, detector = model.bundle.manifest, choose_detector(model, config)
    if not detector.traits.knows_fish or detector.traits.every_frame or (no_fish := manifest.taxonomy.no_fish) is None:
        return None
    return RescoringDetector(detector, GLIMPSE_SHARE, model.classifier, manifest.classifier.crop, no_fish)


def groups_to_skim(stretch: Stretch, camera: Camera, model: Model, config: Config) -> list[set[int]]:
    """For each file, the timestamps of the key frames whose groups can be left out."""
    briefest_s, detector = config.tracking.rules(model.bundle.manifest.tracking).briefest_s, checked_detector(model, config)
    if not (briefest_s and detector) or stretch.files[0].recording.track_file:
        return [set() for _ in stretch.files]
    return _Skimmer(detector, camera, briefest_s).skim(stretch)


@dataclass
class Lookout:
    """Sees one video's key frames, each against those before it."""

    detector: Detector
    _background: RunningBackground | None = None

    def look_at(self, frame: Frame) -> Detections:
        self._background = self._background or RunningBackground(self.detector.traits.size_for(frame), memory_s=MEMORY_S)
        earlier, thumbnail = self._background.picture, self._background.take_in(frame)
        view = view_of(frame, earlier if earlier.size else self._background.picture, thumbnail)
        return self.detector.detect([frame], [view])[0]


class _Skimmer:
    """Times are on the stretch's clock."""

    def __init__(self, detector: Detector, camera: Camera, briefest_s: float) -> None:
        self._detector, self._camera, self._briefest_s = detector, camera, briefest_s
        self._wanted: list[tuple[float, float]] = []
        self._next_look_s = -math.inf

    def skim(self, stretch: Stretch) -> list[set[int]]:
        groups = [self._look_through(*each) for each in zip(stretch.files, stretch.offsets_s, strict=True)]
        wanted = Spans(self._wanted)
        return [{stamp for stamp, span_s in each.items() if not wanted.touches(*span_s)} for each in groups]

    def _look_through(self, file: Survey, offset_s: float) -> dict[int, tuple[float, float]]:
        """Returns when each group begins and ends, of those that could be left out."""
        groups: dict[int, tuple[float, float]] = {}
        self._want(offset_s, AT_AN_END_S)
        if file.is_restamped or file.is_unfinished or file.recording.closes_jumps or file.path.is_dir():
            return groups
        with suppress(UnreadableVideo, PictureTooLarge, av.FFmpegError), VideoFile(file.path) as video:
            lookout = Lookout(self._detector)
            with closing(read_ahead(self._key_frames(video, offset_s, groups))) as key_frames:
                for [frame] in key_frames:
                    if frame.time_s >= self._next_look_s:
                        self._heed(lookout.look_at(frame), frame.time_s)
            return groups
        return {}

    def _key_frames(
        self, video: VideoFile, offset_s: float, groups: dict[int, tuple[float, float]]
    ) -> Iterator[list[Frame]]:
        """On another thread, so it may decode a few that turn out not to be needed."""
        chain, zero_s, was_brief, end_s = Chain(self._camera, ""), None, False, offset_s
        for group, later in pairwise(video.groups()):
            zero_s = group.stamps_s[0] - offset_s if zero_s is None else zero_s
            start_s, end_s = group.stamps_s[0] - zero_s, later.stamps_s[0] - zero_s
            is_brief = group.leads_to(later) and round(end_s - start_s, 3) <= self._briefest_s
            if is_brief:
                groups[group.key.pts or 0] = start_s, end_s
            if (is_brief or was_brief) and start_s >= self._next_look_s:
                frame = video.key_frame(group, chain, start_s)
                if frame is None or chain.health.is_in_doubt:
                    self._want(start_s, AROUND_A_GLIMPSE_S)
                yield from [[frame]] if frame else []
            was_brief = is_brief
        self._want(end_s, AT_AN_END_S)

    def _heed(self, found: Detections, time_s: float) -> None:
        if (found.scores >= FISH_SHARE * self._detector.traits.threshold).any():
            self._want(time_s, AROUND_A_FISH_S)
            self._next_look_s = time_s + AROUND_A_FISH_S / 2
        elif len(found.scores):
            self._want(time_s, AROUND_A_GLIMPSE_S)

    def _want(self, time_s: float, around_s: float) -> None:
        self._wanted.append((time_s - around_s, time_s + around_s))
