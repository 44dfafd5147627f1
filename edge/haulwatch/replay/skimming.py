"""Finding the footage that need not be decoded, by a look at its key frames alone.

A key frame can miss a fish that a closer watch would find. But fish come in hauls, so one that is seen protects those
around it. Only what is far from any sign of a fish is skimmed.
"""

import math
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import pairwise

import av

from haulwatch.detection.background import RunningBackground, view_of
from haulwatch.detection.choice import choose_detector
from haulwatch.detection.detector import Detector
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
FISH_SHARE, AROUND_A_FISH_S = 0.7, 60.0
GLIMPSE_SHARE, AROUND_A_GLIMPSE_S = 0.2, 4.0
# A file's ends show whether it overlaps another, or goes on from one.
AT_AN_END_S = 3.0


def groups_to_skim(stretch: Stretch, camera: Camera, model: Model, config: Config) -> list[set[int]]:
    """For each file, the timestamps of the key frames whose groups can be left out."""
    manifest, detector = model.bundle.manifest, choose_detector(model, config)
    briefest_s, no_fish = config.tracking.rules(manifest.tracking).briefest_s, manifest.taxonomy.no_fish
    is_able = detector.traits.knows_fish and not detector.traits.every_frame
    if not (briefest_s and is_able and no_fish is not None) or stretch.files[0].recording.track_file:
        return [set() for _ in stretch.files]
    checked = RescoringDetector(detector, GLIMPSE_SHARE, model.classifier, manifest.classifier.crop, no_fish)
    return _Skimmer(checked, camera, briefest_s).skim(stretch)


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
            background = None
            with closing(read_ahead(self._key_frames(video, offset_s, groups))) as key_frames:
                for [frame] in key_frames:
                    background = background or RunningBackground(self._detector.traits.size_for(frame))
                    if frame.time_s >= self._next_look_s:
                        self._look_at(frame, background)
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

    def _look_at(self, frame: Frame, background: RunningBackground) -> None:
        earlier, thumbnail = background.picture, background.take_in(frame)
        view = view_of(frame, earlier if earlier.size else background.picture, thumbnail)
        [found] = self._detector.detect([frame], [view])
        if (found.scores >= FISH_SHARE * self._detector.traits.threshold).any():
            self._want(frame.time_s, AROUND_A_FISH_S)
            self._next_look_s = frame.time_s + AROUND_A_FISH_S / 2
        elif len(found.scores):
            self._want(frame.time_s, AROUND_A_GLIMPSE_S)

    def _want(self, time_s: float, around_s: float) -> None:
        self._wanted.append((time_s - around_s, time_s + around_s))
