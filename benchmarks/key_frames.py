"""How often skimming would miss a fish, were it the only one for a minute either way.

usage: python -m benchmarks.key_frames HAULS BUNDLE

HAULS has videos at 15 fps with their truth. Each is tried with a key frame every 2 s, at six places.
"""

import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.footage import KEY_EVERY
from haulwatch.cli.tables import print_figures
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config
from haulwatch.formats.viame import read_labels
from haulwatch.inference.model import open_model
from haulwatch.replay.skimming import SECOND_LOOK, Lookout, checked_detector
from haulwatch.video.boxes import iou_table
from haulwatch.video.files import VideoFile

PLACES, LEAST_IOU = range(0, KEY_EVERY, 5), 0.1


def main() -> None:
    (hauls, bundle), config = map(Path, sys.argv[1:]), Config()
    is_seen = defaultdict[tuple[Path, int, int], bool](bool)
    with open_model(open_bundle(bundle), config.inference) as model:
        detector = checked_detector(model, config)
        assert detector
        for video in sorted(hauls.glob("*.mp4")):
            tracks, lookouts = read_labels(video.with_suffix(".csv")).tracks, {e: Lookout(detector) for e in PLACES}
            with VideoFile(video) as file:
                looks = (
                    (frame, place)
                    for frame in file.frames()
                    for place in PLACES
                    if (frame.index - place) % KEY_EVERY in (0, round(SECOND_LOOK * KEY_EVERY))
                )
                for frame, place in looks:
                    boxes = lookouts[place].look_at(frame).in_pixels(frame.size)
                    for track in tracks:
                        overlaps = iou_table(boxes, track.boxes[track.frames == frame.index])
                        is_seen[video, track.id, place] |= bool((overlaps > LEAST_IOU).any())
    print_figures({"tries": len(is_seen), "missed": len(is_seen) - sum(is_seen.values())}, as_json=False)


if __name__ == "__main__":
    main()
