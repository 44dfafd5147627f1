"""Labelled frames as the detector sees them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from haulwatch.detection import foreground
from haulwatch.detection.background import RunningBackground
from haulwatch.errors import HaulwatchError
from haulwatch.formats.terms import Cause
from haulwatch.formats.viame import LabelledTrack
from haulwatch.system.progress import progress, say
from haulwatch.video.files import VideoFile
from haulwatch.video.frames import Frame
from haulwatch.video.numbering import Numbering
from haulwatch_model.data.sources import LabelledVideo
from haulwatch_model.nets.detector import SIZE_STEP_PX

# The picture is shrunk until the small fish are about this long, within these bounds on its longer side.
SMALL_FISH_PX = 14
SIDE_BOUNDS_PX = (256, 640)
# Past this, frames are sampled evenly, so memory does not grow with the footage.
MAX_SCENE_BYTES = 3_000_000_000


@dataclass(frozen=True)
class Scene:
    """One frame. `view` is the detector's input, and `boxes` is (N, 4) in fractions of the picture."""

    video: int
    frame: int
    time_s: float
    view: np.ndarray
    boxes: np.ndarray
    tracks: list[LabelledTrack]
    held_back: bool


@dataclass(frozen=True)
class Probe:
    size: tuple[int, int]
    frames: int


def probe_videos(videos: Sequence[LabelledVideo], skip: Callable[[HaulwatchError], None]) -> dict[int, Probe]:
    """The size and length of each video that can be read, by its position."""
    probes = {}
    for position, video in enumerate(videos):
        try:
            with VideoFile(video.path) as file:
                size = next(file.frames()).size
                last_labelled = max((int(track.frames[-1]) for track in video.labels.tracks), default=0)
                probes[position] = Probe(size, file.expected_frames or last_labelled + 1)
        except HaulwatchError as error:
            skip(error)
    return probes


def detector_size(videos: Sequence[LabelledVideo], probes: dict[int, Probe]) -> tuple[int, int]:
    """Width and height of the detector's input, from the footage's shape and the size of its fish."""
    shares = [
        np.sqrt((track.boxes[:, 2:] - track.boxes[:, :2]).prod(1)) / max(probe.size)
        for position, probe in probes.items()
        for track in videos[position].labels.tracks
    ]
    side = np.clip(SMALL_FISH_PX / np.percentile(np.concatenate(shares), 5), *SIDE_BOUNDS_PX)
    shape = np.median([np.divide(probe.size, max(probe.size)) for probe in probes.values()], axis=0)
    width, height = (max(2, round(side * share / SIZE_STEP_PX)) * SIZE_STEP_PX for share in shape)
    return width, height


def read_scenes(
    videos: Sequence[LabelledVideo],
    probes: dict[int, Probe],
    held_tracks: Sequence[set[int]],
    size: tuple[int, int] | None,
    skip: Callable[[HaulwatchError], None],
) -> list[Scene]:
    """A frame that shows a held-back fish is held back whole, and so is each frame of a held-back clip.

    With no `size`, the views are those of the foreground detectors.
    """
    median, size = size is None, size or foreground.SIZE
    total = sum(probe.frames for probe in probes.values())
    kept_share = min(1, MAX_SCENE_BYTES / (total * size[0] * size[1] * 6))
    scenes = []
    with progress("Reading footage", total) as advance:
        for position in probes:
            labels, held = videos[position].labels, held_tracks[position]
            with VideoFile(videos[position].path) as file:
                by_frame, numbering = defaultdict(list), Numbering.of(labels, file.fps)
                for track in numbering.in_ticks(labels.tracks):
                    for index, box in zip(track.frames, track.boxes, strict=True):
                        by_frame[index].append((track, box))
                background, labelled = RunningBackground(size, median), 0
                for frame, ticks in numbering.with_ticks(file.frames()):
                    advance(1)
                    view = background.view(frame)
                    if not ticks:
                        continue
                    present, *_ = [by_frame.pop(tick, []) for tick in ticks]
                    labelled += 1
                    if math.ceil(labelled * kept_share) == math.ceil((labelled - 1) * kept_share):
                        continue
                    boxes = (np.reshape([box for _, box in present], (-1, 4)) / (frame.size * 2)).clip(0, 1)
                    inside = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(1))
                    tracks = [present[row][0] for row in inside]
                    held_back = any(track.id in held for track in tracks) or bool(held and not labels.has_tracks)
                    scenes.append(Scene(position, frame.index, frame.time_s, view, boxes[inside], tracks, held_back))
                if damage := [gap for gap in file.gaps if gap.cause == Cause.DAMAGED_FILE]:
                    skip(HaulwatchError(f"{file.path}: damaged from {damage[0].start_s:.1f} s; the rest was used"))
                elif by_frame:
                    say(f"{labels.path}: left out {sum(map(len, by_frame.values()))} box(es) past the video's end")
    return scenes


def frames_of(scenes: Sequence[Scene], videos: Sequence[LabelledVideo]) -> Iterator[tuple[int, Frame]]:
    """Each scene's position, with its frame decoded again at full size."""
    positions: dict[int, dict[int, int]] = defaultdict(dict)
    for position, scene in enumerate(scenes):
        positions[scene.video][scene.frame] = position
    for video, by_frame in positions.items():
        with VideoFile(videos[video].path) as file:
            yield from ((by_frame[frame.index], frame) for frame in file.frames() if frame.index in by_frame)
