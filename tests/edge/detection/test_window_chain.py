"""The second paper's chain, on pictures worked by hand."""

import av
import numpy as np
import pytest

from haulwatch.detection.background import RunningBackground, clip_median
from haulwatch.detection.detector import Detections, Scanned
from haulwatch.detection.foreground import foreground_windows
from haulwatch.detection.selective_search import best_windows, searched_windows
from haulwatch.detection.temporal_rules import steadied
from haulwatch.video.boxes import iou
from haulwatch.video.frames import Break, Frame


def passing(frames):
    """A bright square crosses a grey picture, and is there from the first frame."""
    for index in range(frames):
        picture = np.full((240, 320, 3), 90, np.uint8)
        picture[100:130, 10 * index : 10 * index + 30] = 220
        yield Frame(av.VideoFrame.from_ndarray(picture, format="rgb24"), "rail", "", index, index * 0.4)


def test_both_medians_leave_out_what_passes():
    assert np.abs(clip_median(passing(25), (320, 240)) - 90.0).max() == 0
    running = RunningBackground((320, 240), median=True)
    view = [running.view(frame) for frame in passing(25)][-1]
    assert np.abs(view[..., 3:] - 90.0).max() < 22


@pytest.mark.parametrize("propose", [foreground_windows, searched_windows])
def test_a_window_fits_what_moves(propose):
    frames = list(passing(25))
    view = np.dstack([frames[10].picture, clip_median(frames, (320, 240))])
    overlaps = iou(propose(view).in_pixels((320, 240)), np.array([100, 100, 130, 130]))
    assert overlaps.max() > 0.9
    assert overlaps.min() > 0
    assert len(propose(np.dstack([view[..., 3:]] * 2)).boxes) == 0


def test_the_best_twenty_stay_less_their_overlaps():
    boxes = np.array([[10.0 * n, 0, 10 * n + 9, 9] for n in range(30)])
    boxes[1] = 4, 0, 13, 9
    found = best_windows(boxes, np.column_stack([np.linspace(0.99, 0.7, 30), np.zeros(30)]), 0.5)
    assert found.boxes[:, 0].tolist() == [0, *range(20, 200, 10)]


@pytest.mark.parametrize("batch", [1, 2, 9])
def test_the_temporal_rules_fill_a_blink_and_drop_a_flash(batch):
    def frame(*lefts):
        boxes = np.reshape([[left, 0, left + 10, 10] for left in lefts], (-1, 4)).astype(float)
        return Scanned(next(passing(1)), Detections(boxes, np.ones(len(boxes)), np.ones((len(boxes), 1))))

    frames = [frame(0), frame(2), frame(80), frame(6), frame(8), frame(), Scanned(Break("rail"))]
    steady = [each for ready in steadied(frames[n : n + batch] for n in range(0, 7, batch)) for each in ready]
    assert [each.found.boxes[:, 0].tolist() for each in steady[:-1]] == [[0], [2], [4], [6], [8], []]


@pytest.mark.parametrize("count", [1, 7, 63])
def test_the_median_is_numpys(count):
    pictures = np.random.default_rng(count).integers(0, 256, (count, 16, 16, 3), np.uint8)
    frames = (Frame(av.VideoFrame.from_ndarray(each, format="rgb24"), "", "", 0, 0) for each in pictures)
    assert np.array_equal(clip_median(frames, (16, 16)), np.median(pictures, axis=0))
