import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from haulwatch.formats.tuning import CropStyle
from haulwatch.species.crops import cut_crop
from haulwatch.video.boxes import best_pairs, iou_table, match_boxes, suppress
from haulwatch.video.frames import Frame

corners = st.tuples(st.integers(-40, 80), st.integers(-40, 80), st.integers(1, 60), st.integers(1, 60))
boxes = st.lists(corners, min_size=1, max_size=8).map(
    lambda rows: np.array([(x, y, x + w, y + h) for x, y, w, h in rows])
)


def test_overlaps_worked_by_hand():
    table = iou_table(np.array([[0, 0, 2, 2]]), np.array([[0, 0, 2, 2], [1, 0, 3, 2], [2, 2, 3, 3]]))
    assert table[0].tolist() == pytest.approx([1, 1 / 3, 0])


def test_matching_prefers_two_fair_pairs_to_one_perfect_pair():
    first, second = np.array([[0, 0, 10, 1], [3, 0, 13, 1]]), np.array([[0, 0, 10, 1], [-3, 0, 7, 1]])
    assert match_boxes(first, second, 0.5) == [(0, 1), (1, 0)]


@given(boxes)
def test_survivors_do_not_overlap_and_cover_the_rest(found):
    kept = suppress(found, 0.3)
    overlap = iou_table(found, found[kept])
    assert kept[0] == 0
    assert ((overlap[kept] > 0.3).sum(1) == 1).all()
    assert (overlap.max(1) > 0.3).all()


@given(boxes)
def test_any_box_gives_a_whole_crop(found):
    image = av.VideoFrame.from_ndarray(np.full((40, 50, 3), 7, np.uint8), format="rgb24").reformat(format="yuv420p")
    crop = cut_crop(Frame(image, "", "", 0, 0), found[0].astype(float), CropStyle(size_px=32))
    assert crop.shape == (32, 32, 3)
    assert (crop == 7).all()


@given(st.integers(0, 999), st.integers(0, 7), st.integers(0, 7))
def test_pairs_gain_as_much_as_scipys(seed, rows, columns):
    gains = np.random.default_rng(seed).normal(size=(rows, columns)).clip(0)
    best = gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert np.isclose(sum(gains[pair] for pair in best_pairs(gains)), best)
