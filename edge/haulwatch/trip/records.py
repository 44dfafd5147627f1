"""What the log holds. Each class is a table, and each field a column. Records are only ever added.

A time in seconds is always on the clock of its source: a `video` counts from its first frame, and a `boot_id` from
the computer's start. `clock` lays them all on the trip's one clock. `utc_trust` says where a UTC came from.
"""

import hashlib
import json
import time
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import PurePath
from typing import Any, ClassVar, Literal

import numpy as np

from haulwatch.counting.observations import Observation, Verdict
from haulwatch.formats.bundle import Bundle
from haulwatch.formats.config import Config
from haulwatch.formats.suffixes import VIDEO_SUFFIXES
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.terms import Cause, Decoder, Outcome
from haulwatch.formats.times import utc_text
from haulwatch.position.clock import Moment
from haulwatch.species.naming import Naming

Action = Literal[
    "confirm", "relabel", "outcome", "note", "length", "duplicate", "not a fish", "missed", "withdraw",
    "haul", "thresholds", "names", "audit", "tally",
]  # fmt: skip
REMOVALS = ("duplicate", "not a fish")
# These neither name a fish nor remove it.
REMARKS = ("outcome", "note", "length")


@dataclass(frozen=True, kw_only=True)
class Record:
    """`id` is 0 until the log has numbered it."""

    table: ClassVar[str]
    indexed: ClassVar[tuple[str, ...]] = ()

    id: int = 0


@dataclass(frozen=True, kw_only=True)
class Migration(Record):
    """The log was begun in, or brought to, this version of the format."""

    table = "migrations"

    version: int
    software: str


@dataclass(frozen=True, kw_only=True)
class Setup(Record):
    """The bundle and the config behind an observation. `taxonomy` and `settings` are JSON, with no addresses.

    `trained_on` has the bundle's marks of footage, between spaces, if it gives them.
    """

    table = "setups"

    bundle_sha256: str
    config_sha256: str
    software: str
    runtime: str
    runtime_reason: str
    taxonomy: str
    settings: str
    trained_on: str | None

    @classmethod
    def of(cls, bundle: Bundle, config: Config, runtime: str, runtime_reason: str) -> "Setup":
        settings, marks = cls.settings_of(config), bundle.manifest.trained_on
        return cls(
            bundle_sha256=bundle.sha256,
            config_sha256=hashlib.sha256(settings.encode()).hexdigest(),
            software=version("haulwatch"),
            runtime=runtime,
            runtime_reason=runtime_reason,
            taxonomy=bundle.manifest.taxonomy.model_dump_json(),
            settings=settings,
            trained_on=None if marks is None else " ".join(marks),
        )

    @staticmethod
    def settings_of(config: Config) -> str:
        private: dict[str, Any] = {"source": True, "options": True, "calibration": {"scene"}}
        return config.model_dump_json(exclude={"cameras": {"__all__": private}, "gps": {"source"}})

    def read_taxonomy(self) -> Taxonomy:
        return _taxonomy_in(self.taxonomy)

    def read_settings(self) -> dict[str, Any]:
        return json.loads(self.settings)

    def read_config(self) -> Config:
        return _config_in(self.settings)


_taxonomy_in, _config_in = cache(Taxonomy.model_validate_json), cache(Config.model_validate_json)


@dataclass(frozen=True, kw_only=True)
class Video(Record):
    """A replayed file, known by its content. `stem` names its file in tracks/, and `unix_s` is when it begins.

    It `continues` the video that it follows with no break. In version 1, it `replaces` a copy that was cut short.
    """

    table, indexed = "videos", ("head", "stem COLLATE NOCASE", "replaces")

    head: bytes
    fingerprint: bytes
    replaces: int | None
    path: str
    source: str
    stem: str
    camera: str
    fps: float
    seconds: float
    unix_s: float | None
    utc_trust: str | None
    continues: int | None
    setup: int

    @property
    def is_a_folder(self) -> bool:
        return PurePath(self.source).suffix.lower() not in VIDEO_SUFFIXES


@dataclass(frozen=True, kw_only=True)
class StoredSignature(Record):
    """What a video's pictures did, by which a copy is known. `landmarks` are for finding it among many."""

    table, indexed = "signatures", ("video",)

    video: int
    landmarks: bytes
    content: bytes


@dataclass(frozen=True, kw_only=True)
class Alignment(Record):
    """Their pictures show that `video` begins at `offset_s` on the clock of an `earlier` logged one."""

    table = "alignments"

    video: int
    earlier: int
    offset_s: float


@dataclass(frozen=True, kw_only=True, eq=False)
class LoggedObservation(Observation, Record):
    """`utc` is that of `start_s`. Aboard, the position is the receiver's. In replay it is looked up when it is read.

    `later_boxes` has its path in each further video that it was followed into.
    """

    table, indexed = "observations", ("video, start_s", "boot_id, start_s")

    setup: int
    video: int | None = None
    boot_id: str | None = None
    utc: str | None = None
    utc_trust: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    later_boxes: list[np.ndarray] | None = None


@dataclass(frozen=True, kw_only=True)
class Count(Verdict, Record):
    """A new fish, whose id is this record's. Later records may say otherwise.

    `observation` is the first of it, and gives its camera, time and place. The rest is of all its observations: when
    it was last seen, on that one's clock, how often, and its mean scores under the setup that it was `decided_by`.
    A version 1 fish has none of those, since it is its one observation.
    """

    table, indexed = "fish", ("observation",)

    observation: int
    still: str | None
    clip: str | None
    decided_by: int | None
    last_s: float | None
    sightings: int | None
    pooled_groups: np.ndarray | None
    pooled_species: np.ndarray | None


