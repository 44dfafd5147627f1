"""Fitting how fish are followed.

Footage whose boxes have no tracks may not be of a hauled line at all. Where fish dart about, or the film is sped up,
waiting for a hidden fish only joins strangers, and each frame's own evidence matters more. So the tracker is tried
both ways on the held-back clips, and the rail's way is kept unless it is clearly worse.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

import numpy as np

from haulwatch.counting.fates import is_a_plain_track
from haulwatch.counting.paths import every_frame
from haulwatch.detection.detector import Detections
from haulwatch.detection.rescoring import rescored
from haulwatch.formats.bundle import DetectorEntry
from haulwatch.formats.tuning import LONGEST_SKIMMED_GROUP_S, TrackingRules
from haulwatch.tracking.track import Sighting, Track
from haulwatch.tracking.tracker import Tracker
from haulwatch.video.frames import Frame
from haulwatch.video.timing import Pace
from haulwatch_model.data.footage import LabelledVideo
from haulwatch_model.data.scenes import Probe, Scene, frames_of
from haulwatch_model.validation import box_f1

CLEARLY_BETTER = 0.05
THRESHOLDS = np.linspace(0.25, 0.6, 15).round(3)
FAINT_SHARE = 0.8
# A label or two may be a scrap, so this share of the fish is passed over. Fewer than LEAST_FISH show too little.
BRIEFEST_SHARE, LEAST_FISH = 0.02, 30
Clip = list[tuple[Scene, Detections]]


def fit_tracking(
    entry: DetectorEntry,
    videos: Sequence[LabelledVideo],
    held: Clip,
    no_fish_scores: Callable[[Frame, Detections], np.ndarray],
) -> DetectorEntry:
    """`held` is the held-back scenes, with what the detector finds in each."""
    steps_s = [step for step in np.diff([scene.time_s for scene, _ in held]) if step > 0]
    if not steps_s:
        return entry
    hidden_s = round(1.5 * float(np.median(steps_s)), 3)
    darting = TrackingRules(
        detection_interval_s=0,
        max_hidden_s=hidden_s,
        min_seen_s=0,
        min_sightings=2,
        faint_share=FAINT_SHARE,
        rescored=True,
    )
    checked: Clip = []
    for position, frame in frames_of([scene for scene, _ in held], videos):
        scene, found = held[position][0], held[position][1].at_least(FAINT_SHARE * THRESHOLDS[0])
        checked.append((scene, rescored(found, no_fish_scores(frame, found)) if len(found.scores) else found))
    # A few clips give a jagged curve, whose highest point is partly luck.
    f1 = np.convolve([_f1(checked, darting, cut) for cut in THRESHOLDS], np.array([1, 2, 3, 2, 1]) / 9, "same")
    if f1.max() < _f1(held, entry.tracking, entry.threshold) + CLEARLY_BETTER:
        return entry
    return entry.model_copy(update={"tracking": darting, "threshold": float(THRESHOLDS[f1.argmax()])})


def briefest_passage_s(videos: Sequence[LabelledVideo], probes: Mapping[int, Probe]) -> float:
    """For how long nearly every fish is in view. 0 where the labels cannot say, as with proposals."""
    seconds = [
        len(track.frames) / (video.labels.fps or probe.fps)
        for position, probe in probes.items()
        if (video := videos[position]).labels.has_tracks and not video.is_of_proposals
        for track in video.labels.tracks
    ]
    if len(seconds) < LEAST_FISH:
        return 0
    return round(min(float(np.quantile(seconds, BRIEFEST_SHARE)), LONGEST_SKIMMED_GROUP_S), 1)


def _f1(held: Clip, rules: TrackingRules, threshold: float) -> float:
    clips = (list(pairs) for _, pairs in groupby(held, lambda pair: pair[0].video))
    followed = [boxes for clip in clips for boxes in _followed(clip, rules, threshold)]
    return box_f1(followed, [scene.boxes for scene, _ in held])


def _followed(clip: Clip, rules: TrackingRules, threshold: float) -> list[np.ndarray]:
    """The boxes of the counted tracks in each scene."""
    tracker, pace, tracks = Tracker(rules, threshold), Pace(rules.detection_interval_s), list[Track]()
    size = clip[0][0].view.shape[1::-1]
    for number, (scene, detections) in enumerate(clip):
        if pace.is_due(scene.time_s):
            found = detections.at_least(rules.faint_share * threshold)
            seen = zip(found.in_pixels(size), found.scores.tolist(), strict=True)
            tracks += tracker.expire(scene.time_s)
            tracker.update(
                scene.time_s, [Sighting("", number, scene.time_s, *each) for each in seen], found.appearances
            )
    boxes, tracks = defaultdict(list), tracks + tracker.expire(np.inf)
    for track in (each for each in tracks if is_a_plain_track(each, rules, threshold)):
        for number, _, *box, _ in every_frame(track.rows):
            boxes[number].append(box)
    return [np.reshape(boxes[number], (-1, 4)) / (size * 2) for number in range(len(clip))]
