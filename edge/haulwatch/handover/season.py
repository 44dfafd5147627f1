"""Many trips: their totals, and which of them need attention."""

import json
import math
import multiprocessing
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.handover.shared_footage import counted_elsewhere
from haulwatch.system.disk import walk
from haulwatch.system.process import usable_cores
from haulwatch.system.progress import progress
from haulwatch.trip.digest import Digest, has_passed, read_digest
from haulwatch.trip.folder import CATCH_FILE, LOG_FILE, RECONCILIATION
from haulwatch.trip.reading import ProposalsError

# What each reason weighs at its worst, and so their order.
WEIGHTS = {
    "unreadable": 1000, "verify": 500, "overlap": 100, "forked": 100, "logbook": 60, "unwatched": 50, "flagged": 30,
    "unfamiliar": 30, "catch rate": 20, "unreviewed": 10,
}  # fmt: skip
# A rate is odd if it is this many times the usual one, either way, and so many robust deviations from it.
ODD_RATIO, ODD_DEVIATIONS, TRIPS_TO_TELL = 2, 3, 5
# Fewer trips than this are read before a second process has started.
WORTH_PROCESSES = 16


@dataclass
class SeasonTrip:
    """`name` is its path within the season. One that cannot be read, or is `left_out`, adds nothing to the totals."""

    name: str
    digest: Digest | None = None
    left_out: str = ""
    reasons: list[str] = field(default_factory=list)
    urgency: float = 0
    path: Path = Path()

    def note(self, kind: str, text: str, share: float = 1) -> None:
        """`share` is how much of the trip it touches."""
        self.reasons.append(text)
        self.urgency += WEIGHTS[kind] * (0.5 + min(share, 1) / 2)

    def leave_out(self, why: str) -> None:
        """Another trip has what it has, so it needs attention only if it is damaged."""
        self.left_out = why
        if not (self.digest and self.digest.fault):
            self.reasons, self.urgency = [], 0

    @property
    def fish(self) -> int:
        return sum(each.fish for each in self.digest.lots if each.catch) if self.digest else 0

    @property
    def fish_an_hour(self) -> float | None:
        return 3600 * self.fish / self.digest.hauling_s if self.digest and self.digest.hauling_s else None


def read_season(folder: Path, is_thorough: bool) -> list[SeasonTrip]:
    """The most urgent come first."""
    if not folder.is_dir():
        raise HaulwatchError(f"{folder}: no such folder")
    closed: list[OSError] = []
    paths = [
        path
        for path, names in walk(folder, closed.append)
        if LOG_FILE in names or {CATCH_FILE, "trip.json"} <= {*names}
    ]
    if not (paths or closed):
        raise HaulwatchError(f"{folder}: holds no trip, which is a folder with a {LOG_FILE}")
    trips = list(_read_each(paths, folder, is_thorough))
    for error in closed:
        trips.append(SeasonTrip(str(Path(error.filename).relative_to(folder))))
        trips[-1].note("unreadable", f"it cannot be read: {error.strerror}")
    _leave_out_copies(trips)
    _count_shared_footage_once(trips, folder, is_thorough)
    counted = [each for each in trips if each.digest and not each.left_out]
    _note_overlaps(counted)
    note_odd_rates(counted)
    return sorted(trips, key=lambda each: (-each.urgency, each.name))


def _read_each(paths: Sequence[Path], folder: Path, is_thorough: bool) -> Iterator[SeasonTrip]:
    read, context = partial(_read_one, folder=folder, is_thorough=is_thorough), multiprocessing.get_context("spawn")
    # One more than the cores, since one is often waiting for the disk.
    with progress("Reading trips", len(paths)) as advance, ProcessPoolExecutor(usable_cores() + 1, context) as pool:
        for trip in pool.map(read, paths, chunksize=4) if len(paths) >= WORTH_PROCESSES else map(read, paths):
            advance(1)
            yield trip


def _read_one(path: Path, folder: Path, is_thorough: bool, without: Collection[str] = ()) -> SeasonTrip:
    trip = SeasonTrip(str(path.relative_to(folder)) if path != folder else path.resolve().name, path=path)
    try:
        trip.digest = digest = read_digest(path, is_thorough, without)
    except ProposalsError:
        trip.left_out = "it holds proposals, not counts"
        return trip
    except Exception as error:  # A damaged log can fail in any way, and must not stop the others.
        trip.note("unreadable", f"it cannot be read: {str(error).removeprefix(str(path)).lstrip('/: ')}")
        return trip
    if digest.fault:
        trip.note("verify", f"it fails verify: {digest.fault}")
    _note_the_logbook(trip, digest, path / RECONCILIATION)
    if digest.unwatched_s >= 1:
        text = f"{digest.unwatched_s / 60:,.1f} minutes were not watched during hauls"
        trip.note("unwatched", text, digest.unwatched_s / max(digest.hauling_s, 1))
    for kind, words in (
        ("flagged", "protected, or outside a size limit"),
        ("unfamiliar", "in an unfamiliar picture, and not reviewed"),
        ("unreviewed", "not reviewed"),
    ):
        if count := sum(getattr(each, kind) for each in digest.lots if each.catch or kind == "flagged"):
            trip.note(kind, f"{count:,} {words}", count / max(trip.fish, 1))
    return trip


