"""Reading VIAME CSV, the label format of VIAME and DIVE."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from pathlib import Path

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.sheets import box_in, number_in, read_rows, whole_number_in

COLUMNS = ("track id", "time", "frame", "left", "top", "right", "bottom")
FIRST_LABEL_COLUMN = 9


@dataclass(frozen=True)
class LabelledTrack:
    """`frames` is (N,), ascending, and `boxes` is (N, 4) in pixels. `label` is the best scored one."""

    id: int
    label: str
    frames: np.ndarray
    boxes: np.ndarray
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LabelFile:
    """`fps` is the rate at which frames are numbered, where the file states one."""

    path: Path
    fps: float | None
    tracks: list[LabelledTrack]

    @property
    def has_tracks(self) -> bool:
        """False where every box has an id of its own."""
        return any(len(track.frames) > 1 for track in self.tracks)

    def video_frames(self, numbers: np.ndarray, video_fps: float) -> np.ndarray:
        """The video's frames that these frame numbers refer to."""
        ratio = video_fps / (self.fps or video_fps)
        # A stated rate is often rounded: 30 or 29.97 for 30000/1001.
        return numbers if abs(ratio - 1) < 0.005 else np.floor(numbers * ratio + 0.5).astype(int)

    def covers(self, frames: np.ndarray, video_fps: float) -> np.ndarray:
        """Which of the video's frames the labeller saw. The others may hold fish with no box."""
        nearest = np.rint(frames * (self.fps or video_fps) / video_fps).astype(int)
        return (self.video_frames(nearest, video_fps) == frames) | (self.video_frames(frames, video_fps) == frames)


def read_labels(path: Path) -> LabelFile:
    fps, titles = None, 0
    boxes: dict[int, dict[int, list[float]]] = defaultdict(dict)
    labels: dict[int, str] = {}
    attributes: dict[int, dict[str, str]] = defaultdict(dict)
    for number, cells in read_rows(path):
        try:
            if cells[0].startswith("#"):
                if stated := re.search(r"metadata.*\bfps:\s*(\d+(?:\.\d+)?)", " ".join(cells), re.IGNORECASE):
                    fps = float(stated[1]) or None
            elif boxes or sum(bool(re.fullmatch(r"[-\d.,]+", cell)) for cell in cells) > 2:
                track, frame, box = _position(cells)
                if frame in boxes[track]:
                    raise ValueError(f"track {track} already has a box in frame {frame}")
                boxes[track][frame] = box
                labels[track] = _best_label(cells) or labels.get(track, "")
                attributes[track].update(_track_attributes(cells))
            else:
                titles += 1
        except ValueError as error:
            raise HaulwatchError(f"{path}, line {number}: {error}") from error
    if titles > 1 and not boxes:
        raise HaulwatchError(f"{path}: has text but no VIAME CSV rows, which start with {', '.join(COLUMNS)}")
    tracks = []
    for track, by_frame in boxes.items():
        frames = sorted(by_frame)
        ordered = np.array([by_frame[frame] for frame in frames])
        tracks.append(LabelledTrack(track, labels[track], np.array(frames), ordered, attributes[track]))
    return LabelFile(path, fps, tracks)


def _position(cells: list[str]) -> tuple[int, int, list[float]]:
    if len(cells) < len(COLUMNS):
        raise ValueError(f"too few columns; a row starts with {', '.join(COLUMNS)}")
    track, frame = (whole_number_in(cells[column], COLUMNS[column]) for column in (0, 2))
    if frame < 0:
        raise ValueError("frames should be counted from 0")
    return track, frame, box_in(cells[3:7], COLUMNS[3:])


def _best_label(cells: list[str]) -> str:
    listed = list(takewhile(lambda cell: not cell.startswith("("), cells[FIRST_LABEL_COLUMN:]))
    pairs = [(label, score) for label, score in zip_longest(listed[::2], listed[1::2], fillvalue="") if label]
    return max(pairs, key=lambda pair: number_in(pair[1] or "1", "score after a label"), default=("",))[0]


def _track_attributes(cells: list[str]) -> dict[str, str]:
    found = (re.fullmatch(r"\(trk-atr\)\s+(\S+)\s+(.*)", cell, re.IGNORECASE) for cell in cells)
    return {match[1].casefold(): match[2] for match in found if match}
