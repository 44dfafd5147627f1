"""A length that a reviewer gives: by clicking along a fish in one of its stills, or as a number."""

from typing import Any

import numpy as np

from haulwatch.counting.lengths import CLICKED_ERROR, Length, keeps_to_the_plane
from haulwatch.formats.sheets import number_in
from haulwatch.measuring.plane import lengths_cm
from haulwatch.trip.log import Log
from haulwatch.trip.records import LoggedObservation, Setup, StoredFile

MAX_POINTS, MIN_CM, MAX_CM = 50, 3, 700
# No camera is this many times out, and a length in millimetres is.
MOST_TIMES_LONGER = 6


def typed_length(cell: str, camera_cm: float | None = None) -> dict[str, Any]:
    """A revision's details. Raises ValueError with a message for the user, as does the next."""
    most = min(MAX_CM, round(MOST_TIMES_LONGER * (camera_cm or MAX_CM)))
    if not MIN_CM <= (cm := number_in(cell, "length_cm")) <= most:
        raise ValueError(f"the length should be in centimetres, from {MIN_CM} to {most}, not {cell!r}")
    return {"length_cm": cm}


def clicked_length(log: Log, still: str, spine: str, own: set[int]) -> dict[str, Any]:
    """`spine` has the x and y of each click, in fractions of the still. That must be of the `own` observations."""
    values = [round(number_in(each, "spine"), 4) for each in spine.split()]
    if len(values) % 2 or not 2 <= len(values) // 2 <= MAX_POINTS or not all(0 <= each <= 1 for each in values):
        raise ValueError(f"the spine should be from 2 to {MAX_POINTS} points, in fractions of the still")
    files = (each for number in own for each in log.find(StoredFile, observation=number))
    if not (file := next((each for each in files if each.path == still and each.kind == "still"), None)):
        raise ValueError(f"{still!r} is no still of this fish")
    [seen] = log.find(LoggedObservation, id=file.observation)
    camera = log.find(Setup, id=seen.setup)[0].read_config().camera_of(seen.camera)
    if not (file.part and camera and camera.calibration):
        raise ValueError("that camera had no calibration, or had moved, so its stills cannot be measured")
    points, (corner, far) = np.reshape(values, (-1, 2)), np.reshape(file.part, (2, 2))
    square_cm, flat_cm = lengths_cm(corner + points * (far - corner), camera.calibration)
    is_flat = seen.views_cm is not None and len(seen.views_cm) > 0 and keeps_to_the_plane(seen.views_cm)
    length = Length.within(flat_cm if is_flat else square_cm, camera.calibration.scale_error, CLICKED_ERROR)
    return typed_length(str(length.cm)) | {"length_error_cm": length.error_cm, "still": still, "spine": points.tolist()}
