"""What the general trackers of the `trackers` library count, given our detections of every frame.

usage: python benchmarks/trackers_compared.py HAULS BUNDLE CONFIG        needs: pip install trackers

Flickers, faint tracks and those that begin on deck are left out. `haulwatch score` gives our own figures.
"""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import supervision
import trackers

from haulwatch.cli.tables import print_table
from haulwatch.counting.deck import Deck
from haulwatch.counting.fates import is_a_plain_track
from haulwatch.counting.paths import every_frame
from haulwatch.detection.background import RunningBackground
from haulwatch.detection.detector import Traits
from haulwatch.detection.learned import LearnedDetector
from haulwatch.evaluation.counts import match_tracks
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config, read_config
from haulwatch.formats.suffixes import VIDEO_SUFFIXES
from haulwatch.formats.tuning import TrackingRules
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.inference.runtimes import best_runner
from haulwatch.replay.names import camera_of
from haulwatch.system.disk import files_under
from haulwatch.tracking.track import Sighting, Track
from haulwatch.video.boxes import centres
from haulwatch.video.files import VideoFile

PATIENCE_S = 4.0
Frames = list[tuple[float, list[Sighting], np.ndarray]]


def detect(video: Path, detector: LearnedDetector) -> Frames:
    frames, background = [], RunningBackground(detector.traits.size)
    with VideoFile(video) as file:
        for frame in file.frames():
            [found] = detector.detect([frame], [background.view(frame)])
            sightings = [
                Sighting("", frame.index, frame.time_s, box, score)
                for box, score in zip(found.in_pixels(frame.size), found.scores.tolist(), strict=True)
            ]
            frames.append((frame.time_s, sightings, found.appearances))
    return frames


def theirs(make: Callable[[], Any], frames: Frames) -> Iterable[Track]:
    tracker, tracks = make(), dict[int, Track]()
    for _, sightings, appearances in frames:
        boxes, scores = np.reshape([s.box for s in sightings], (-1, 4)), np.array([s.score for s in sightings])
        tracked = tracker.update(supervision.Detections(boxes, confidence=scores, data={"row": np.arange(len(boxes))}))
        for number, row in zip(tracked.tracker_id, tracked.data.get("row", []), strict=True):
            if number in tracks:
                tracks[number].extend(sightings[row], appearances[row])
            elif number >= 0:
                tracks[number] = Track(sightings[row], appearances[row])
    return tracks.values()


def is_counted(track: Track, deck: Deck | None, rules: TrackingRules, threshold: float) -> bool:
    on_deck = deck is not None and deck.distances(centres(track.path[0].box)[None])[0] <= 0
    return is_a_plain_track(track, rules, threshold) and not on_deck


def deck_of(video: Path, config: Config) -> Deck | None:
    polygon = camera_of(video, config).deck
    with VideoFile(video) as file:
        return Deck(polygon, next(file.frames()).size) if polygon else None


def labelled(track: Track) -> LabelledTrack:
    rows = every_frame(track.rows)
    return LabelledTrack(0, "", rows[:, 0].astype(int), rows[:, 2:6])


def main() -> None:
    hauls, bundle_path, config_path = map(Path, sys.argv[1:])
    bundle, config = open_bundle(bundle_path), read_config(config_path)
    assert bundle.manifest.detector, "the bundle needs a trained detector"
    threshold, rules = bundle.manifest.detector.threshold, config.tracking.rules(bundle.manifest.tracking)
    traits = Traits((bundle.manifest.detector.width_px, bundle.manifest.detector.height_px), threshold)
    with best_runner(bundle, "detector", config.inference) as (runner, _, _):
        detector = LearnedDetector(traits, runner, rules)
        videos = [
            (detect(v, detector), deck_of(v, config), read_labels(v.with_suffix(".csv")).tracks)
            for v in files_under(hauls, VIDEO_SUFFIXES)
        ]
    patient = {"lost_track_buffer": round(30 * PATIENCE_S), "frame_rate": 1 / videos[0][0][1][0]}
    contenders = {}
    for overlap in (0.1, 0.01):
        shared = {"minimum_iou_threshold": overlap, "high_conf_det_threshold": threshold, **patient}
        byte_track = partial(trackers.ByteTrackTracker, track_activation_threshold=threshold, **shared)
        contenders[f"ByteTrack, IoU {overlap}"] = partial(theirs, byte_track)
        contenders[f"OC-SORT, IoU {overlap}"] = partial(theirs, partial(trackers.OCSORTTracker, **shared))
    rows, true = [], sum(len(truth) for *_, truth in videos)
    for name, follow in contenders.items():
        counted = [
            ([labelled(t) for t in follow(frames) if is_counted(t, deck, rules, threshold)], truth)
            for frames, deck, truth in videos
        ]
        logged, matched = sum(len(fish) for fish, _ in counted), sum(len(match_tracks(*pair)) for pair in counted)
        error = sum(abs(len(fish) - len(truth)) for fish, truth in counted) / true
        rows.append([name, true, logged, matched / true, matched / max(logged, 1), error])
    print_table(["Tracker", "True", "Logged", "Recall", "Precision", "Count error"], rows)


if __name__ == "__main__":
    main()
