"""What a camera sees when nothing passes."""

import cv2
import numpy as np

from edge.pacing import LOOK_INTERVAL_S, Pace

# Long against a fish's pause at the rail, short against a change in the light.
MEMORY_S = 5.0


class RunningBackground:
    """A mean of recent pictures that fades by stream time, so the frame rate does not change it."""

    def __init__(self) -> None:
        self._mean = np.empty(0, np.float32)
        self._pace = Pace(LOOK_INTERVAL_S)
        self._pictures = 0
        self._time_s = 0.0

    def update(self, picture: np.ndarray, time_s: float) -> np.ndarray:
        """Take in an (H, W, 3) uint8 picture, and return the background in the same form."""
        # It is then the same whether it is shown every frame, as in training, or only those looked at aboard.
        if not self._pace.is_due(time_s):
            return cv2.convertScaleAbs(self._mean)
        self._pictures += 1
        if self._pictures == 1:
            self._mean = picture.astype(np.float32)
        share = max(1 / self._pictures, min((time_s - self._time_s) / MEMORY_S, 1))
        cv2.accumulateWeighted(picture, self._mean, share)
        self._time_s = time_s
        return cv2.convertScaleAbs(self._mean)

    def view(self, picture: np.ndarray, time_s: float) -> np.ndarray:
        """The detector's input: (H, W, 6), the picture's RGB and then the background's."""
        background = self.update(picture, time_s)
        view = np.empty((*picture.shape[:2], 6), np.uint8)
        cv2.mixChannels([picture, background], [view], [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5])
        return view
