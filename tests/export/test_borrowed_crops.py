"""Crops from other cameras, and footage that is not of a hauled line."""

import cv2
import numpy as np
import pytest

from haulwatch.demo.showing import TAXONOMY
from haulwatch.detection.detector import Detections
from haulwatch.formats.bundle import DetectorEntry
from haulwatch.formats.taxonomy import read_taxonomy
from haulwatch.formats.tuning import CropStyle
from haulwatch.replay.recordings import Recording
from haulwatch_model.data.crop_sets import folder_examples
from haulwatch_model.data.footage import LabelledVideo
from haulwatch_model.data.pasting import CutOut
from haulwatch_model.data.scenes import Scene
from haulwatch_model.data.sources import find_sources
from haulwatch_model.data.split import Split
from haulwatch_model.training.tracking import fit_tracking
from tests.videos import numbered_video


def red_fish_in_green_water(reach):
    picture = np.random.default_rng(0).integers((0, 150, 100), (30, 190, 140), (100, 100, 3)).astype(np.uint8)
    return cv2.ellipse(picture, (50, 50), (reach, reach * 2 // 3), 0, 0, 360, (220, 30, 30), -1)


def test_each_folder_is_trimmed_by_its_own_margin(tmp_path):
    for folder, reach, count in (("loose", 25, 5), ("tight", 50, 1)):
        (tmp_path / folder / "Drawn cod").mkdir(parents=True)
        for number in range(count):
            cv2.imwrite(str(tmp_path / folder / f"Drawn cod/{number}.png"), red_fish_in_green_water(reach))
    sources = find_sources([tmp_path / "loose", tmp_path / "tight"], read_taxonomy(TAXONOMY))
    assert list(sources.margins.values()) == [pytest.approx(0.2, abs=0.02), 0]
    *_, loose, tight = folder_examples(sources, Split([], set()), CropStyle(size_px=100), print)
    assert [(each.crop[50, :, 2] > 128).sum() for each in (loose, tight)] == [pytest.approx(85, abs=5), 100]
    assert (tight.crop[:, 50, 2] > 128).sum() == pytest.approx(67, abs=2)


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
    fitted = fit_tracking(
        entry, [LabelledVideo(Recording(video), None)], held, lambda frame, found: np.zeros(len(found.scores))
    )
    assert (fitted.tracking.rescored, fitted == entry) == (darts, not darts)
