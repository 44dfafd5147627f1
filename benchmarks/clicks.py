"""How well one click is followed: each true fish is clicked once, in the middle of its box, 40% of the way through.

usage: python -m benchmarks.clicks HAULS
"""

import sys
from pathlib import Path

import numpy as np

from haulwatch.cli.tables import print_figures
from haulwatch.formats.viame import read_labels
from haulwatch.replay.recordings import Recording
from haulwatch.review.following import follow
from haulwatch.video.boxes import centres, iou
from haulwatch.video.files import VideoFile


def main() -> None:
    fits, true = list[np.ndarray](), 0
    for video in sorted(Path(sys.argv[1]).glob("*.mp4")):
        with VideoFile(video) as file:
            fps, size = file.fps, next(file.frames()).size
        for track in read_labels(video.with_suffix(".csv")).tracks:
            time_s = track.frames[place := int(0.4 * len(track.frames))] / fps
            path = follow(Recording(video), time_s, centres(track.boxes[place]) / size)
            _, ours, theirs = np.intersect1d(np.rint(path[:, 1] * fps), track.frames, return_indices=True)
            fits.append(np.pad(iou(path[ours, 2:6], track.boxes[theirs]), (0, len(path) - len(ours))))
            true += len(track.frames)
    every = np.concatenate(fits)
    figures = {
        "fish": len(fits),
        "followed": sum(len(each) > 0 for each in fits),
        "share of the boxes with an IoU of 0.5": np.mean(every >= 0.5),
        "share of the true boxes found": np.sum(every >= 0.5) / true,
    }
    print_figures(figures, as_json=False)


if __name__ == "__main__":
    main()
