"""Labelled hauls made over again: at another rate or size, darker, mirrored, or cut into files."""

import csv
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import av
import cv2
import numpy as np

from edge.capture.files import VideoFile
from edge.labels.viame import read_labels


@dataclass(frozen=True)
class Variant:
    fps: int = 15
    height_px: int = 720
    gain: float = 1
    mirrored: bool = False
    file_s: int | None = None
    codec: str = "libx264"


def encode(path: Path, pictures: Iterable[np.ndarray], fps: int, codec: str = "libx264") -> None:
    """As a camera would: a key frame every two seconds, and no frames out of order."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {
        "preset": "superfast",
        "tune": "zerolatency",
        "g": str(2 * fps),
        "crf": "25",
        "x265-params": "log-level=0",
    }
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, Fraction(fps), options=options)
        assert isinstance(stream, av.VideoStream)
        for number, picture in enumerate(pictures):
            if not number:
                stream.height, stream.width = picture.shape[:2]
            container.mux(
                stream.encode(
                    av.VideoFrame.from_ndarray(
                        np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), np.uint8), "yuv420p"
                    )
                )
            )
        container.mux(stream.encode())


def _resampled(
    video: Path, fps: int, change: Callable[[np.ndarray], np.ndarray]
) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each new frame's number, the old frame that it shows, and its picture. A higher rate repeats frames."""
    with VideoFile(video) as file:
        number = 0
        for frame in file.frames():
            picture = None
            while number / fps < frame.time_s + 0.99 / file.fps:
                picture = change(frame.thumbnail(*frame.size)) if picture is None else picture
                yield number, frame.index, picture
                number += 1


def remake(video: Path, variant: Variant, folder: Path, seconds: float = np.inf) -> None:
    """Writes the videos with their truth beside them. Cut files are named by time, an hour apart for each haul."""
    with VideoFile(video) as file:
        width, height = next(file.frames()).size
    size = round(width * variant.height_px / height / 2) * 2, variant.height_px

    def change(picture: np.ndarray) -> np.ndarray:
        picture = cv2.convertScaleAbs(cv2.resize(picture, size), alpha=variant.gain)
        return cv2.flip(picture, 1) if variant.mirrored else picture

    rows: dict[int, list[list[object]]] = {}
    for track in read_labels(video.with_suffix(".csv")).tracks:
        boxes = track.boxes * variant.height_px / height
        if variant.mirrored:
            boxes[:, [0, 2]] = size[0] - boxes[:, [2, 0]]
        for frame, box in zip(track.frames.tolist(), boxes.tolist(), strict=True):
            rows.setdefault(frame, []).append(
                [track.id, *box, 1, -1, track.label, 1, f"(trk-atr) outcome {track.attributes['outcome']}"]
            )
    hour, a_file = len({path.stem[:11] for path in folder.glob("*.mp4")}), (variant.file_s or 10**6) * variant.fps
    for part, frames in groupby(_resampled(video, variant.fps, change), lambda each: each[0] // a_file):
        start_s, truth = part * a_file // variant.fps, list[list[object]]()
        path = folder / (f"20270301_{hour:02}{start_s // 60:02}{start_s % 60:02}.mp4" if variant.file_s else video.name)

        def pictures() -> Iterator[np.ndarray]:
            for number, old, picture in frames:  # noqa: B023
                if number >= seconds * variant.fps:
                    return
                truth.extend([fish, "", number % a_file, *rest] for fish, *rest in rows.get(old, []))  # noqa: B023
                yield picture

        encode(path, pictures(), variant.fps, variant.codec)
        with path.with_suffix(".csv").open("w", newline="") as labels:
            csv.writer(labels).writerows(truth)


def fishless(videos: Iterable[Path], path: Path, seconds: int) -> float:
    """The hauls' longest spells with no fish, each played to and fro. Returns how many seconds of it are distinct."""
    spells: list[list[np.ndarray]] = []
    for video in videos:
        spans = [(track.frames[0] - 8, track.frames[-1] + 8) for track in read_labels(video.with_suffix(".csv")).tracks]
        with VideoFile(video) as file:
            runs = groupby(file.frames(), lambda frame: any(first <= frame.index <= last for first, last in spans))  # noqa: B023
            longest = max((list(frames) for has_fish, frames in runs if not has_fish), key=len)
            spells.append([frame.picture for frame in longest])
    each = 15 * seconds // len(spells)
    encode(path, ((spell + spell[-2:0:-1])[n % (2 * len(spell) - 2)] for spell in spells for n in range(each)), 15)
    return sum(map(len, spells)) / 15
