"""A trip against a logbook, as skippers type them."""

import json
import shutil
from collections import Counter
from datetime import date, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulwatch import open_trip
from haulwatch.errors import HaulwatchError
from haulwatch.handover.logbook_times import dates_in
from haulwatch.handover.reconciling import reconcile
from tests.commands import haulwatch, read_csv, write_csv

ALASKA = ZoneInfo("America/Anchorage")
CLEAN = "haul,date,time,species,count\n1,2027-03-01,03:00,Drawn halibut,2\n1,2027-03-01,03:00,Drawn flounder,5\n"


def lines_of(trip, folder, text, zone=ALASKA):
    (folder / "log.csv").write_text(text)
    found = reconcile(trip, folder / "log.csv", zone, 0.1)
    return [(haul.haul, e.label, e.unit, e.logbook, e.camera, e.verdict) for haul in found.hauls for e in haul.lines]


def test_it_gives_the_differences_and_a_sheet_in_local_time(measured, tmp_path):
    trip = shutil.copytree(measured, tmp_path / "trip")
    bird = {"id": "", "label": "Bird", "utc": "2027-03-01 12:00:08"}
    haulwatch("correct", trip, write_csv(tmp_path / "bird.csv", [bird]))
    kept = Counter(each.label for each in open_trip(trip).fish if each.outcome == "aboard" and each.catch)
    rows = [f"2027-03-01 02:50,{label},{count + 3 * (label == 'Drawn flounder')}" for label, count in kept.items()]
    (tmp_path / "log.csv").write_text(
        "\n".join(["When,Fish,Kept", *rows, "2027-03-01 18:00,Drawn cod,7", "2027-04-01 18:00,Drawn cod,1"])
    )
    done = haulwatch("reconcile", trip, tmp_path / "log.csv", "--timezone", "America/Anchorage")
    assert "2 figure(s) differ" in done.stdout and "2027-04-01" in done.stderr
    rows = read_csv(trip / "reconciliation.csv")
    assert [
        (row["haul"], row["label"], float(row["logbook"]) - float(row["camera"]))
        for row in rows
        if row["verdict"] == "differs"
    ] == [
        ("1", "Drawn flounder", 3),
        ("", "Drawn cod", 7),
    ]
    assert [row["label"] for row in rows if row["not_catch"]] == ["Bird"]
    assert json.loads((trip / "reconciliation.json").read_text())["differences"] == 2
    sheet = (trip / "skipper.html").read_text()
    assert "2027-03-01 03:00" in sheet and "12:00" not in sheet and "1 Bird" in sheet


@pytest.mark.parametrize(
    "text",
    [
        "F/V Test logbook\n\nSet #;Date;Haul Time;Species;No. of fish;Remarks\n1;1/3/27;0300;DRAWN HALIBUT;2;calm\n"
        ";ditto;;drawn_flounders;5;\n;;;Total;7;\n",
        "Date\tStart\tDepth\tDrawn halibut\tDrawn Flounder\tDrawn cod\tTotal\n"
        "Mon 1st March\t3:05 am\t120\t2\t5\t-\t7\n",
        "date,species,pieces,fate\n03/01/2027 3.10am,Drawn halibut,1,kept\n,Drawn halibut,1 pcs,K\n"
        ",Drawn flounder,5,Retained\n",
        "Time (UTC),Species,Qty\n2027-03-01T12:00:00Z,Drawn halibut,2\n2027-03-01T12:00:00Z,Drawn flounder,5\n",
        "day,drawn halibut kept,drawn flounder kept\n1.3.2027,2,5\n",
    ],
)
def test_an_untidy_logbook_gives_what_the_clean_one_does(measured, tmp_path, text):
    assert lines_of(measured, tmp_path, text) == lines_of(measured, tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("Drawn flounder", "Drawn flunder"), "line 3.*did you mean 'Drawn flounder'"),
        (CLEAN.replace("count", "weight"), "in lb or kg"),
        (CLEAN.replace("03:00", "27:00"), "line 2: the time should be"),
        (CLEAN.replace("2027-03-01", "someday"), "line 2: the date should be"),
        (CLEAN.replace(",5", ",lots"), "line 3: the count should be a number"),
        (CLEAN.replace("03:00", "12:00"), "hours earlier: give --timezone"),
        ("date,Drawn halibut,Drawn flunder\n1/3/27,1,2\n", "no species of this trip"),
        ("Drawn halibut,2\n", "no row is a header"),
    ],
)
def test_what_cannot_be_read_names_its_cause(measured, tmp_path, text, cause):
    with pytest.raises(HaulwatchError, match=cause):
        lines_of(measured, tmp_path, text)


def test_pounds_are_held_against_kilograms_and_what_has_no_weight_is_unclear(measured, tmp_path):
    text = 'date,time,species,lbs\n1 Mar,12:00,Drawn flounder,"1,000"\n,,Drawn yelloweye,9\n'
    lines = {label: rest for _, label, unit, *rest in lines_of(measured, tmp_path, text, timezone.utc) if unit == "kg"}
    assert lines["Drawn flounder"][::2] == [453.6, "differs"]
    assert lines["Drawn yelloweye"] == [4.1, 0, "unclear"]


@given(
    st.dates(date(2020, 1, 1), date(2030, 1, 1)),
    st.sampled_from(["%d/%m/%y", "%m-%d-%Y", "%d.%m.", "%b %d", "%Y%m%d", "%A, %d %B %Y"]),
)
def test_a_date_is_read_as_the_trips_own_or_else_refused(day, spelling):
    assert dates_in([cell := day.strftime(spelling)], day, day) == {cell: day}


def test_a_date_that_fits_the_trip_both_ways_is_refused():
    with pytest.raises(ValueError, match="day first or month first"):
        dates_in(["03/04/2027"], date(2027, 3, 1), date(2027, 4, 5))
