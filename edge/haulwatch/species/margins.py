"""Finding the fish in a crop that someone else has cut, which often has a wide margin."""

from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.species.crops import CropTrack
from haulwatch.video.images import read_image

SEGMENTED_PX, MEASURED_CROPS = 48, 300
RADII = np.hypot(*np.ogrid[-0.5 : 0.5 : SEGMENTED_PX * 1j, -0.5 : 0.5 : SEGMENTED_PX * 1j])
# The middle of a crop is fish, and its rim is not.
_SEEDS = np.select([RADII < 0.07, RADII < 0.2, RADII < 0.38], [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD)
# In a tight crop the rim is fish too, so either next to nothing or nearly everything is taken for the fish.
LOOSE_REACH = (0.17, 0.33)
ROOM_FOR_FINS = 1.2


def segmented(image: np.ndarray) -> np.ndarray:
    """A mask of the fish, shaped as `RADII`."""
    small, mask = cv2.resize(image, _SEEDS.shape, interpolation=cv2.INTER_AREA), _SEEDS.astype(np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(small, mask, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    parts = cv2.connectedComponents(mask & 1, connectivity=4)[1]
    return parts == parts[SEGMENTED_PX // 2, SEGMENTED_PX // 2]


def margin_of(tracks: Sequence[CropTrack]) -> float:
    """The share of each side of one folder's images that lies outside the fish's box."""
    reaches = []
    for track in tracks[:: -(-len(tracks) // MEASURED_CROPS) or 1]:
        with suppress(HaulwatchError):
            reaches.append(RADII[segmented(read_image(track.images[0]))].max())
    least, most = np.percentile(reaches or [0], [40, 75]).tolist()
    return round(0.5 - ROOM_FOR_FINS * most, 2) if LOOSE_REACH[0] < least and most < LOOSE_REACH[1] else 0
