"""Reading folders of crops: `species/track/image`, or `species/image` where there are no tracks."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from edge.capture.files import files_under
from edge.capture.images import IMAGE_SUFFIXES
from edge.errors import HaulwatchError


@dataclass(frozen=True)
class CropTrack:
    """The images of one fish. An image outside a track folder is a track by itself."""

    label: str
    label_folder: Path
    images: list[Path]


def find_crop_tracks(root: Path) -> list[CropTrack]:
    if not root.is_dir():
        raise HaulwatchError(f"{root}: no such folder")
    tracks: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for image in files_under(root, IMAGE_SUFFIXES):
        parts = image.relative_to(root).parts
        if len(parts) > 3:
            raise HaulwatchError(f"{image}: too deep; give the folder that holds species/track/image")
        if len(parts) > 1:
            tracks[parts[:2]].append(image)
    return [CropTrack(label, root / label, images) for (label, _), images in tracks.items()]
