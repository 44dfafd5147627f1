"""Still images, and a folder of numbered ones as footage."""

import re
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from edge.capture.files import Damage, UnreadableVideo
from edge.capture.frames import Frame
from edge.errors import HaulwatchError
from edge.progress import say

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})


def read_image(path: Path) -> np.ndarray:
    """(H, W, 3) RGB."""
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise HaulwatchError(f"{path}: cannot be read as an image", exit_status=1)
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def by_number(path: Path) -> list[str | int]:
    """A sort key that puts 2.jpg before 10.jpg."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]+)", str(path).casefold()))]


class FrameFolder:
    """Reads as a `VideoFile` does. The images carry no times, so `fps` supplies them."""

    def __init__(self, path: Path, fps: float) -> None:
        self.path = path
        self.fps = fps
        self.damage: list[Damage] = []
        shown = (each for each in path.iterdir() if not each.name.startswith("."))
        self.images = sorted((each for each in shown if each.suffix.lower() in IMAGE_SUFFIXES), key=by_number)
        self.expected_frames = len(self.images)

    def __enter__(self) -> "FrameFolder":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def packets(self) -> Iterator[bytes]:
        return (image.read_bytes() for image in self.images if image.is_file())

    def frames(self, camera: str = "") -> Iterator[Frame]:
        for index, path in enumerate(self.images):
            try:
                image = av.VideoFrame.from_ndarray(read_image(path), format="rgb24")
            except HaulwatchError as error:
                say(f"Skipped {error}")
                self.damage.append(Damage(index / self.fps, (index + 1) / self.fps))
            else:
                yield Frame(image, camera, self.path.resolve().name, index, index / self.fps)
        if len(self.damage) == len(self.images):
            raise UnreadableVideo(f"{self.path}: no image in it can be read", exit_status=1)
