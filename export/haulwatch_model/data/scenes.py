"""Labelled frames as the detector sees them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from haulwatch.detection import foreground
from haulwatch.detection.background import RunningBackground, view_of
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Polygon
from haulwatch.formats.terms import Cause
from haulwatch.formats.viame import LabelledTrack
from haulwatch.system.progress import progress, say
from haulwatch.video.frames import Frame
from haulwatch.video.numbering import Numbering
from haulwatch.video.pictures import blank
from haulwatch_model.data.footage import LabelledVideo
from haulwatch_model.nets.detector import SIZE_STEP_PX

# The picture is shrunk until the small fish are about this long, within these bounds on its longer side.
SMALL_FISH_PX = 14
SIDE_BOUNDS_PX = (256, 640)
# Past this, frames are sampled evenly, so memory does not grow with the footage.
MAX_SCENE_BYTES = 3_000_000_000
# A detector's box may cut off a tail.
ROOM_PX = 3
_Boxes = list[tuple[LabelledTrack, np.ndarray]]


@dataclass(frozen=True)
class OtherBoxes:
    """Those of a frame from a review that are not of a named fish."""

    rejected: np.ndarray
    unanswered: np.ndarray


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
    reviewed: OtherBoxes | None = None


@dataclass(frozen=True)
class Probe:
    """Of its `frames`, so many are `labelled` at most."""

    size: tuple[int, int]
    frames: int
    labelled: int
    fps: float


def probe_videos(videos: Sequence[LabelledVideo], skip: Callable[[HaulwatchError], None]) -> dict[int, Probe]:
    """The size and length of each video that can be read, by its position."""
    probes = {}
    for position, video in enumerate(videos):
        try:
            with video.recording.open() as file:
                size = next(file.frames()).size
                last_labelled = max((int(track.frames[-1]) for track in video.labels.tracks), default=0)
                frames = round((file.duration_s or 0) * file.fps) or last_labelled + 1
                probes[position] = Probe(size, frames, len(video.ticks) if video.review else frames, file.fps)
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
    kept_share = min(1, MAX_SCENE_BYTES / max(sum(each.labelled for each in probes.values()) * math.prod(size) * 6, 1))
    scenes = []
    with progress("Reading footage", sum(probe.frames for probe in probes.values())) as advance:
        for position in probes:
            video, held = videos[position], held_tracks[position]
            labels, review = video.labels, video.review
            with video.recording.open() as file:
                numbering = Numbering.of(labels, file.fps)
                fish = _by_tick(numbering.in_ticks(labels.tracks))
                rejected, unanswered = map(_by_tick, (review.rejected, review.unanswered) if review else ([], []))
                background, labelled = RunningBackground(size, median), 0
                for frame, ticks in numbering.with_ticks(file.frames()):
                    advance(1)
                    thumbnail, shown = background.take_in(frame), [fish.pop(tick, []) for tick in ticks]
                    if not ticks or (review and ticks[0] not in video.ticks):
                        continue
                    labelled += 1
                    if math.ceil(labelled * kept_share) == math.ceil((labelled - 1) * kept_share):
                        continue
                    (tracks, boxes), view = _inside(shown[0], frame), view_of(frame, background.picture, thumbnail)
                    held_back = any(track.id in held for track in tracks) or bool(held and not labels.has_tracks)
                    scene = Scene(position, frame.index, frame.time_s, view, boxes, tracks, held_back)
                    if review:
                        others = OtherBoxes(*(_inside(each[ticks[0]], frame)[1] for each in (rejected, unanswered)))
                        scene = _with_only_the_reviewed(scene, others, review.camera.privacy)
                    scenes.append(scene)
                if damage := [gap for gap in file.gaps if gap.cause == Cause.DAMAGED_FILE]:
                    skip(HaulwatchError(f"{file.path}: damaged from {damage[0].start_s:.1f} s; the rest was used"))
                elif fish and not review:
                    say(f"{labels.path}: left out {sum(map(len, fish.values()))} box(es) past the video's end")
    return scenes


def _by_tick(tracks: Iterable[LabelledTrack]) -> dict[int, _Boxes]:
    found = defaultdict(list)
    for track in tracks:
        for tick, box in zip(track.frames.tolist(), track.boxes, strict=True):
            found[tick].append((track, box))
    return found


def _inside(given: _Boxes, frame: Frame) -> tuple[list[LabelledTrack], np.ndarray]:
    """Those that lie in the picture, with their boxes as fractions of it."""
    boxes = (np.reshape([box for _, box in given], (-1, 4)) / (frame.size * 2)).clip(0, 1)
    inside = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(1))
    return [given[row][0] for row in inside], boxes[inside]


def _with_only_the_reviewed(scene: Scene, others: OtherBoxes, privacy: Sequence[Polygon]) -> Scene:
    """The background takes the place of what is unanswered, so that a fish there is not learnt as empty sea.

    A bundle holds a few views for its self-test, so the private areas go too.
    """
    view, answered = scene.view, np.vstack([scene.boxes, others.rejected])
    picture, background = view[..., :3].copy(), view[..., 3:].copy()
    for boxes, source, room in ((others.unanswered, background, ROOM_PX), (answered, view[..., :3], 1)):
        corners = boxes * (view.shape[1::-1] * 2) + room * np.array([-1, -1, 1, 1])
        for left, top, right, bottom in corners.round().clip(0).astype(int):
            picture[top:bottom, left:right] = source[top:bottom, left:right]
    for layer in (picture, background):
        blank(layer, privacy)
    return replace(scene, view=np.dstack([picture, background]), reviewed=others)


def frames_of(scenes: Sequence[Scene], videos: Sequence[LabelledVideo]) -> Iterator[tuple[int, Frame]]:
    """Each scene's position, with its frame decoded again at full size."""
    positions: dict[int, dict[int, int]] = defaultdict(dict)
    for position, scene in enumerate(scenes):
        positions[scene.video][scene.frame] = position
    for video, by_frame in positions.items():
        with videos[video].recording.open() as file:
            yield from ((by_frame[frame.index], frame) for frame in file.frames() if frame.index in by_frame)
