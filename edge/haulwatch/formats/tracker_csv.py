"""Reading the tracks of Mei et al.'s tracker: `id, filename, xmin, ymin, xmax, ymax`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path, PureWindowsPath

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.sheets import box_in, read_records, read_rows, whole_number_in
from haulwatch.formats.viame import LabelledTrack

COLUMNS = ("id", "filename", "xmin", "ymin", "xmax", "ymax")


def is_tracker_csv(path: Path) -> bool:
    return any("xmin" in map(str.casefold, cells) for _, cells in islice(read_rows(path), 10))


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
            track = whole_number_in(record["id"], "id")
            if frame in tracks[track]:
                raise ValueError(f"track {track} already has a box in this frame")
            tracks[track][frame] = box_in([record[column] for column in COLUMNS[2:]], COLUMNS[2:])
        except ValueError as error:
            raise HaulwatchError(f"{path}, line {line}: {error}") from error
    return [
        LabelledTrack(track, "", np.array(sorted(boxes)), np.array([boxes[frame] for frame in sorted(boxes)]))
        for track, boxes in tracks.items()
    ]
