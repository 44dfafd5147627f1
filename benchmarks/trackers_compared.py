"""Our tracker against those of the `trackers` library, on the same detections.

usage: python benchmarks/trackers_compared.py HAULS BUNDLE CONFIG        needs: pip install trackers

No classifier runs, and every tracker's output passes the same filter for flickers and fish lying on deck.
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
from haulwatch.counting.paths import every_frame
from haulwatch.counting.rules import may_be_a_fish
from haulwatch.detection.background import RunningBackground
from haulwatch.detection.detector import Traits
from haulwatch.detection.learned import LearnedDetector
from haulwatch.evaluation.counts import match_tracks
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config, read_config
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.inference.runtimes import best_runner
from haulwatch.system.disk import files_under
from haulwatch.tracking.passage import Deck
from haulwatch.tracking.track import Sighting, Track
from haulwatch.tracking.tracker import Tracker
from haulwatch.video.files import VIDEO_SUFFIXES, VideoFile

Frames = list[tuple[float, list[Sighting], np.ndarray]]


def detect(video: Path, detector: LearnedDetector, config: Config) -> Frames:
    frames, background, polygon = [], RunningBackground(detector.traits.size), config.cameras[0].deck
    with VideoFile(video) as file:
        for frame in file.frames():
            [found] = detector.detect([frame], [background.view(frame)])
            deck = Deck(polygon, frame.size) if polygon else None
            sightings = [
                Sighting("", frame.index, frame.time_s, box, score, deck.distance(box) if deck else None)
                for box, score in zip(found.in_pixels(frame.size), found.scores.tolist(), strict=True)
            ]
            frames.append((frame.time_s, sightings, found.appearances))
    return frames


def ours(make: Callable[[], Tracker], frames: Frames) -> Iterable[Track]:
    tracker = make()
    for time_s, sightings, appearances in frames:
        yield from tracker.expire(time_s)
        tracker.update(time_s, sightings, appearances)
    yield from tracker.expire(np.inf)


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
        detector = LearnedDetector(traits, runner, rules.faint_share)
        videos = [
            (detect(v, detector, config), read_labels(v.with_suffix(".csv")).tracks)
            for v in files_under(hauls, VIDEO_SUFFIXES)
        ]
    our_tracker = partial(Tracker, rules, threshold)
    patient = {"lost_track_buffer": round(30 * rules.max_hidden_s), "frame_rate": 1 / videos[0][0][1][0]}
    contenders = {"Haulwatch": partial(ours, our_tracker)}
    for overlap in (0.1, 0.01):
        shared = {"minimum_iou_threshold": overlap, "high_conf_det_threshold": threshold, **patient}
        byte_track = partial(trackers.ByteTrackTracker, track_activation_threshold=threshold, **shared)
        contenders[f"ByteTrack, IoU {overlap}"] = partial(theirs, byte_track)
        contenders[f"OC-SORT, IoU {overlap}"] = partial(theirs, partial(trackers.OCSORTTracker, **shared))
    rows, true = [], sum(len(truth) for _, truth in videos)
    for name, follow in contenders.items():
        counted = [
            ([labelled(t) for t in follow(frames) if may_be_a_fish(t, rules, traits)], truth)
            for frames, truth in videos
        ]
        logged, matched = sum(len(fish) for fish, _ in counted), sum(len(match_tracks(*pair)) for pair in counted)
        error = sum(abs(len(fish) - len(truth)) for fish, truth in counted) / true
        rows.append([name, true, logged, matched / true, matched / max(logged, 1), error])
    print_table(["Tracker", "True", "Logged", "Recall", "Precision", "Count error"], rows)


if __name__ == "__main__":
    main()
