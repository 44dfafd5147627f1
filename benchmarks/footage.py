"""Labelled hauls made over again: at another rate or size, darker, mirrored, or cut into files."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle, groupby, islice
from pathlib import Path
from typing import Literal

import av
import cv2
import numpy as np

from haulwatch.formats.times import utc_text
from haulwatch.formats.viame import read_labels
from haulwatch.video.files import VideoFile

KEY_EVERY = 30


@dataclass(frozen=True)
class Variant:
    fps: int = 15
    height_px: int = 720
    gain: float = 1
    blur_px: float = 0
    mirrored: bool = False
    colours: Literal["same", "none", "negative"] = "same"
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
    } | ({"x265-params": "log-level=0"} if codec == "libx265" else {})
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, Fraction(fps), options=options)
        assert isinstance(stream, av.VideoStream)
        for number, picture in enumerate(pictures):
            if not number:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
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
        if variant.blur_px:
            picture = cv2.GaussianBlur(picture, (0, 0), variant.blur_px)
        if variant.colours == "none":
            picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        elif variant.colours == "negative":
            picture = cv2.bitwise_not(picture)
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


def crowded(videos: list[Path], path: Path, seconds: int) -> None:
    """Three lines at once: the middle third of three hauls, side by side."""
    with ExitStack() as files:
        streams = [files.enter_context(VideoFile(video)).frames() for video in islice(cycle(videos), 3)]
        thirds = (
            [np.array_split(frame.picture, 3, axis=1)[1] for frame in frames] for frames in zip(*streams, strict=False)
        )
        encode(path, (np.hstack(each)[:, : 3 * each[0].shape[1] // 2 * 2] for each in islice(thirds, 15 * seconds)), 15)


def longest_empty_spell(video: Path) -> slice:
    """The frames between two fish, from one key frame to another."""
    shown = np.unique(np.concatenate([each.frames for each in read_labels(video.with_suffix(".csv")).tracks]))
    before = np.diff(shown).argmax()
    return slice((shown[before] // KEY_EVERY + 2) * KEY_EVERY, (shown[before + 1] // KEY_EVERY - 1) * KEY_EVERY)


def looped(video: Path, folder: Path, files: int, seconds_a_file: int, part: slice = slice(None)) -> None:
    """An H.264 haul with a key frame every 2 s, round and round in dated files, with no encoding."""
    folder.mkdir(parents=True)
    with av.open(str(video)) as source:
        stream = source.streams.video[0]
        packets = cycle([(bytes(packet), packet.is_keyframe) for packet in source.demux(stream) if packet.size][part])
        for number in range(files):
            name = utc_text(1.8e9 + number * seconds_a_file)[:19].replace(":", "-")
            with av.open(str(folder / f"{name}.mp4"), "w") as file:
                target = file.add_stream_from_template(stream)
                for index, (content, is_key) in enumerate(islice(packets, 15 * seconds_a_file)):
                    # A note of its own, as user data, keeps a file from passing for a copy of another.
                    note = b"\0\0\0\x14\x06\x05\x10" + f"{number:016}".encode() + b"\x80"
                    packet = av.Packet(content if index else note + content)
                    packet.stream, packet.time_base, packet.is_keyframe = target, Fraction(1, 15), is_key
                    packet.pts, packet.dts, packet.duration = index, index, 1
                    file.mux(packet)
