"""Holding fish back for validation. Frames of one fish are near copies, so a fish is never divided."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from haulwatch.formats.taxonomy import Label
from haulwatch_model.data.sources import Sources

VALIDATION_SHARE = 0.15
# Where crops from elsewhere do most of the teaching, more of the footage can be spared to set the thresholds.
SHARE_WITH_CROPS = 0.25


@dataclass(frozen=True)
class Split:
    """What is held back: for each video its track ids, and the positions of the crop tracks."""

    video_tracks: list[set[int]]
    crop_tracks: set[int]


def hold_back_tracks(
    labels: Sequence[Label | None], rng: np.random.Generator, share: float = VALIDATION_SHARE
) -> set[int]:
    """The same share of each label's tracks, rounded down, so that the rarest are all learnt from."""
    by_label = defaultdict(list)
    for position, label in enumerate(labels):
        by_label[label].append(position)
    return {
        int(position)
        for positions in by_label.values()
        for position in rng.permutation(positions)[: int(len(positions) * share)]
    }


def hold_back_clips(clips: Sequence[Counter[Label]], rng: np.random.Generator) -> set[int]:
    """Whole clips, passing over any whose loss would leave under half of some label's boxes to train on."""
    total = sum(clips, Counter[Label]())
    held, held_boxes = set[int](), Counter[Label]()
    for position in rng.permutation(len(clips)).tolist():
        boxes = held_boxes + clips[position]
        if len(held) < round(len(clips) * VALIDATION_SHARE) and all(2 * boxes[k] <= total[k] for k in boxes):
            held.add(position)
            held_boxes = boxes
    return held


def split_sources(sources: Sources, seed: int) -> Split:
    rng = np.random.default_rng(seed)
    label_files = [video.labels for video in sources.videos]
    held: list[set[int]] = [set() for _ in label_files]

    # A reviewed fish may be in several files, and in the view of several cameras.
    by_fish = defaultdict(list)
    for n, file in enumerate(label_files):
        for track in file.tracks if file.has_tracks else ():
            by_fish[track.attributes["fish"] if sources.videos[n].review else (n, track.id)].append((n, track))
    fish = list(by_fish.values())
    share = SHARE_WITH_CROPS if len(sources.crop_tracks) > 3 * len(fish) else VALIDATION_SHARE
    for position in hold_back_tracks([sources.labels.get(parts[0][1].label) for parts in fish], rng, share):
        for video, track in fish[position]:
            held[video].add(track.id)

    clips = [n for n, file in enumerate(label_files) if file.tracks and not file.has_tracks]
    counts = [
        Counter(sources.labels[t.label] for t in label_files[n].tracks if t.label in sources.labels) for n in clips
    ]
    for position in hold_back_clips(counts, rng):
        held[clips[position]] = {track.id for track in label_files[clips[position]].tracks}

    # Thresholds must suit the footage, so crops from elsewhere vouch for them only where there is none.
    if any(file.tracks for file in label_files):
        return Split(held, set())
    # A loose image may be the next frame of another one, so it is held back only for want of real tracks.
    loose = [track.images[0].parent == track.label_folder for track in sources.crop_tracks]
    eligible = [n for n, is_loose in enumerate(loose) if not is_loose or all(loose)]
    chosen = hold_back_tracks([sources.labels[sources.crop_tracks[n].label] for n in eligible], rng)
    return Split(held, {eligible[position] for position in chosen})
