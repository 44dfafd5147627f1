"""Crops from other cameras, and footage that is not of a hauled line."""

import cv2
import numpy as np
import pytest

from haulwatch.demo.showing import TAXONOMY
from haulwatch.detection.detector import Detections
from haulwatch.formats.bundle import DetectorEntry
from haulwatch.formats.taxonomy import read_taxonomy
from haulwatch_model.data.crop_sets import style_for
from haulwatch_model.data.pasting import CutOut
from haulwatch_model.data.scenes import Scene
from haulwatch_model.data.sources import LabelledVideo, find_sources
from haulwatch_model.training.tracking import fit_tracking
from tests.videos import numbered_video


def red_fish_in_green_water(reach):
    picture = np.random.default_rng(0).integers((0, 150, 100), (30, 190, 140), (100, 100, 3)).astype(np.uint8)
    return cv2.ellipse(picture, (50, 50), (reach, reach * 2 // 3), 0, 0, 360, (220, 30, 30), -1)


@pytest.mark.parametrize(("reach", "margin"), [(25, 0.2), (50, 0)])
def test_a_wide_margin_is_measured_and_a_tight_crop_is_left_whole(tmp_path, reach, margin):
    (tmp_path / "Drawn cod").mkdir()
    cv2.imwrite(str(tmp_path / "Drawn cod/1.png"), red_fish_in_green_water(reach))
    assert style_for(find_sources([tmp_path], read_taxonomy(TAXONOMY)), 64).folder_margin == pytest.approx(
        margin, abs=0.02
    )


def test_a_pasted_fish_fills_its_crop_and_leaves_its_water_behind():
    cut_out, black = CutOut.of(red_fish_in_green_water(25)), np.zeros((90, 160, 3), np.uint8)
    crops = np.array([cut_out.pasted(black, 64, np.random.default_rng(seed)) for seed in range(20)], int)
    assert 0.6 < np.mean(crops[..., 0] > crops[..., 1] + 50) < 0.85
    assert np.mean(crops[..., 1] > crops[..., 0] + 50) < 0.03


@pytest.mark.parametrize("darts", [False, True])
def test_the_rails_tracking_rules_are_kept_unless_the_fish_come_and_go(tmp_path, darts):
    video, held = numbered_video(tmp_path / "clip.mp4", range(0, 4000, 40)), []
    for index in range(100):
        boxes = np.array([[0.4, 0.4, 0.6, 0.6]])[: index % 20 < 5 or not darts]
        scene = Scene(0, index, index / 25, np.zeros((48, 64, 6), np.uint8), boxes, [], True)
        held.append((scene, Detections(boxes, np.full(len(boxes), 0.7), np.ones((len(boxes), 1)))))
    entry = DetectorEntry(backbone="", width_px=64, height_px=48, threshold=0.5)
    fitted = fit_tracking(entry, [LabelledVideo(video, None)], held, lambda frame, found: np.zeros(len(found.scores)))
    assert (fitted.tracking.rescored, fitted == entry) == (darts, not darts)