def _note_the_logbook(trip: SeasonTrip, digest: Digest, path: Path) -> None:
    try:
        checked = json.loads(path.read_bytes())
        differences, is_stale = (
            int(checked["differences"]),
            (checked["trip"], checked["link"]) != (digest.id, digest.head.link),
        )
    except FileNotFoundError:
        return
    except (OSError, ValueError, KeyError, TypeError):
        differences, is_stale = 0, True
    if differences:
        trip.note("logbook", f"{differences} difference(s) from the logbook", differences / max(digest.hauls, 1))
    if is_stale:
        trip.note("unreviewed", "it has changed since it was held against the logbook: run reconcile again")


def _leave_out_copies(trips: Sequence[SeasonTrip]) -> None:
    """Of one trip, the sound copy with the longest log is counted. Of equals, that which has most to tell."""
    first: dict[str, tuple[Digest, SeasonTrip]] = {}
    read = [(each.digest, each) for each in trips if each.digest and each.digest.id]
    for digest, trip in sorted(read, key=lambda e: (bool(e[0].fault), -e[0].head.link, -e[1].urgency, e[1].name)):
        counted, kept = first.setdefault(digest.id, (digest, trip))
        if kept is trip:
            continue
        has_parted = digest.head != counted.head and not has_passed(kept.path, digest.head)
        # Two replays that begin with the same video begin alike.
        if has_parted and digest.footage != counted.footage:
            continue
        trip.leave_out(f"it is a copy of {kept.name}")
        if has_parted and not digest.fault:
            kept.note("forked", f"its copy {trip.name} has records of its own, which are not counted")


def _by_vessel(trips: Sequence[SeasonTrip]) -> list[list[SeasonTrip]]:
    own = defaultdict(list)
    for each in trips:
        own[vessel_key(each)].append(each)
    return list(own.values())


def vessel_key(trip: SeasonTrip) -> str:
    return " ".join(trip.digest.vessel.casefold().split()) if trip.digest else ""


def _note_overlaps(trips: Sequence[SeasonTrip]) -> None:
    """Such as one trip that was counted aboard, and also replayed. Those with no vessel may be of one."""
    for own in _by_vessel(trips):
        spans = [(e.digest.start_utc, e.digest.end_utc or "", e) for e in own if e.digest and e.digest.start_utc]
        for (start, end, one), (other_start, other_end, other) in combinations(spans, 2):
            if start <= other_end and other_start <= end:
                one.note("overlap", f"it overlaps {other.name}, so fish may be counted twice")
                other.note("overlap", f"it overlaps {one.name}, so fish may be counted twice")


def _count_shared_footage_once(trips: Sequence[SeasonTrip], folder: Path, is_thorough: bool) -> None:
    read = {each.path: (each, each.digest) for each in trips if each.digest and not each.left_out}
    for path, elsewhere in counted_elsewhere({path: digest for path, (_, digest) in read.items()}).items():
        (trip, digest), rest = read[path], _read_one(path, folder, is_thorough, elsewhere.fish)
        others, fish = ", ".join(sorted(read[each][0].name for each in elsewhere.trips)), trip.fish - rest.fish
        if digest.footage == b"".join(sorted(elsewhere.heads)) and not rest.fish:
            trip.leave_out(f"all of its footage is counted in {others}")
        else:
            trip.digest, trip.reasons, trip.urgency = rest.digest, rest.reasons, rest.urgency
            trip.note("overlap", f"{fish:,} fish are left out, as their video is counted in {others}")
        if elsewhere.is_reviewed:
            trip.note("forked", f"its reviews of the video that it shares with {others} are not counted")


def note_odd_rates(trips: Sequence[SeasonTrip]) -> None:
    """Against the vessel's own trips where it has enough, and else against all."""

    def logs(some: Sequence[SeasonTrip]) -> list[float]:
        return [math.log(each.fish_an_hour) for each in some if each.fish_an_hour]

    for own in _by_vessel(trips):
        usual = logs(own) if len(logs(own)) >= TRIPS_TO_TELL else logs(trips)
        if len(usual) < TRIPS_TO_TELL:
            continue
        middle = statistics.median(usual)
        reach = max(
            ODD_DEVIATIONS * 1.48 * statistics.median(abs(each - middle) for each in usual), math.log(ODD_RATIO)
        )
        for each in own:
            if not each.fish:
                each.note("catch rate", "it has no catch at all")
            elif each.fish_an_hour and abs(math.log(each.fish_an_hour) - middle) > reach:
                each.note(
                    "catch rate", f"{each.fish_an_hour:,.0f} fish an hour, where {math.exp(middle):,.0f} is usual"
                )
