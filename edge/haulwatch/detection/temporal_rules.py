"""SNUMedinfo's two rules: a fish seen just before and after is there between, and one seen in neither is not."""

from collections.abc import Iterable, Iterator

import numpy as np

from haulwatch.detection.detector import Detections, Scanned
from haulwatch.video.boxes import areas, centres, suppress
from haulwatch.video.frames import Break

# In body sizes, from one frame to the next.
NEARBY = 0.75


def _nearby(first: np.ndarray, second: np.ndarray, reach: float = NEARBY) -> np.ndarray:
    """(N, 4) and (M, 4) boxes give an (N, M) mask."""
    apart = np.linalg.norm(centres(first)[:, None] - centres(second), axis=2)
    larger = np.maximum.outer(areas(first), areas(second))
    return apart <= reach * np.sqrt(larger)


def steady(before: Detections, now: Detections, after: Detections) -> Detections:
    kept = _nearby(now.boxes, np.vstack([before.boxes, after.boxes])).any(1)
    earlier, later = np.nonzero(_nearby(before.boxes, after.boxes, 2 * NEARBY))
    between = (before.boxes[earlier] + after.boxes[later]) / 2
    missing = np.flatnonzero(~_nearby(between, now.boxes).any(1))
    added = missing[suppress(between[missing], 0)]
    return Detections(
        np.vstack([now.boxes[kept], between[added]]),
        np.hstack([now.scores[kept], np.minimum(before.scores[earlier], after.scores[later])[added]]),
        np.vstack([now.appearances[kept], before.appearances[earlier[added]]]),
    )


def steadied(batches: Iterable[list[Scanned]]) -> Iterator[list[Scanned]]:
    """Each frame is held until its camera's next. The first and last of a recording stay as they are."""
    before: dict[str, Detections] = {}
    held: dict[str, Scanned] = {}
    for batch in batches:
        ready = []
        for scanned in batch:
            camera = scanned.event.camera
            if scanned.found or isinstance(scanned.event, Break):
                earlier, middle = before.pop(camera, None), held.pop(camera, None)
                if middle and middle.found and scanned.found:
                    before[camera] = middle.found
                    middle.found = steady(earlier, middle.found, scanned.found) if earlier else middle.found
                ready += [middle] if middle else []
            if scanned.found:
                held[camera] = scanned
            else:
                ready.append(scanned)
        yield ready
    yield list(held.values())
