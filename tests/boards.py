"""A chessboard in front of a drawn vessel, seen by a camera whose picture is 200 cm high where the fish hang."""

import cv2
import numpy as np

from benchmarks.footage import encode
from haulwatch.demo.haul import HEIGHT_CM
from haulwatch.video.files import VideoFile

FOCAL_PX, SQUARE_CM = 500, 9
DISTANCE_CM = FOCAL_PX * HEIGHT_CM / 360
_SQUARE_PX = 24


def with_a_board(picture, turn, shift_cm):
    pattern = np.pad(np.kron(np.indices((7, 10)).sum(0) % 2, np.ones((_SQUARE_PX,) * 2)), _SQUARE_PX, constant_values=1)
    to_cm = np.diag([SQUARE_CM / _SQUARE_PX] * 2 + [1]) @ [
        [1, 0, -6 * _SQUARE_PX],
        [0, 1, -4.5 * _SQUARE_PX],
        [0, 0, 1],
    ]
    pose = np.column_stack([cv2.Rodrigues(np.array(turn, float))[0][:, :2], shift_cm])
    warp = np.array([[FOCAL_PX, 0, 319.5], [0, FOCAL_PX, 179.5], [0, 0, 1]]) @ pose @ to_cm
    layers = np.dstack([255 * pattern] * 3 + [np.full_like(pattern, 255)]).astype(np.uint8)
    posed = cv2.GaussianBlur(cv2.warpPerspective(layers, warp, (640, 360)), (0, 0), 0.7)
    return np.where(posed[..., 3:] > 250, posed[..., :3], picture)


def board_clip(path, haul_video, poses=14, tilt=0.5, held=4):
    with VideoFile(haul_video) as file:
        vessel = next(file.frames()).picture
    rng = np.random.default_rng(0)
    waved = [(rng.uniform(-tilt, tilt, 3), rng.uniform((-90, -35, 240), (90, 35, 290))) for _ in range(poses)]
    encode(path, (with_a_board(vessel, *each) for each in waved + [((0, 0, 0), (0, 0, DISTANCE_CM))] * held), 2)
    return path
