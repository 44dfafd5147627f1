import numpy as np
import pytest

from haulwatch.detection.maps import read_maps

# The picture is 80 by 44 near cells. The far maps are padded below it.
NEAR, FAR = (44, 80), (12, 20)


def maps_of(shape, fish):
    """Each fish is its column, row, width and height in cells, and its score."""
    heat, shapes = np.zeros(shape, np.float32), np.zeros((4, *shape), np.float32)
    for column, row, width, height, score in fish:
        heat[row, column], shapes[:, row, column] = score, (-0.5, -0.5, np.log(width), np.log(height))
    return [heat, shapes, np.ones((2, *shape), np.float32)]


WHOLE, PARTS, OTHER = (10, 6, 6, 9, 0.6), [(40, 16, 14, 14, 0.65), (40, 32, 14, 14, 0.4)], (8, 8, 4, 8, 0.7)


@pytest.mark.parametrize(
    ("near", "far", "boxes"),
    [
        ([*PARTS, OTHER], [WHOLE], [(6, 4, 10, 12), (28, 6, 52, 42)]),
        ([(40, 24, 8, 8, 0.8)], [(10, 6, 6, 9, 0.3)], [(36, 20, 44, 28)]),
        ([], [(10, 6, 2, 3, 0.9)], []),
    ],
    ids=["a large fish takes the place of its parts", "a surer small one is kept", "from afar only the large count"],
)
def test_near_and_far_maps_give_one_box_for_each_fish(near, far, boxes):
    found = read_maps([*maps_of(NEAR, near), *maps_of(FAR, far)], 0.2)
    assert found.in_pixels(NEAR[::-1]) == pytest.approx(np.reshape(boxes, (-1, 4)), abs=1e-4)
