"""A labelled haul in which some of the fish are enlarged until they fill half the picture."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.footage import encode
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.video.boxes import centres
from haulwatch.video.files import VideoFile

# In heights of the picture, taken in turn.
LENGTHS = (0.5, 0.75, 1.0)
# So large a fish would hide any other, so it is one that is in view by itself but for this share of its time.
SHARED_TIME = 0.25
RIM_PX, LEAST_CHANGE = 8, 16


def with_large_fish(video: Path, folder: Path) -> None:
    """Each is cut out of its best frame, and drawn over itself along its own path. Its `event` becomes `large`."""
    tracks = read_labels(video.with_suffix(".csv")).tracks
    in_view = np.bincount(np.concatenate([track.frames for track in tracks]))
    chosen = [track for track in tracks if (in_view[track.frames] > 1).mean() <= SHARED_TIME][::2]
    cut_outs = _cut_outs(video, chosen)
    large = {track.id: replace(track, boxes=track.boxes.copy()) for track in chosen}

    def pictures() -> Iterator[np.ndarray]:
        with VideoFile(video) as file:
            for frame in file.frames():
                picture = frame.thumbnail(*frame.size).copy()
                for number, track in enumerate(chosen):
                    for row in np.flatnonzero(track.frames == frame.index):
                        length_px, sway = LENGTHS[number % len(LENGTHS)] * len(picture), 12 * np.sin(2 * frame.time_s)
                        centre = centres(track.boxes[row])
                        large[track.id].boxes[row] = _draw(picture, cut_outs[track.id], centre, length_px, sway)
                yield picture

    encode(folder / video.name, pictures(), 15)
    with (folder / f"{video.stem}.csv").open("w", newline="") as labels:
        for track in (large.get(each.id, each) for each in tracks):
            said = track.attributes | ({"event": "large"} if track.id in large else {})
            rest = [1, -1, track.label, 1, *(f"(trk-atr) {name} {value}" for name, value in said.items())]
            rows = zip(track.frames.tolist(), track.boxes.tolist(), strict=True)
            csv.writer(labels).writerows([track.id, "", frame, *box, *rest] for frame, box in rows)


def _cut_outs(video: Path, tracks: list[LabelledTrack]) -> dict[int, np.ndarray]:
    """As RGBA, from the frame in which each differs most from the background, and least does around it."""
    with VideoFile(video) as file:
        frames = [frame.thumbnail(*frame.size) for frame in file.frames() if frame.index % 100 == 0]
    background, best = np.median(frames, axis=0).astype(np.uint8), dict[int, tuple[float, np.ndarray]]()
    with VideoFile(video) as file:
        for frame in file.frames():
            for track in tracks:
                for left, top, right, bottom in track.boxes[track.frames == frame.index].astype(int).tolist():
                    part = slice(max(top - RIM_PX, 0), bottom + RIM_PX), slice(max(left - RIM_PX, 0), right + RIM_PX)
                    pixels = frame.thumbnail(*frame.size)[part]
                    shape = _largest_patch(cv2.absdiff(pixels, background[part]).max(2) > LEAST_CHANGE)
                    inside = shape[RIM_PX:-RIM_PX, RIM_PX:-RIM_PX]
                    merit = int(inside.sum()) - 30 * (int(shape.sum()) - int(inside.sum()))
                    if track.id not in best or merit > best[track.id][0]:
                        best[track.id] = merit, np.dstack([pixels, shape])[RIM_PX:-RIM_PX, RIM_PX:-RIM_PX]
    return {number: pixels for number, (_, pixels) in best.items()}


def _largest_patch(changed: np.ndarray) -> np.ndarray:
    """With its holes filled, and without the line."""
    opened = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    outlines = sorted(cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    return cv2.blur(cv2.drawContours(np.zeros_like(opened), outlines[-1:], -1, (255,), -1), (3, 3))


def _draw(picture: np.ndarray, fish: np.ndarray, centre: np.ndarray, length_px: float, degrees: float) -> np.ndarray:
    """`fish` is RGBA. Returns its box."""
    middle = np.divide(fish.shape[1::-1], 2)
    warp: np.ndarray = cv2.getRotationMatrix2D(middle.tolist(), degrees, length_px / max(fish.shape[:2]))
    warp[:, 2] += centre - middle
    posed = cv2.warpAffine(fish, warp, picture.shape[1::-1])
    cover = posed[..., 3] * np.float32(1 / 255)
    picture[:] = cv2.blendLinear(posed[..., :3].copy(), picture, cover, 1 - cover)
    left, top, width, height = cv2.boundingRect((cover > 0.5).view(np.uint8))
    return np.array([left, top, left + width, top + height])
