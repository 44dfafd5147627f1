"""Corrections and new thresholds in the log. They are added to it, and the model's own answers stay."""

import json
import sqlite3
import time
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from haulwatch.formats.times import utc_text
from haulwatch.review.naming import Naming
from haulwatch.trip.chain import append

Action = Literal["confirm", "relabel", "outcome", "duplicate", "not a fish", "missed", "thresholds"]
REMOVALS = ("duplicate", "not a fish")


@dataclass(frozen=True)
class Revision:
    """`fish` is an id as catch.csv has it. `details` has a missed fish's whereabouts, or the thresholds.

    `origin` tells one telling of a correction from another, so that a file can be applied twice with no harm.
    """

    action: Action
    reviewer: str
    fish: str | None = None
    naming: Naming | None = None
    outcome: str | None = None
    note: str = ""
    origin: str = ""
    details: dict[str, Any] = field(default_factory=dict)


def add_revision(connection: sqlite3.Connection, revision: Revision) -> None:
    columns = asdict(revision)
    columns |= {name: json.dumps(columns[name]) for name in ("naming", "details")}
    append(connection, "revisions", **columns, utc=utc_text(time.time()))


def read_revisions(connection: sqlite3.Connection) -> list[Revision]:
    """Oldest first."""
    return [
        Revision(
            row["action"],
            row["reviewer"],
            row["fish"],
            Naming(**naming) if (naming := json.loads(row["naming"])) else None,
            row["outcome"],
            row["note"],
            row["origin"],
            json.loads(row["details"]),
        )
        for row in connection.execute("SELECT * FROM revisions ORDER BY id")
    ]
