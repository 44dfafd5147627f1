"""Still images, and a folder of numbered ones as footage."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import ANY_CAMERA, Camera, DecoderSetting
from haulwatch.formats.suffixes import IMAGE_SUFFIXES
from haulwatch.system.disk import storable
from haulwatch.system.progress import say
from haulwatch.video.chain import MAX_PIXELS, NEGLIGIBLE_LOSS_S, Chain
from haulwatch.video.decoder_choice import DecoderChoice
from haulwatch.video.files import UnreadableVideo
from haulwatch.video.frames import Frame, Unwatched

MAX_HOLE = 1_000_000


def read_image(path: Path) -> np.ndarray:
    """(H, W, 3) RGB."""
    try:
        with Image.open(path) as header:
            width, height = header.size
        if width * height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except Image.DecompressionBombError:
        raise HaulwatchError(f"{path}: past the limit of 8192 x 4320", exit_status=1) from None
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise HaulwatchError(f"{path}: cannot be read as an image; save it as JPEG or PNG", exit_status=1)
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def by_number(path: Path) -> list[str | int]:
    """A sort key that puts 2.jpg before 10.jpg."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]+)", str(path).casefold()))]


def _places_of(images: list[Path]) -> list[int]:
    """Each image's place in time, in frames. Where nearly all the numbers go up by one step, a jump is a hole."""
    steps = np.diff([float(["0", *re.findall(r"[0-9]+", image.stem)][-1]) for image in images])
    usual = np.median(steps) if len(steps) else 0
    is_regular = (
        usual > 0 and steps.min() >= usual and np.mean(steps == usual) >= 0.9 and steps.max() < MAX_HOLE * usual
    )
    return [0, *np.cumsum(steps // usual).astype(int).tolist()] if is_regular else list(range(max(len(images), 1)))


class FrameFolder:
    """Reads as a `VideoFile` does. The images carry no times, so `fps` supplies them."""

    def __init__(self, path: Path, fps: float) -> None:
        self.path = path
        self.fps = fps
        self.gaps: list[Unwatched] = []
        self.skimmed: list[tuple[float, float]] = []
        self.decoding = DecoderChoice()
        shown = (each for each in path.iterdir() if not each.name.startswith("."))
        self.images = sorted((each for each in shown if each.suffix.lower() in IMAGE_SUFFIXES), key=by_number)
        self._places = _places_of(self.images)
        self.duration_s = (self._places[-1] + 1) / fps

    def __enter__(self) -> "FrameFolder":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def packets(self) -> Iterator[bytes]:
        return (image.read_bytes() for image in self.images if image.is_file())

    def frames_from(self, start_s: float, step_s: float) -> Iterator[Frame]:
        """The first in each `step_s`, of those that can be read."""
        steps = -1
        for path, place in zip(self.images, self._places, strict=False):
            if (step := math.floor((place / self.fps - start_s) / step_s + 0.01)) > steps:
                with suppress(HaulwatchError):
                    image, steps = av.VideoFrame.from_ndarray(read_image(path), format="rgb24"), step
                    yield Frame(image, "", "", step, place / self.fps)

    def frames(
        self, camera: Camera = ANY_CAMERA, decoder: DecoderSetting = "software", skipped: object = ()
    ) -> Iterator[Frame]:
        chain, expected, unread = Chain(camera, storable(self.path.resolve().name), self.gaps.append), 0, 0
        for index, (path, place) in enumerate(zip(self.images, self._places, strict=False)):
            if place - expected > NEGLIGIBLE_LOSS_S * self.fps:
                chain.lose(expected / self.fps, place / self.fps)
            expected = place + 1
            try:
                image = av.VideoFrame.from_ndarray(read_image(path), format="rgb24")
            except HaulwatchError as error:
                say(f"Skipped {error}")
                chain.lose(place / self.fps, expected / self.fps)
                unread += 1
            else:
                yield chain.frame(image, index, place / self.fps)
        chain.health.end(self.duration_s)
        if unread == len(self.images):
            raise UnreadableVideo(f"{self.path}: no image in it can be read", exit_status=1)
