"""`haulwatch calibrate`, and noticing that its camera has moved."""

import json

import cv2
import numpy as np
import pytest

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import read_config
from haulwatch.measuring import scene
from haulwatch.measuring.boards import Board, calibrate
from haulwatch.measuring.pictures import pictures_in
from haulwatch.measuring.plane import lengths_cm
from tests.boards import DISTANCE_CM, FOCAL_PX, HEIGHT_CM, SQUARE_CM, board_clip
from tests.commands import figures, haulwatch


def test_a_clip_gives_the_lens_and_the_plane(calibrated):
    config, found = calibrated
    assert found["focal_px"] == pytest.approx(FOCAL_PX, rel=0.01)
    assert found["distance_cm"] == pytest.approx(DISTANCE_CM, rel=0.01)
    upright = lengths_cm(np.array([[0.5, 0.25], [0.5, 0.75]]), read_config(config).cameras[0].calibration)
    assert upright == pytest.approx([HEIGHT_CM / 2] * 2, rel=0.01)


def test_real_photographs_give_the_published_focal_length(shared, tmp_path):
    board = ["--board", "9 X 6", "--square-cm", 2.5, "--out", tmp_path / "left.yaml"]
    published = json.loads((shared / "chessboard/answer.json").read_text())["fx"]
    assert figures("calibrate", shared / "chessboard", *board)["focal_px"] == pytest.approx(published, rel=0.005)


@pytest.mark.parametrize(
    ("corners", "how", "remedy"),
    [
        ((10, 7), {"poses": 1}, "where four squares meet"),
        ((9, 6), {"poses": 3}, "each corner of the picture"),
        ((9, 6), {"tilt": 0.02}, "Tilt the board"),
        ((9, 6), {"held": 1}, "Hold it for three seconds"),
    ],
)
def test_a_poor_clip_is_refused_with_its_remedy(haul, tmp_path, corners, how, remedy):
    with pytest.raises(HaulwatchError, match=remedy):
        calibrate(pictures_in(board_clip(tmp_path / "board.mp4", haul[0], **how)), Board(corners, SQUARE_CM), True)


def test_it_writes_over_nothing_but_a_calibration(calibrated):
    board = ["--board", "9x6", "--square-cm", SQUARE_CM, "--out", calibrated[0]]
    assert "is no calibration" in haulwatch("calibrate", calibrated[0].with_name("board.mp4"), *board, status=2).stderr


@pytest.mark.parametrize(
    ("zoom", "shift_px", "light", "is_the_same"),
    [
        (1, 0, 0.3, True),
        (1, 4, 1, True),
        (1.04, 0, 1, False),
        (0.95, 0, 1, False),
        (1.3, 0, 1, False),
        (1, 25, 1, False),
        (1, 0, 0, False),
    ],
)
def test_a_move_or_a_zoom_is_noticed_and_a_change_of_light_is_not(haul, zoom, shift_px, light, is_the_same):
    picture = next(pictures_in(haul[0]))
    warp = cv2.getRotationMatrix2D((320, 180), 0, zoom) + np.array([0, 0, shift_px])
    now = cv2.convertScaleAbs(cv2.warpAffine(picture, warp, (640, 360), borderMode=cv2.BORDER_REFLECT), alpha=light)
    assert scene.is_the_same(scene.edges_of(picture), scene.edges_of(now)) == is_the_same
