"""Reading the tracks of Mei et al.'s tracker: `id, filename, xmin, ymin, xmax, ymax`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from edge.errors import HaulwatchError
from edge.labels.viame import LabelledTrack
from edge.sheets import number_in, read_records, read_rows

COLUMNS = ("id", "filename", "xmin", "ymin", "xmax", "ymax")


def is_tracker_csv(path: Path) -> bool:
    return any("xmin" in map(str.casefold, cells) for _, cells in read_rows(path)[:10])


def read_tracker_csv(path: Path, images: Sequence[Path]) -> list[LabelledTrack]:
    """Frames are numbered by their place in `images`."""
    frame_of = {image.stem.casefold(): frame for frame, image in enumerate(images)}
    frame_of |= {image.name.casefold(): frame for frame, image in enumerate(images)}
    tracks: dict[int, dict[int, list[float]]] = defaultdict(dict)
    for line, record in read_records(path, COLUMNS):
        try:
            # This class splits at either kind of slash.
            frame = frame_of.get(PureWindowsPath(record["filename"]).name.casefold())
            if frame is None:
                raise ValueError(f"there is no frame {record['filename']!r} in the folder")
            track, *box = (number_in(record[column], column) for column in COLUMNS if column != "filename")
            if box[2] <= box[0] or box[3] <= box[1]:
                raise ValueError("the box is empty")
            if frame in tracks[int(track)]:
                raise ValueError(f"track {track:.0f} already has a box in this frame")
            tracks[int(track)][frame] = box
        except ValueError as error:
            raise HaulwatchError(f"{path}, line {line}: {error}") from error
    return [
        LabelledTrack(track, "", np.array(sorted(boxes)), np.array([boxes[frame] for frame in sorted(boxes)]))
        for track, boxes in tracks.items()
    ]
