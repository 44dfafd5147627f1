"""Writing fish to the catch log, with the setup behind each decision."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version

import numpy as np

from haulwatch.counting.paths import rows_of
from haulwatch.formats.config import Config
from haulwatch.inference.model import Model
from haulwatch.pipeline import Fish
from haulwatch.position.clock import Moment
from haulwatch.position.nmea import Fix
from haulwatch.trip.chain import append
from haulwatch.trip.media import StoredFile


@dataclass(frozen=True)
class Setup:
    bundle_sha256: str
    config_sha256: str
    software: str
    runtime: str
    runtime_reason: str
    taxonomy: str
    settings: str

    @classmethod
    def of(cls, model: Model, config: Config) -> "Setup":
        settings = config.model_dump_json(exclude={"cameras": {"__all__": {"source", "options"}}, "gps": {"source"}})
        bundle, config_sha256 = model.bundle, hashlib.sha256(settings.encode()).hexdigest()
        taxonomy = bundle.manifest.taxonomy.model_dump_json()
        return cls(
            bundle.sha256, config_sha256, version("haulwatch"), model.description, model.reason, taxonomy, settings
        )


@dataclass(frozen=True)
class Circumstances:
    """What is known of a fish from a live camera. `start` is when it was first seen."""

    start: Moment
    fix: Fix | None
    haul_pause_s: float


def setup_id(connection: sqlite3.Connection, setup: Setup) -> int:
    """Adds it if it is new."""
    query = "SELECT id FROM setups WHERE bundle_sha256 = ? AND config_sha256 = ? AND software = ? AND runtime = ?"
    known = connection.execute(
        query, (setup.bundle_sha256, setup.config_sha256, setup.software, setup.runtime)
    ).fetchone()
    return known[0] if known else append(connection, "setups", **asdict(setup))


def next_fish_id(connection: sqlite3.Connection) -> int:
    return connection.execute("SELECT coalesce(max(id), 0) + 1 FROM fish").fetchone()[0]


def add_fish(
    connection: sqlite3.Connection, fish: Fish, setup: int, files: Sequence[StoredFile], **placing: object
) -> int:
    """`placing` has the columns that say where and when it was, and they prevail."""
    decision, evidence = fish.decision, fish.evidence
    columns = {
        "setup": setup,
        "camera": fish.camera,
        "source": fish.path[0].source,
        "start_s": round(fish.path[0].time_s, 3),
        "end_s": round(fish.path[-1].time_s, 3),
        "level": decision.level,
        "label": decision.label,
        "group": decision.group,
        "species": decision.species,
        "confidence": round(decision.confidence, 4),
        "outcome": fish.outcome,
        "frames": fish.frames,
        "still": next((file.path for file in files if file.kind == "still"), None),
        "clip": next((file.path for file in files if file.kind == "clip"), None),
        "best_species": decision.best_species,
        "species_confidence": evidence.species.confidence,
        "best_group": decision.best_group,
        "group_confidence": evidence.group.confidence,
        "species_threshold": fish.thresholds.species,
        "group_threshold": fish.thresholds.group,
        "catch": decision.catch,
        "given_track": fish.given_id,
        "group_scores": _compact(np.round(fish.group_scores, 6).tolist()),
        "species_scores": _compact(np.round(fish.species_scores, 6).tolist()),
        "running": _compact([[round(time_s, 3), best, round(score, 3)] for time_s, best, score in fish.running]),
        "boxes": placing.get("boxes") or path_as_json(rows_of(fish.path)),
    }
    number = append(connection, "fish", **columns | placing)
    for file in files:
        append(connection, "files", fish=number, **asdict(file))
    return number


def path_as_json(rows: np.ndarray) -> str:
    row = "[%d,%.3f,%.1f,%.1f,%.1f,%.1f,%.3f],"
    return f"[{((row * len(rows)) % tuple(rows.ravel().tolist()))[:-1]}]"


def live_columns(connection: sqlite3.Connection, live: Circumstances, is_catch: bool) -> dict[str, object]:
    return {
        "boot_id": live.start.boot_id,
        "utc": live.start.utc,
        "utc_trust": live.start.utc_trust,
        "latitude": live.fix and round(live.fix.latitude, 6),
        "longitude": live.fix and round(live.fix.longitude, 6),
        "haul": _haul_of(connection, live) if is_catch else None,
    }


def _haul_of(connection: sqlite3.Connection, live: Circumstances) -> int:
    """A new haul begins after a pause in the catch, or after a reboot of unknown length."""
    query = "SELECT haul, boot_id, start_s, utc, utc_trust FROM fish WHERE haul IS NOT NULL ORDER BY id DESC LIMIT 1"
    haul, *moment = connection.execute(query).fetchone() or (0,)
    pause_s = live.start.seconds_since(Moment(*moment)) if moment else None
    return haul + (pause_s is None or pause_s > live.haul_pause_s)


def _compact(values: list) -> str:
    return json.dumps(values, separators=(",", ":"))
