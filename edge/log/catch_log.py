"""Writing the catch log."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from edge.capture.files import Damage
from edge.capture.fingerprint import Fingerprint
from edge.config import Config
from edge.inference.model import Model
from edge.log.database import connect
from edge.pipeline import Fish
from edge.recordings import Footage
from edge.storage import replacing

STILL_QUALITY = 90
STILLS_A_FOLDER = 1000


class CatchLog:
    def __init__(self, trip: Path, connection: sqlite3.Connection) -> None:
        self.trip = trip
        self.connection = connection

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block reaches the disk, or none of it."""
        self.connection.execute("BEGIN IMMEDIATE")
        with self.connection:
            yield

    def add_setup(self, model: Model, config: Config) -> int:
        settings = config.model_dump_json(exclude={"cameras": {"__all__": {"source"}}})
        key = (model.bundle.sha256, hashlib.sha256(settings.encode()).hexdigest(), model.description)
        query = "SELECT id FROM setups WHERE bundle_sha256 = ? AND config_sha256 = ? AND runtime = ?"
        if known := self.connection.execute(query, key).fetchone():
            return known[0]
        named = dict(zip(("bundle_sha256", "config_sha256", "runtime"), key, strict=True))
        taxonomy = model.bundle.manifest.taxonomy.model_dump_json()
        return self._insert("setups", **named, runtime_reason=model.reason, taxonomy=taxonomy, settings=settings)

    def videos_like(self, fingerprint: Fingerprint) -> list[sqlite3.Row]:
        query = (
            "SELECT video.*, bundle_sha256 FROM current_videos AS video JOIN setups ON setups.id = setup WHERE head = ?"
        )
        return self.connection.execute(query, (fingerprint.head,)).fetchall()

    def add_video(self, video: Footage, fingerprint: Fingerprint, camera: str, setup: int, replaces: int | None) -> int:
        """A second file of the same name gets a number after its stem."""
        path = video.path.resolve() if video.path.is_dir() else video.path
        name = path.name if path.is_dir() else path.stem
        stems = (name if n == 1 else f"{name}~{n}" for n in count(1))
        query = "SELECT 1 FROM current_videos WHERE stem = ? AND id IS NOT ?"
        return self._insert(
            "videos",
            head=fingerprint.head,
            fingerprint=fingerprint.marks,
            replaces=replaces,
            path=str(path.resolve()),
            source=path.name,
            stem=next(stem for stem in stems if not self.connection.execute(query, (stem, replaces)).fetchone()),
            camera=camera,
            fps=video.fps,
            setup=setup,
        )

    def add_fish(self, fish: Fish, setup: int, video: int | None) -> int:
        number = self.connection.execute("SELECT coalesce(max(id), 0) + 1 FROM fish").fetchone()[0]
        still = f"stills/{number // STILLS_A_FOLDER:03}/{number:06}.jpg"
        picture = cv2.cvtColor(fish.still, cv2.COLOR_RGB2BGR)
        with replacing(self.trip / still) as scratch:
            scratch.write_bytes(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, STILL_QUALITY])[1].tobytes())
        decision = fish.decision
        boxes = [[s.frame, round(s.time_s, 3), *s.box.round(1).tolist(), round(s.score, 3)] for s in fish.path]
        return self._insert(
            "fish",
            id=number,
            setup=setup,
            video=video,
            camera=fish.camera,
            source=fish.path[0].source,
            start_s=round(fish.path[0].time_s, 3),
            end_s=round(fish.path[-1].time_s, 3),
            level=decision.level,
            label=decision.label,
            group=decision.group,
            species=decision.species,
            confidence=round(decision.confidence, 4),
            outcome=fish.outcome,
            frames=fish.frames,
            still=still,
            best_species=decision.best_species,
            catch=decision.catch,
            given_track=fish.given_id,
            group_scores=_compact(np.round(fish.group_scores, 6).tolist()),
            species_scores=_compact(np.round(fish.species_scores, 6).tolist()),
            boxes=_compact(boxes),
        )

    def add_damage(self, video: int, camera: str, source: str, damage: Damage) -> None:
        times = {"start_s": round(damage.start_s, 3), "end_s": damage.end_s and round(damage.end_s, 3)}
        self._insert("gaps", video=video, camera=camera, source=source, cause="damaged file", **times)

    def add_unreadable(self, path: Path, camera: str) -> None:
        """Meeting the same file again adds nothing."""
        if not self.connection.execute("SELECT 1 FROM gaps WHERE path = ?", (str(path.resolve()),)).fetchone():
            self._insert("gaps", path=str(path.resolve()), camera=camera, source=path.name, cause="unreadable file")

    def _insert(self, table: str, **row: object) -> int:
        columns, marks = ", ".join(f'"{column}"' for column in row), ", ".join("?" * len(row))
        return (
            self.connection.execute(f"INSERT INTO {table} ({columns}) VALUES ({marks})", tuple(row.values())).lastrowid
            or 0
        )


def _compact(values: list) -> str:
    return json.dumps(values, separators=(",", ":"))


@contextmanager
def open_log(trip: Path) -> Iterator[CatchLog]:
    with connect(trip, write=True) as connection:
        yield CatchLog(trip, connection)
