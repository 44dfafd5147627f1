"""Writing a played stretch to the trip."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from haulwatch.counting.paths import is_same_fish, shifted
from haulwatch.formats.times import utc_text
from haulwatch.replay.playing import Caught, Ending
from haulwatch.replay.stretches import MAX_RUN_ON_S, Stretch
from haulwatch.replay.survey import Survey
from haulwatch.system.process import Stopwatch
from haulwatch.system.progress import say
from haulwatch.trip.catch_log import Setup, add_fish, next_fish_id, path_as_json, setup_id
from haulwatch.trip.database import transaction
from haulwatch.trip.media import store_media
from haulwatch.trip.videos import MAX_JOIN_S, add_damage, add_video, videos_like
from haulwatch.video.clips import ClipCutter
from haulwatch.video.fingerprint import Fingerprint


@dataclass(frozen=True)
class Logbook:
    """`with_clips` names the cameras whose fish get one."""

    log: sqlite3.Connection
    trip: Path
    with_clips: frozenset[str]
    stopwatch: Stopwatch

    def write(self, stretch: Stretch, setup: Setup, events: Iterable[Caught | Ending]) -> tuple[int, int]:
        """All of it or none. Returns the number of frames, and of files that were not whole."""
        with transaction(self.log), ClipCutter() as cutter:
            before, after = self._neighbour(stretch, earlier=True), self._neighbour(stretch, earlier=False)
            known = self._paths_in(before, stretch, earlier=True) + self._paths_in(after, stretch, earlier=False)
            number, videos = setup_id(self.log, setup), [before["id"] if before else None]
            for file in stretch.files:
                videos.append(self._add_video(file, number, continues=videos[-1]))
            for event in events:
                if isinstance(event, Ending):
                    return event.frames, self._add_faults(stretch, videos[1:], event)
                if not any(is_same_fish(*sorted((path, event.path), key=lambda rows: rows[0, 1])) for path in known):
                    with self.stopwatch.timing("log"):
                        self._add_fish(stretch, event, number, videos[1 + event.file], cutter)
        raise AssertionError("a stretch always has an ending")

    def _neighbour(self, stretch: Stretch, earlier: bool) -> sqlite3.Row | None:
        """The logged video that adjoins the stretch, whether or not this command was given it."""
        given, edge = (stretch.before, stretch.files[0]) if earlier else (stretch.after, stretch.files[-1])
        if given:
            return next(iter(videos_like(self.log, given.fingerprint, exactly=True)), None)
        if edge.start_s is None or edge.recording.track_file:
            return None
        column, wanted_s = ("start_s + seconds", edge.start_s) if earlier else ("start_s", edge.end_s)
        query = f"SELECT * FROM current_videos WHERE camera = ? AND abs({column} - ?) <= ? AND head != ?"
        return self.log.execute(query, (edge.camera, wanted_s, MAX_JOIN_S, edge.fingerprint.head)).fetchone()

    def _paths_in(self, video: sqlite3.Row | None, stretch: Stretch, earlier: bool) -> list[np.ndarray]:
        """On the stretch's clock: the logged fish that it may see again."""
        paths, offset_s = [], stretch.files[0].repeated_s if earlier else stretch.seconds
        while video and offset_s > -MAX_RUN_ON_S:
            offset_s -= video["seconds"] * earlier
            query = "SELECT boxes, later_boxes FROM fish WHERE video = ? AND end_s > ? AND start_s < ?"
            bounds_s = (-offset_s - 1, stretch.seconds - offset_s + 1)
            for boxes, later_boxes in self.log.execute(query, (video["id"], *bounds_s)).fetchall():
                parts = [np.reshape(part, (-1, 7)) for part in (json.loads(boxes), *json.loads(later_boxes or "[]"))]
                paths.append(shifted(_joined(parts, 1 / video["fps"]), 0, offset_s))
            video = self.log.execute(
                "SELECT * FROM videos WHERE id = ?", (video["continues"] if earlier else 0,)
            ).fetchone()
        return paths

    def _add_video(self, file: Survey, setup: int, continues: int | None) -> int:
        shorter = videos_like(self.log, file.fingerprint)
        replaced = next(
            (each for each in shorter if Fingerprint(each["fingerprint"]).is_within(file.fingerprint)), None
        )
        if replaced:
            say(f"{file.path}: replaces {replaced['source']}, which was a copy cut short")
        return add_video(
            self.log,
            file.path,
            file.fingerprint,
            replaced["id"] if replaced else None,
            camera=file.camera,
            fps=file.fps,
            seconds=round(file.seconds, 3),
            start_s=file.start_s,
            utc_trust=file.utc_trust,
            continues=continues,
            setup=setup,
        )

    def _add_fish(self, stretch: Stretch, caught: Caught, setup: int, video: int | None, cutter: ClipCutter) -> None:
        file, offset_s = stretch.files[caught.file], stretch.offsets_s[caught.file]
        start_s, end_s, clip = caught.path[0, 1], caught.path[-1, 1], b""
        if file.settings in self.with_clips and file.path.is_file():
            played = list(zip((each.path for each in stretch.files + stretch.run_on), stretch.offsets_s, strict=True))
            clip = cutter.cut(played[caught.file : caught.file + len(caught.parts)], start_s, end_s)
        running = [(time_s - offset_s, species, score) for time_s, species, score in caught.fish.running]
        add_fish(
            self.log,
            replace(caught.fish, camera=file.camera, running=running),
            setup,
            store_media(self.trip, next_fish_id(self.log), caught.fish.stills, clip),
            video=video,
            start_s=round(start_s - offset_s, 3),
            end_s=round(end_s - offset_s, 3),
            utc=None if file.start_s is None else utc_text(file.start_s + start_s - offset_s),
            utc_trust=file.utc_trust,
            boxes=path_as_json(caught.parts[0]),
            later_boxes=f"[{','.join(map(path_as_json, caught.parts[1:]))}]" if caught.parts[1:] else None,
        )

    def _add_faults(self, stretch: Stretch, videos: list[int | None], ending: Ending) -> int:
        for file, video, damage in zip(stretch.files, videos, ending.damage, strict=True):
            add_damage(self.log, video, damage)
            if damage:
                say(f"{file.path}: damaged from {damage[0].start_s:.1f} s. What could be read was counted.")
        if ending.unseen_tracks:
            say(f"{stretch.files[0].recording.track_file}: {ending.unseen_tracks} track(s) lie past the footage's end")
        return max(sum(map(bool, ending.damage)), bool(ending.unseen_tracks))


def _joined(parts: list[np.ndarray], step_s: float) -> np.ndarray:
    """On the first part's clock. A fish that crosses files has a row for every frame, so each part follows by one."""
    rows = parts[0]
    for part in parts[1:]:
        if len(part):
            rows = np.vstack([rows, shifted(part, 0, rows[-1, 1] + step_s - part[0, 1])])
    return rows
