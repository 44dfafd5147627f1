"""A stretch of the log in at most 2 kB, for a satellite link."""

import json
import sqlite3
from typing import Any

MAX_SUMMARY_BYTES = 2000
FORMAT_VERSION = 1
_IN_STRETCH = "chain.link > :after AND chain.link <= :last AND chain.record = {0}.id AND chain.kind = '{0}'"


def summarise(connection: sqlite3.Connection, vessel: str, day: str, after_link: int, last_link: int) -> str:
    """JSON. The same arguments give the same text for as long as the log is unchanged.

    `catch` gives each label's fish as [aboard, dropped, unknown], and `gaps` each cause's as [count, seconds].
    """
    stretch = {"after": after_link, "last": last_link}

    def rows(query: str) -> list[sqlite3.Row]:
        return connection.execute(query, stretch).fetchall()

    catch = rows(f"""SELECT label, sum(outcome = 'aboard'), sum(outcome = 'dropped'), sum(outcome = 'unknown')
        FROM chain, fish WHERE {_IN_STRETCH.format("fish")} AND catch GROUP BY label ORDER BY count(*) DESC, label""")
    ended = rows(f"""SELECT cause, count(*), round(total(seconds)) FROM chain, gap_ends JOIN gaps ON gaps.id = gap
        WHERE {_IN_STRETCH.format("gap_ends")} GROUP BY cause""")
    still_open = rows("""SELECT cause, count(*) FROM gaps WHERE boot_id IS NOT NULL
        AND id IN (SELECT record FROM chain WHERE kind = 'gaps' AND link <= :last)
        AND id NOT IN (SELECT gap FROM chain JOIN gap_ends ON gap_ends.id = record
            WHERE kind = 'gap_ends' AND link <= :last)
        GROUP BY cause""")
    setups = rows("""SELECT software, bundle_sha256, config_sha256 FROM chain JOIN setups ON setups.id = record
        WHERE kind = 'setups' AND link <= :last ORDER BY link DESC LIMIT 1""")
    head = rows("SELECT hash FROM chain WHERE link = :last")
    summary: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "vessel": vessel[:40],
        "day": day,
        "after_link": after_link,
        "last_link": last_link,
        "head": head[0][0] if head else "",
        "versions": {name: value[:12] for row in setups for name, value in dict(row).items()},
        "gaps": {cause: [number, int(seconds)] for cause, number, seconds in ended},
        "open_gaps": {row[0]: row[1] for row in still_open},
    }
    # The rarest labels are pooled until it fits, so the totals stay true.
    for named in range(len(catch), -1, -1):
        summary["catch"] = {row[0]: list(row[1:]) for row in catch[:named]}
        summary["other_catch"] = [sum(row[column] for row in catch[named:]) for column in (1, 2, 3)]
        text = json.dumps(summary, separators=(",", ":"))
        if len(text) <= MAX_SUMMARY_BYTES:
            break
    return text


def last_summary(connection: sqlite3.Connection) -> dict[str, Any]:
    """Empty before the first."""
    row = connection.execute("SELECT detail FROM events WHERE kind = 'summary' ORDER BY id DESC LIMIT 1").fetchone()
    return json.loads(row[0]) if row else {}
