"""A fish's outline in one picture, from a very small net that has learnt from drawings alone."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from haulwatch.inference.opencv import onnx_runtime_would_abort

NET, OUTPUTS = Path(__file__).with_name("outliner.onnx"), ["odds", "overlap"]
# A view is the fish's box with this share of its longer side all round, stretched to a square of this side.
MARGIN, SIDE_PX = 0.2, 64
VIEW = SIDE_PX, SIDE_PX
# A view with less contrast than this, in levels, is mostly noise, and is not amplified further.
LEAST_SPREAD = 4
# The net judges how much its outline overlaps the whole fish, hidden parts included.
LEAST_OVERLAP = 0.8
# The outline is traced at this many times the size of the net's map, a cell of which is 4% of the fish.
FINER = 4


def around(box: np.ndarray) -> np.ndarray:
    return box + MARGIN * (box[2:] - box[:2]).max() * np.array([-1, -1, 1, 1])


def planes_of(picture: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The net's input, (6, SIDE_PX, SIDE_PX), from two RGB views. It is the same by day and at night."""
    mean, spread = cv2.meanStdDev(picture)
    planes = np.array(2 * [*cv2.split(picture)], np.float32)
    planes[:3] -= mean[..., None].astype(np.float32)
    planes[3:] -= cv2.split(background)
    planes *= np.float32(1 / (spread.sum() / 3 + LEAST_SPREAD))
    return planes


def _loaded() -> Callable[[np.ndarray], Sequence[np.ndarray]]:
    """OpenCV takes twice as long."""
    if onnx_runtime_would_abort():
        net = cv2.dnn.readNetFromONNX(np.fromfile(NET, np.uint8))

        def in_opencv(planes: np.ndarray) -> Sequence[np.ndarray]:
            net.setInput(planes)
            return net.forward(OUTPUTS)

        return in_opencv
    from haulwatch.inference.onnx_runtime import session_on_the_cpu

    session = session_on_the_cpu(NET, threads=1)
    return lambda planes: session.run(OUTPUTS, {"images": planes})


class Outliner:
    """For one thread. It runs on the processor, wherever the bundle's nets run."""

    def __init__(self) -> None:
        self._net = _loaded()

    def outline(self, picture: np.ndarray, background: np.ndarray) -> np.ndarray | None:
        """(N, 2) fractions of the view, around the fish in its middle. None unless that stands clear and whole."""
        odds, overlap = self._net(planes_of(picture, background)[None])
        if overlap.item() < LEAST_OVERLAP:
            return None
        is_fish = cv2.resize(odds[0, 0], None, fx=FINER, fy=FINER) > 0
        if not (outlines := cv2.findContours(is_fish.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]):
            return None
        outline = max(outlines, key=cv2.contourArea)[:, 0]
        is_within = outline.min() > 0 and outline.max() < len(is_fish) - 1
        return (outline + 0.5) / len(is_fish) if is_within else None
