"""The classifier's examples, cut by the same code that runs aboard."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from haulwatch.detection.detector import Detections
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Polygon
from haulwatch.formats.taxonomy import Label
from haulwatch.formats.tuning import CropStyle
from haulwatch.species.crops import cut_crop, trimmed_crop
from haulwatch.system.progress import progress
from haulwatch.video.boxes import iou_table
from haulwatch.video.frames import Frame
from haulwatch.video.images import read_image
from haulwatch.video.pictures import blank
from haulwatch_model.data.pasting import CutOut
from haulwatch_model.data.scenes import Scene, frames_of
from haulwatch_model.data.sources import Sources
from haulwatch_model.data.split import Split

# A detection is a second view of a fish above the first overlap, and a mistake below the second.
SAME_FISH_IOU = 0.7
MISTAKE_IOU = 0.2
# Most whole fish score more.
SURE_SCORE = 0.4
# The surest mistakes are kept, up to this share of the fish crops. With no tracks, single frames need more.
MISTAKE_SHARE, MISTAKE_SHARE_WITH_NO_TRACKS = 0.15, 0.5
MAX_IMAGES_A_TRACK = 100


@dataclass(frozen=True)
class Example:
    """`track` is the same for all crops of one fish. One from elsewhere than the footage has a `cut_out`."""

    crop: np.ndarray
    label: Label
    track: Hashable
    held_back: bool
    cut_out: CutOut | None = None


def folder_examples(
    sources: Sources, split: Split, style: CropStyle, skip: Callable[[HaulwatchError], None], cut_out: bool = False
) -> Iterator[Example]:
    """With `cut_out`, a fish with a margin around it is also cut out."""
    if not sources.crop_tracks:
        return
    with progress("Reading crops", len(sources.crop_tracks)) as advance:
        for position, track in enumerate(sources.crop_tracks):
            for path in track.images[:: -(-len(track.images) // MAX_IMAGES_A_TRACK)]:
                try:
                    image = read_image(path)
                except HaulwatchError as error:
                    skip(error)
                else:
                    label, held_back = sources.labels[track.label], position in split.crop_tracks
                    margin = sources.margins[track.label_folder.parent]
                    fish = CutOut.of(image) if cut_out and margin else None
                    yield Example(trimmed_crop(image, margin, style), label, position, held_back, fish)
            advance(1)


def footage_examples(
    sources: Sources,
    split: Split,
    scenes: Sequence[Scene],
    detections: Sequence[Detections],
    style: CropStyle,
    no_fish: Label,
) -> Iterator[Example]:
    """Each labelled fish, in the detector's box where it found one. Its mistakes and what was rejected are no fish."""
    overlaps = [iou_table(found.boxes, scene.boxes) for scene, found in zip(scenes, detections, strict=True)]
    mistakes = [_mistakes(*each) for each in zip(scenes, detections, overlaps, strict=True)]
    scores = np.concatenate([found.scores[wrong] for found, wrong in zip(detections, mistakes, strict=True)])
    share = MISTAKE_SHARE if sources.has_tracks else MISTAKE_SHARE_WITH_NO_TRACKS
    wanted = max(1, round(share * sum(len(scene.boxes) for scene in scenes)))
    lowest_score = np.sort(scores)[-wanted:].min(initial=1)

    with progress("Cutting crops", len(scenes)) as advance:
        for position, frame in frames_of(scenes, sources.videos):
            scene, found, overlap = scenes[position], detections[position], overlaps[position]
            review = sources.videos[scene.video].review
            cut = partial(_masked_crop, frame, style, review.camera.privacy if review else ())
            for column, track in enumerate(scene.tracks):
                if track.label in sources.labels:
                    detected = overlap[:, column].max(initial=0) >= SAME_FISH_IOU
                    box = found.boxes[overlap[:, column].argmax()] if detected else scene.boxes[column]
                    held_back = track.id in split.video_tracks[scene.video]
                    yield Example(cut(box), sources.labels[track.label], (scene.video, track.id), held_back)
            wrong = found.boxes[mistakes[position] & (found.scores >= lowest_score)]
            for row, box in enumerate(wrong if scene.reviewed is None else [*wrong, *scene.reviewed.rejected]):
                # Mistakes within a few seconds are mostly one gull or one glove.
                track_of = (scene.video, "mistake", scene.time_s // 3 if sources.has_tracks else (position, row))
                yield Example(cut(box), no_fish, track_of, scene.held_back)
            advance(1)


def _mistakes(scene: Scene, found: Detections, overlap: np.ndarray) -> np.ndarray:
    """In a frame from a review, a sure detection with no label may be a fish that the earlier model missed."""
    is_astray = overlap.max(1, initial=0) < MISTAKE_IOU
    if scene.reviewed is None:
        return is_astray
    is_hidden = iou_table(found.boxes, scene.reviewed.unanswered).any(1)
    return is_astray & ~is_hidden & (found.scores < SURE_SCORE)


def _masked_crop(frame: Frame, style: CropStyle, privacy: Sequence[Polygon], box: np.ndarray) -> np.ndarray:
    """`box` is in fractions of the picture."""
    crop = cut_crop(frame, box * (frame.size * 2), style).copy()
    blank(crop, privacy, box.tolist())
    return crop
