"""The classifier's examples, cut by the same code that runs aboard."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edge.boxes import iou_table
from edge.capture.files import VideoFile
from edge.capture.images import read_image
from edge.crops import CropStyle
from edge.detection.detections import Detections
from edge.errors import HaulwatchError
from edge.progress import progress
from edge.taxonomy import Label
from export.data.scenes import Scene
from export.data.sources import Sources
from export.data.split import Split

# A detection is a second view of a fish above the first overlap, and a mistake below the second.
SAME_FISH_IOU = 0.7
MISTAKE_IOU = 0.2
# The surest mistakes are kept, up to this share of the fish crops.
MISTAKE_SHARE = 0.15
MAX_IMAGES_A_TRACK = 100


@dataclass(frozen=True)
class Example:
    """`track` is the same for all crops of one fish."""

    crop: np.ndarray
    label: Label
    track: Hashable
    held_back: bool


def folder_examples(
    sources: Sources, split: Split, style: CropStyle, skip: Callable[[HaulwatchError], None]
) -> Iterator[Example]:
    if not sources.crop_tracks:
        return
    with progress("Reading crops", len(sources.crop_tracks)) as advance:
        for position, track in enumerate(sources.crop_tracks):
            for path in track.images[:: -(-len(track.images) // MAX_IMAGES_A_TRACK)]:
                try:
                    crop = style.fit(read_image(path))
                except HaulwatchError as error:
                    skip(error)
                else:
                    yield Example(crop, sources.labels[track.label], position, position in split.crop_tracks)
            advance(1)


def footage_examples(
    sources: Sources,
    split: Split,
    scenes: Sequence[Scene],
    detections: Sequence[Detections],
    style: CropStyle,
    no_fish: Label,
) -> Iterator[Example]:
    """Each labelled fish, in the detector's box where it found one, and the detector's mistakes as no fish."""
    overlaps = [iou_table(found.boxes, scene.boxes) for scene, found in zip(scenes, detections, strict=True)]
    mistakes = [overlap.max(1, initial=0) < MISTAKE_IOU for overlap in overlaps]
    scores = np.concatenate([found.scores[wrong] for found, wrong in zip(detections, mistakes, strict=True)])
    wanted = max(1, round(MISTAKE_SHARE * sum(len(scene.boxes) for scene in scenes)))
    lowest_score = np.sort(scores)[-wanted:].min(initial=1)

    positions: dict[int, dict[int, int]] = defaultdict(dict)
    for position, scene in enumerate(scenes):
        positions[scene.video][scene.frame] = position
    with progress("Cutting crops", len(scenes)) as advance:
        for video, by_frame in positions.items():
            with VideoFile(sources.videos[video].path) as file:
                for frame in file.frames():
                    if frame.index not in by_frame:
                        continue
                    position = by_frame[frame.index]
                    scene, found, overlap = scenes[position], detections[position], overlaps[position]
                    for column, track in enumerate(scene.tracks):
                        detected = overlap[:, column].max(initial=0) >= SAME_FISH_IOU
                        box = found.boxes[overlap[:, column].argmax()] if detected else scene.boxes[column]
                        crop = style.cut(frame.picture, box * (frame.size * 2))
                        held_back = track.id in split.video_tracks[video]
                        yield Example(crop, sources.labels[track.label], (video, track.id), held_back)
                    for row in np.flatnonzero(mistakes[position] & (found.scores >= lowest_score)):
                        crop = style.cut(frame.picture, found.in_pixels(frame.size)[row])
                        # Mistakes within a few seconds are mostly one gull or one glove.
                        yield Example(crop, no_fish, (video, "mistake", scene.time_s // 3), scene.held_back)
                    advance(1)
