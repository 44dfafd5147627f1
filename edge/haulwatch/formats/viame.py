"""Reading VIAME CSV, the label format of VIAME and DIVE."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from pathlib import Path

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.sheets import FlatBox, box_in, number_in, read_rows, seconds_in, whole_number_in
from haulwatch.system.progress import say

COLUMNS = ("track id", "time", "frame", "left", "top", "right", "bottom")
FIRST_LABEL_COLUMN = 9
LEAST_FPS, MOST_FPS = 1.001, 250
# Times within EXACT_S of one rate give it exactly. Others give a rough rate if they span ROUGH_SPAN_S.
EXACT_S, ROUGH_SPAN_S = 0.002, 5.0


@dataclass(frozen=True)
class LabelledTrack:
    """`frames` is (N,), ascending, and `boxes` is (N, 4) in pixels. `label` is the best scored one.

    A length in the ninth column is among the `attributes`, as `length_cm`.
    """

    id: int
    label: str
    frames: np.ndarray
    boxes: np.ndarray
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LabelFile:
    """`fps` is the rate at which frames are numbered, where the file states it or its times show it.

    Times that are rounded, or uneven, give only `rough_fps`.
    """

    path: Path
    fps: float | None
    tracks: list[LabelledTrack]
    rough_fps: float | None = None

    @property
    def has_tracks(self) -> bool:
        """False where every box has an id of its own."""
        return any(len(track.frames) > 1 for track in self.tracks)


def read_labels(path: Path) -> LabelFile:
    fps, titles, flat, times = None, 0, list[str](), dict[int, str]()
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
                times[frame] = cells[1]
                if frame in boxes[track]:
                    raise ValueError(f"track {track} already has a box in frame {frame}")
                boxes[track][frame] = box
                labels[track] = _best_label(cells) or labels.get(track, "")
                attributes[track].update(_track_attributes(cells))
                with suppress(ValueError, IndexError):
                    attributes[track] |= {"length_cm": str(cm)} if (cm := number_in(cells[8], "")) > 0 else {}
            else:
                titles += 1
        except FlatBox as error:
            flat.append(f"{path}, line {number}: {error}")
        except ValueError as error:
            raise HaulwatchError(f"{path}, line {number}: {error}") from error
    if len(flat) > sum(map(len, boxes.values())):
        raise HaulwatchError(flat[0])
    for each in flat:
        say(f"Skipped {each}")
    if titles > 1 and not boxes:
        raise HaulwatchError(f"{path}: has text but no VIAME CSV rows, which start with {', '.join(COLUMNS)}")
    tracks = []
    for track, by_frame in boxes.items():
        frames = sorted(by_frame)
        ordered = np.array([by_frame[frame] for frame in frames])
        tracks.append(LabelledTrack(track, labels[track], np.array(frames), ordered, attributes[track]))
    fps, rough_fps = (fps, None) if fps else _rates(times)
    return LabelFile(path, fps, tracks, rough_fps)


def _rates(times: dict[int, str]) -> tuple[float | None, float | None]:
    """The exact rate or else the rough one, from each frame's second column, which may hold a name or nothing."""
    try:
        frames, times_s = np.array([(frame, seconds_in(cell, "time")) for frame, cell in times.items()]).T
    except ValueError:
        return None, None
    if np.ptp(frames) == 0 or np.ptp(times_s) == 0:
        return None, None
    step_s, zero_s = np.polyfit(frames, times_s, 1)
    # A number that counts the frames, or the milliseconds, is no time in seconds.
    if not LEAST_FPS * step_s < 1 < MOST_FPS * step_s:
        return None, None
    if np.abs(zero_s + step_s * frames - times_s).max() < EXACT_S:
        return float(f"{1 / step_s:.6g}"), None
    return None, float(1 / step_s) if np.ptp(times_s) >= ROUGH_SPAN_S else None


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
