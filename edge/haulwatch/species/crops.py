"""The classifier's view of a fish. Training, evaluation and the pipeline all make their crops here."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from haulwatch.errors import HaulwatchError
from haulwatch.formats.suffixes import NOTE_SUFFIXES
from haulwatch.formats.tuning import CropStyle
from haulwatch.system.disk import files_under
from haulwatch.video.frames import Frame, Window


def window_for_crop(frame: Frame, box: np.ndarray, style: CropStyle) -> Window:
    """What is in a box of pixels, in as much detail as a crop can use."""
    return frame.window(box, 3 * style.size_px)


def as_crop(image: np.ndarray, style: CropStyle) -> np.ndarray:
    """An (H, W, 3) RGB image that is already cut out gives a (size, size, 3) crop."""
    return np.asarray(Image.fromarray(image).resize((style.size_px, style.size_px), Image.Resampling.BILINEAR))


def cut_crop(frame: Frame, box: np.ndarray, style: CropStyle) -> np.ndarray:
    return as_crop(window_for_crop(frame, box, style).rgb(), style)


def trimmed_crop(image: np.ndarray, margin: float, style: CropStyle) -> np.ndarray:
    """From an image in a folder of crops."""
    rows, columns = (int(margin * side) for side in image.shape[:2])
    return as_crop(image[rows : len(image) - rows, columns : image.shape[1] - columns], style)


@dataclass(frozen=True)
class CropTrack:
    """The images of one fish. An image outside a track folder is a track by itself."""

    label: str
    label_folder: Path
    images: list[Path]


def find_crop_tracks(root: Path) -> list[CropTrack]:
    """`species/track/image`, or `species/image` where there are no tracks. Whatever may be an image is one."""
    if not root.is_dir():
        raise HaulwatchError(f"{root}: no such folder")
    tracks: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for image in files_under(root, NOTE_SUFFIXES, others=True):
        parts = image.relative_to(root).parts
        if len(parts) > 3:
            raise HaulwatchError(f"{image}: too deep; give the folder that holds species/track/image")
        if len(parts) > 1:
            tracks[parts[:2]].append(image)
    return [CropTrack(label, root / label, images) for (label, _), images in tracks.items()]
