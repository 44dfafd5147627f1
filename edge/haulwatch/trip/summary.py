"""A stretch of the log in at most 2 kB, for a satellite link."""

import base64
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from haulwatch.formats.terms import Outcome
from haulwatch.position.clock import Moment
from haulwatch.system.disk import clear_scratch, write_whole
from haulwatch.trip import version_1
from haulwatch.trip.catch import CatchReader
from haulwatch.trip.computing import computing_between
from haulwatch.trip.folder import SUMMARIES
from haulwatch.trip.gaps import read_gaps
from haulwatch.trip.keys import PublicKey, SigningKey
from haulwatch.trip.log import Log
from haulwatch.trip.records import Event, Setup

VERSION = 2
WHOLE_TRIP = "all"
# By version. From the second on, room is left for a signature, and discards are counted.
MAX_BYTES = {1: 2000, 2: 1870}
OUTCOMES = {1: 3, 2: len(Outcome)}
Summary = dict[str, Any]


def summarise(log: Log, vessel: str, day: str, after_link: int, last_link: int, version: int = VERSION) -> Summary:
    """The same arguments give the same summary for as long as the log is unchanged up to `last_link`.

    `catch` gives each label's fish by outcome, and `gaps` each cause's as [count, seconds].
    """
    so_far = log.between(0, last_link)
    setup = so_far.last(Setup)
    figures = (version_1.summarised if version == 1 else _changes)(log, after_link, last_link)
    catch = list(figures.pop("catch").items())
    summary = {
        "format": version,
        "vessel": vessel[:40],
        "day": day,
        "after_link": after_link,
        "last_link": last_link,
        "head": so_far.head.hash,
        "versions": {
            name: getattr(setup, name)[:12] for name in ("software", "bundle_sha256", "config_sha256") if setup
        },
        **figures,
    }
    # The rarest labels are pooled until it fits, so the totals stay true.
    for named in range(len(catch), -1, -1):
        summary["catch"] = dict(catch[:named])
        summary["other_catch"] = [sum(counts[n] for _, counts in catch[named:]) for n in range(OUTCOMES[version])]
        if len(as_text(summary)) <= MAX_BYTES[version]:
            break
    return summary


def _changes(log: Log, after_link: int, last_link: int) -> Summary:
    """What the stretch added to the corrected catch and the gaps. So a trip's summaries add up to its reports."""
    fish: dict[str, Counter[Outcome]] = defaultdict(Counter)
    ended: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for sign, link in ((-1, after_link), (1, last_link)):
        reader = CatchReader(so_far := log.between(0, link))
        catch, gaps = reader.read_all(), read_gaps(so_far, reader.clock)
        if sign < 0 and _follows_version_1(log, after_link, last_link):
            for label, counts in version_1.summarised(log, 0, link)["catch"].items():
                fish[label].subtract(dict(zip(Outcome, counts, strict=False)))
        else:
            for each in catch.fish:
                fish[each.label][each.outcome] += sign * each.catch
        for cause in {gap.cause for gap in gaps}:
            lengths_s = [gap.seconds or 0 for gap in gaps if gap.cause == cause and not gap.is_open]
            ended[cause][0] += sign * len(lengths_s)
            ended[cause][1] += sign * round(sum(lengths_s))
    changed = sorted((label for label in fish if any(fish[label].values())), key=lambda n: (-fish[n].total(), n))
    return {
        **computing_between(log, after_link, last_link),
        "revision": catch.revision,
        "gaps": {str(cause): figures for cause, figures in sorted(ended.items()) if any(figures)},
        "open_gaps": dict(Counter(str(gap.cause) for gap in gaps if gap.is_open)),
        "catch": {label: [fish[label][outcome] for outcome in Outcome] for label in changed},
    }


def _follows_version_1(log: Log, after_link: int, last_link: int) -> bool:
    """Its summaries left corrections out, so the next must make up for them."""
    before = log.between(0, last_link).last(Event, kind="summary") if after_link else None
    return before is not None and json.loads(before.detail)["format"] == 1


def as_text(summary: Summary) -> str:
    return json.dumps(summary, separators=(",", ":"))


def _signed_part(summary: Summary) -> bytes:
    """It does not depend on how the JSON was laid out on its way ashore."""
    return json.dumps(
        ["summary", {name: summary[name] for name in summary if name != "signature"}], sort_keys=True
    ).encode()


def is_signed_by(summary: Summary, key: PublicKey) -> bool:
    try:
        return key.has_signed(_signed_part(summary), base64.b64decode(summary["signature"]))
    except (KeyError, ValueError, TypeError):
        return False


def day_began(log: Log) -> Moment | None:
    """When the stretch that no summary covers yet began."""
    return log.last(Event, kind="summary") or log.last(Event, id=1)


def add_daily_summary(log: Log, vessel: str, day: str, now: Moment, key: SigningKey | None) -> None:
    """Of all that has been logged since the last one."""
    last = log.last(Event, kind="summary")
    summary = summarise(log, vessel, day, json.loads(last.detail)["last_link"] if last else 0, log.head.link)
    if key:
        summary["key"] = key.public.fingerprint
        summary["signature"] = base64.b64encode(key.sign(_signed_part(summary))).decode()
    log.add_event("summary", as_text(summary), now)


def write_last_summary(log: Log, trip: Path) -> None:
    """Only once it is committed, so that no summary leaves the vessel that the log does not have."""
    if last := log.last(Event, kind="summary"):
        path = trip / SUMMARIES / "{day}-{last_link}.json".format(**json.loads(last.detail))
        clear_scratch(path.parent)
        if not path.exists():
            write_whole(path, last.detail)
