"""The replayed videos again, with each fish's box and running score drawn on."""

import json
from collections import defaultdict
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from haulwatch.counting.paths import every_frame
from haulwatch.formats.config import Camera, Config
from haulwatch.replay.names import camera_of
from haulwatch.replay.recordings import Recording
from haulwatch.system.disk import replacing, storable
from haulwatch.system.progress import progress
from haulwatch.trip.catch import read_catch
from haulwatch.trip.footage import current_videos
from haulwatch.trip.paths import FishInVideo, fish_by_video
from haulwatch.trip.reading import read_log
from haulwatch.video.files import UnreadableVideo
from haulwatch.video.fingerprint import Fingerprint
from haulwatch.video.frames import Frame
from haulwatch.video.pictures import blank, corners_in

MAX_WIDTH_PX = 1280
COLOURS = {"species": (90, 230, 120), "group": (255, 200, 60), "unknown": (255, 110, 110)}
_TICK = Fraction(1, 1000)


def write_annotated(recordings: list[Recording], config: Config, trip: Path) -> None:
    """Those that are in the trip and have none yet. A video that has been moved since is known by its packets."""
    with read_log(trip) as log, progress("Drawing", len(recordings)) as advance:
        catch, by_path = read_catch(log), {storable(each.path.resolve()): each for each in recordings}
        logged_paths = {video.path for video in current_videos(log)}
        by_content = {_fingerprint(each): each for path, each in by_path.items() if path not in logged_paths}
        for video, present in fish_by_video(log, catch):
            target = trip / "annotated" / f"{video.stem}.mp4"
            recording = by_content.get(video.fingerprint) or by_path.get(video.path)
            if recording and not target.exists() and _fingerprint(recording) == video.fingerprint:
                camera = camera_of(recording.path, config, recording.given)
                with replacing(target) as scratch:
                    _write(recording, camera, present, catch.taxonomies[video.setup].species_names, scratch)
                advance(1)


def _fingerprint(recording: Recording) -> bytes:
    with suppress(UnreadableVideo), recording.open() as footage:
        return Fingerprint.of(footage.packets()).marks
    return b""


def _write(recording: Recording, camera: Camera, present: list[FishInVideo], species: list[str], target: Path) -> None:
    in_frame = defaultdict(list)
    for fish, part in ((seen.fish, part) for seen in present for part in seen.parts):
        running = json.loads(part.running)
        for frame, time_s, *box, _ in every_frame(part.rows).tolist():
            so_far = [each for each in running if each[0] <= time_s + part.began_s_earlier] or running[:1]
            text = "".join(f" {species[int(best)]} {score:.2f}" for _, best, score in so_far[-1:])
            in_frame[int(frame)].append((box, f"{fish.id}{text}", COLOURS[fish.level]))
    with recording.open() as footage, av.open(str(target.absolute()), "w", "mp4") as container:
        stream = container.add_stream("libx264", Fraction(footage.fps).limit_denominator(1001), {"preset": "veryfast"})
        stream.codec_context.time_base, last_pts = _TICK, -1
        for frame in footage.frames():
            if last_pts < 0:
                scale = min(MAX_WIDTH_PX / frame.size[0], 1)
                stream.codec_context.width, stream.codec_context.height = (
                    max(round(side * scale / 2), 1) * 2 for side in frame.size
                )
            picture = _drawn(
                frame, (stream.codec_context.width, stream.codec_context.height), camera, in_frame.get(frame.index, [])
            )
            image = av.VideoFrame.from_ndarray(picture, format="rgb24")
            image.pts = last_pts = max(round(frame.time_s / _TICK), last_pts + 1)
            image.time_base = _TICK
            container.mux(stream.encode(image))
        container.mux(stream.encode())


def _drawn(frame: Frame, size: tuple[int, int], camera: Camera, marks: list) -> np.ndarray:
    picture = np.ascontiguousarray(frame.thumbnail(*size))
    blank(picture, camera.privacy)
    if camera.deck:
        cv2.polylines(picture, [corners_in(picture, camera.deck)], True, (120, 200, 255), 1)
    for box, text, colour in marks:
        left, top, right, bottom = (np.array(box) * (size * 2) / (frame.size * 2)).round().astype(int).tolist()
        cv2.rectangle(picture, (left, top), (right, bottom), colour, 2)
        (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
        x, y = max(min(left, size[0] - width), 0), max(top - below, height)
        cv2.rectangle(picture, (x, y - height), (x + width, y + below), (0, 0, 0), -1)
        cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)
    return picture
