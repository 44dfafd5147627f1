"""A season as spreadsheets and a page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from haulwatch.formats.terms import Outcome
from haulwatch.handover.pages import write_page
from haulwatch.handover.season import SeasonTrip, vessel_key
from haulwatch.reports.spreadsheets import Row, total_row, write_sheet
from haulwatch.species.naming import UNKNOWN, Naming
from haulwatch.trip.digest import Lot
from haulwatch.trip.fish import Total, Weights

_TOTALS = [*total_row(Total(UNKNOWN, Counter())), *vars(Weights()), "not_catch"]
_OF_A_TRIP = [
    "rank", "trip", "vessel", "start_utc", "end_utc", "hauls", "count", *vars(Weights()), "not_catch", "fish_an_hour",
    "unwatched_hauling_s", "unreviewed", "in_totals", "attention",
]  # fmt: skip


def _weights(lots: Sequence[Lot]) -> Row:
    sums = [(each.outcome, each.kg) for each in lots if each.weighed]
    return vars(Weights.summed(sums, sum(each.fish - each.weighed for each in lots)))


def totals_of(lots: Iterable[Lot]) -> list[Row]:
    """The commonest first. What is no catch comes last, and has a column of its own."""
    alike, rows = defaultdict(list), []
    for each in lots:
        alike[each.level, each.label, each.catch].append(each)
    for (level, label, is_catch), own in alike.items():
        caught, outcomes = own if is_catch else [], Counter[Outcome]()
        for each in caught:
            outcomes[each.outcome] += each.fish
        naming = Naming(level, label, own[0].group, label if level == "species" else None)
        others = sum(each.fish for each in own) - outcomes.total()
        rows.append(total_row(Total(naming, outcomes)) | _weights(caught) | {"not_catch": others})
    return sorted(rows, key=lambda row: (-row["count"], row["label"]))


def _trip_row(rank: int, trip: SeasonTrip) -> Row:
    told = "; ".join(filter(None, [trip.left_out, *trip.reasons]))
    row = {"rank": rank if trip.reasons else None, "trip": trip.name, "attention": told, "in_totals": "no"}
    if not (digest := trip.digest):
        return row
    caught = [each for each in digest.lots if each.catch]
    return row | _weights(caught) | {
        **{name: getattr(digest, name) for name in ("vessel", "start_utc", "end_utc", "hauls")},
        "count": trip.fish,
        "not_catch": sum(each.fish for each in digest.lots) - trip.fish,
        "fish_an_hour": trip.fish_an_hour and round(trip.fish_an_hour, 1),
        "unwatched_hauling_s": round(digest.unwatched_s),
        "unreviewed": sum(each.unreviewed for each in caught),
        "in_totals": "no" if trip.left_out else "yes",
    }  # fmt: skip


def write_season(trips: Sequence[SeasonTrip], out: Path, is_thorough: bool) -> tuple[list[Row], list[Row]]:
    """Returns the rows of its totals, and those of its trips."""
    counted = [(each, each.digest) for each in trips if each.digest and not each.left_out]
    fleet, spelt = defaultdict[str, list[Lot]](list), {vessel_key(trip): digest.vessel for trip, digest in counted}
    for trip, digest in counted:
        fleet[spelt[vessel_key(trip)]] += digest.lots
    totals = totals_of(each for own in fleet.values() for each in own)
    by_vessel = [{"vessel": name} | row for name in sorted(fleet) for row in totals_of(fleet[name])]
    by_trip = [{"trip": trip.name, "vessel": e.vessel} | row for trip, e in counted for row in totals_of(e.lots)]
    rows = [_trip_row(rank, each) for rank, each in enumerate(trips, 1)]
    write_sheet(out / "season.csv", _TOTALS, totals)
    write_sheet(out / "vessels.csv", ["vessel", *_TOTALS], by_vessel)
    write_sheet(out / "catch-by-trip.csv", ["trip", "vessel", *_TOTALS], by_trip)
    write_sheet(out / "trips.csv", _OF_A_TRIP, rows)
    failed = sum(bool(digest.fault) for _, digest in counted)
    values = {"totals": totals, "by_vessel": by_vessel, "trips": rows, "failed": failed, "is_thorough": is_thorough}
    write_page(out / "season.html", "season.html", values)
    return totals, rows