@dataclass(frozen=True, kw_only=True)
class Amendment(Count):
    """More was seen of a fish. This takes the place of its count, and of its earlier amendments."""

    table, indexed = "amendments", ("fish",)

    fish: int


@dataclass(frozen=True, kw_only=True)
class Link(Record):
    """A further observation is of that fish."""

    table, indexed = "links", ("fish", "observation")

    fish: int
    observation: int


@dataclass(frozen=True, kw_only=True)
class Unlink(Record):
    """Takes back one link, or a count's own observation, since footage that bears on it has been found."""

    table, indexed = "unlinks", ("fish", "observation")

    fish: int
    observation: int


@dataclass(frozen=True, kw_only=True)
class Merge(Record):
    """A fish turned out to be another, which takes over its observations and pictures. Its id is not used again."""

    table, indexed = "merges", ("fish", "same_as")

    fish: int
    same_as: int


@dataclass(frozen=True, kw_only=True)
class StoredFile(Record):
    """`path` is relative to the trip. `box` is where the fish is in a still, in fractions of it.

    A fish's still is the one with the highest `merit`. One that is of an `observation` goes wherever that does.
    A clip's `marks` are rows of a time in it and the fish's box then. Footage is of no fish, so its `fish` is 0.
    A still's `part` and `spine` are as in a `Picture`.
    """

    table, indexed = "files", ("kind", "fish", "observation")

    fish: int
    kind: Literal["still", "clip", "footage"]
    path: str
    bytes: int
    sha256: str
    box: list[float] | None
    merit: float | None
    observation: int | None = None
    marks: list[list[float]] | None = None
    part: list[float] | None = None
    spine: list[list[float]] | None = None


@dataclass(frozen=True, kw_only=True)
class Reel(Record):
    """A stored `file` of one camera's own stream, as MPEG-TS. Its first picture is a key frame, seen at `start_s`."""

    table, indexed = "reels", ("file",)

    file: int
    camera: str
    boot_id: str
    start_s: float
    end_s: float


@dataclass(frozen=True, kw_only=True)
class Deletion(Moment, Record):
    table, indexed = "deletions", ("file", "kind, file")

    file: int
    kind: str


@dataclass(frozen=True, kw_only=True)
class _Timed(Record):
    """What is not known is None."""

    boot_id: str | None = None
    time_s: float | None = None
    utc: str | None = None
    utc_trust: str | None = None

    @property
    def moment(self) -> Moment:
        """Of a record that was made aboard."""
        return Moment(self.boot_id or "", self.time_s or 0, self.utc, self.utc_trust or "none")


@dataclass(frozen=True, kw_only=True)
class GapStart(_Timed):
    """It is written as the gap begins, so that a power cut cannot lose it. `path` is that of an unreadable file."""

    table, indexed = "gaps", ("camera", "path", "video")

    video: int | None = None
    path: str | None = None
    camera: str
    source: str
    cause: Cause
    detail: str | None = None


@dataclass(frozen=True, kw_only=True)
class GapEnd(_Timed):
    table, indexed = "gap_ends", ("gap",)

    gap: int
    seconds: float | None
    detail: str | None = None


@dataclass(frozen=True, kw_only=True)
class Skim(Record):
    """Of this part of a video only the key frames were looked at, and they showed no sign of a fish."""

    table = "skims"

    video: int
    start_s: float
    end_s: float


@dataclass(frozen=True, kw_only=True)
class Position(_Timed):
    table = "positions"

    latitude: float
    longitude: float


@dataclass(frozen=True, kw_only=True)
class Computing(_Timed):
    """What works on a camera's pictures from here on, or from that `video`. `reason` is why it is that decoder."""

    table, indexed = "computing", ("camera",)

    video: int | None = None
    camera: str
    runtime: str
    decoder: Decoder
    reason: str


@dataclass(frozen=True, kw_only=True)
class Revision(Record):
    """Something that a reviewer said. The later one prevails, unless it has been withdrawn.

    `fish` is an id as catch.csv has it, and docs/record.md lists each action's `details`. `origin` is its identity,
    so that it can be given twice with no harm. It was made `against` the trip as that stood after so many revisions.
    """

    table = "revisions"

    action: Action
    reviewer: str
    utc: str = field(default_factory=lambda: utc_text(time.time()))
    fish: str | None = None
    naming: Naming | None = None
    outcome: Outcome | None = None
    note: str = ""
    origin: str = ""
    against: int | None = None
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Event(Moment, Record):
    """Starts, stops, faults, checks, changes of model, daily summaries, and the trip's beginning and end."""

    table, indexed = "events", ("kind",)

    kind: str
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Seal(Record):
    """The vessel's signature on the link before this one. Only revisions, migrations and deletions of reels follow."""

    table = "seals"

    public_key: bytes
    signature: bytes


KINDS: tuple[type[Record], ...] = (
    Migration, Setup, Video, StoredSignature, Alignment, LoggedObservation, Count, Amendment, Link, Unlink, Merge,
    StoredFile, Reel, Deletion, GapStart, GapEnd, Skim, Position, Computing, Revision, Event, Seal,
)  # fmt: skip
