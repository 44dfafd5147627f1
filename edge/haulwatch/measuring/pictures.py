"""The pictures of a clip or a folder that are searched for a board."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.suffixes import NOTE_SUFFIXES
from haulwatch.system.disk import files_under, is_there
from haulwatch.system.progress import say
from haulwatch.video.files import VideoFile
from haulwatch.video.images import by_number, read_image
from haulwatch.video.timing import Pace

INTERVAL_S, MAX_CLIP_S, MAX_PHOTOGRAPHS = 0.5, 600, 500


def pictures_in(source: Path) -> Iterator[np.ndarray]:
    """RGB, in order, and all of one size."""
    if not is_there(source):
        raise HaulwatchError(f"{source}: no such file or folder")
    shape = None
    for name, picture in _photographs(source) if source.is_dir() else _frames(source):
        if (shape := shape or picture.shape) != picture.shape:
            raise HaulwatchError(f"{name}: has another size than the first picture. Use only this camera's own")
        yield picture


def _photographs(folder: Path) -> Iterator[tuple[Path, np.ndarray]]:
    paths = sorted(files_under(folder, NOTE_SUFFIXES, others=True), key=by_number)
    if not 0 < len(paths) <= MAX_PHOTOGRAPHS:
        raise HaulwatchError(
            f"{folder}: has {len(paths)} photographs, where there should be from 8 to {MAX_PHOTOGRAPHS}"
        )
    say(f"The fish are taken to hang where the board is in {paths[-1].name}")
    return ((path, read_image(path)) for path in paths)


def _frames(clip: Path) -> Iterator[tuple[Path, np.ndarray]]:
    pace, too_long = (
        Pace(INTERVAL_S),
        HaulwatchError(f"{clip}: is over {MAX_CLIP_S // 60} minutes long. Cut out the board's part"),
    )
    with VideoFile(clip) as file:
        for frame in file.frames():
            if max(frame.time_s, file.duration_s or 0) > MAX_CLIP_S:
                raise too_long
            if pace.is_due(frame.time_s):
                yield clip, frame.picture
