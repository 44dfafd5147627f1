"""Fitting how fish are followed, on held-back clips whose boxes have no tracks.

Such footage may not be of a hauled line at all. Where fish dart about, or the film is sped up, waiting for a hidden
fish only joins strangers. So the tracker is tried both ways, and the rail's way is kept unless it is clearly worse.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from edge.detection.detections import Detections
from edge.following import Following
from edge.pacing import Pace
from edge.tracking.paths import every_frame, rows_of
from edge.tracking.track import Sighting, Track
from edge.tracking.tracker import Tracker
from export.data.scenes import Scene
from export.validation import box_f1

CLEARLY_BETTER = 0.03
THRESHOLD_SHARES = (0.8, 0.9, 1.0, 1.1)
Clip = Sequence[tuple[Scene, Detections]]


def fit_following(scenes: Sequence[Scene], found: Sequence[Detections], threshold: float) -> tuple[Following, float]:
    """Returns it with its detection threshold."""
    held = (pair for pair in zip(scenes, found, strict=True) if pair[0].held_back)
    clips = [list(pairs) for _, pairs in groupby(held, lambda pair: pair[0].video)]
    steps_s = [step for clip in clips for step in np.diff([scene.time_s for scene, _ in clip])]
    if not steps_s:
        return Following(), threshold
    darting = Following(
        look_interval_s=0, max_hidden_s=round(2.5 * np.median(steps_s), 3), min_seen_s=0, faint_share=0.8
    )
    truth = [scene.boxes for clip in clips for scene, _ in clip]

    def f1(following: Following, cut: float) -> float:
        return box_f1([boxes for clip in clips for boxes in _followed(clip, following, cut)], truth)

    best_f1, best_cut = max((f1(darting, share * threshold), share * threshold) for share in THRESHOLD_SHARES)
    if best_f1 > f1(Following(), threshold) + CLEARLY_BETTER:
        return darting, round(best_cut, 3)
    return Following(), threshold


def _followed(clip: Clip, following: Following, threshold: float) -> list[np.ndarray]:
    """The boxes of the counted tracks in each scene."""
    tracker, pace, tracks = Tracker(following, threshold), Pace(following.look_interval_s), list[Track]()
    size = clip[0][0].view.shape[1::-1]
    for number, (scene, detections) in enumerate(clip):
        if pace.is_due(scene.time_s):
            found = detections.at_least(following.faint_share * threshold)
            seen = zip(found.in_pixels(size), found.scores.tolist(), strict=True)
            tracks += tracker.expire(scene.time_s)
            tracker.update(scene.time_s, [Sighting("", number, scene.time_s, *each) for each in seen], found.looks)
    boxes = defaultdict(list)
    for track in filter(tracker.counts, tracks + tracker.expire(np.inf)):
        for number, _, *box, _ in every_frame(rows_of(track.path)):
            boxes[number].append(box)
    return [np.reshape(boxes[number], (-1, 4)) / (size * 2) for number in range(len(clip))]
