"""The way from a source to the pipeline, which files and cameras share:

    source -> packets -> decoder -> images -> clock -> picture health -> frames and gaps

They differ in their source (`files`, `connection`) and in their clock (`timing`).
"""

import math
from collections.abc import Callable
from typing import Any

import av
from av.video.reformatter import VideoReformatter

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Camera
from haulwatch.formats.terms import Cause
from haulwatch.video.frames import Frame, Unwatched, quarter_turns_of
from haulwatch.video.health import PictureHealth

MAX_PIXELS = 8192 * 4320
# A shorter loss has not left the rail unwatched.
NEGLIGIBLE_LOSS_S = 0.5
# PyAV 19 takes tags that are not UTF-8. Python 3.10 has only earlier ones, which must be told to.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


class PictureTooLarge(HaulwatchError):
    def __init__(self, width: int, height: int) -> None:
        super().__init__(f"{width} x {height} is past the limit of 8192 x 4320", exit_status=1)


def aspect_of(stream: av.VideoStream) -> float:
    """1 where the stream does not say, or says what no camera has."""
    aspect = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
    return aspect if 0.01 < abs(math.log(aspect)) < math.log(3) else 1


class Chain:
    """`on_gap` hears of each gap once it is over. One that is still going on is `health.fault`."""

    def __init__(self, camera: Camera, source: str, on_gap: Callable[[Unwatched], None] = lambda gap: None) -> None:
        self.health = PictureHealth(on_gap, camera.deck)
        self._camera, self._source, self._on_gap = camera.name, source, on_gap
        self._widener = VideoReformatter()

    def frame(self, image: av.VideoFrame, index: int, time_s: float, aspect: float = 1) -> Frame:
        """`aspect` is a pixel's width over its height. Pixels are made square as players do, by changing the width."""
        width = image.width if aspect == 1 else 2 * math.ceil(round(image.width * aspect / 2, 6))
        if width * image.height > MAX_PIXELS:
            raise PictureTooLarge(width, image.height)
        image = image if aspect == 1 else self._widener.reformat(image, width, image.height, threads=1)
        frame = Frame(image, self._camera, self._source, index, time_s, quarter_turns_of(image))
        self.health.see(frame)
        return frame

    def lose(self, start_s: float, end_s: float | None, cause: Cause = Cause.DAMAGED_FILE) -> None:
        """The source has no pictures for that time. `end_s` is None where its length is unknown."""
        self.health.end(start_s)
        self._on_gap(Unwatched(cause, start_s, end_s))
