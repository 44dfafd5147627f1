"""A trip against a logbook, as skippers type them."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from datetime import date, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulwatch import open_trip
from haulwatch.errors import HaulwatchError
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.handover.differences import Scales
from haulwatch.handover.logbook import read_logbook
from haulwatch.handover.logbook_times import dates_in
from haulwatch.handover.reconciling import reconcile, require_the_right_zone
from haulwatch.trip.names import Names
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
        "Date,Start,Latitude,Hooks,Drawn halibut,Drawn flounder\n1/3/27,0300,57.3,1200,2,5\n",
        "No.,Day,Date,Set start,Soak time,Haul time,Skates,Species,Kept,Total\n"
        "7,Mon,1/3/27,1500,12,0300,12,Drawn halibut,1,4\n8,,,,,,,ditto,1,1\n9,,,,,,,Drawn flounder,5,5\n",
        "Date,Time,Gear loss,Drawn halibut,Drawn flounder,Notes\n1/3/27,0300,total,2,5\n,,,2,5,Total fish\n",
        "date,time,species,count,Disp\n1/3/27,0300,Drawn halibut,2,kept\n,,Drawn flounder,5,ditto\n"
        "5/1/27,0300,Drawn cod,1,not kept\n,,Flatfishes,3,kept\n",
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
        (CLEAN.replace("count", "lb,kg"), "'lb' and 'kg' would be the same figure"),
        (CLEAN.replace("count", "total,released"), "does 'total' have the fish that were not kept"),
        (CLEAN.replace("time", "time,start"), "could each be the time"),
        (CLEAN.replace("count", "count,what").replace(",5", ",5,Released"), "'what' says that some fish were not"),
        (CLEAN.replace(",5", ",5 boxes"), "line 3: give a count, or a weight in lb or kg"),
        (CLEAN.replace(",5", ",1,200"), "line 3 has 200 under no heading"),
        ("date,Drawn halibut\n1/3/27,2\n,2\n", "line 3 has figures and nothing else"),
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


def read(folder, text):
    (folder / "log.csv").write_text(text)
    skates = {"name": "Skates", "species": ["Longnose Skate"]}
    find, day = Names({0: Taxonomy(groups=[skates])}, []).by_name_or_code, date(2027, 3, 1)
    return read_logbook(folder / "log.csv", find, [], timezone.utc, (day, day))


@pytest.mark.parametrize(
    ("columns", "cells", "amounts"),
    [
        ("Longnose Skate kept;Skates set", "3;12", {(True, "count"): 3}),
        ("species;count;fate", "Longnose Skate;3;not retained", {(False, "count"): 3}),
        ("species;quantity;unit", "Longnose Skate;0,515;kg", {(True, "kg"): 0.515}),
    ],
)
def test_a_figure_is_read_as_what_it_is(tmp_path, columns, cells, amounts):
    [haul] = read(tmp_path, f"date;{columns}\n1/3/27;{cells}")
    assert haul.amounts == {("Longnose Skate", *key): amount for key, amount in amounts.items()}


def test_skates_may_be_gear(tmp_path):
    with pytest.raises(HaulwatchError, match="gear or fish"):
        read(tmp_path, "date,Skates,Longnose Skate\n1/3/27,12,3")


def test_hauls_go_on_past_midnight_and_may_have_only_dates(tmp_path):
    hauls = read(tmp_path, "date,time,Longnose Skate\n1/3/27,2200,1\n,0100,2\n,2300,3\n,2400,4")
    assert [(each.unix_s - hauls[0].unix_s) / 3600 for each in hauls] == [0, 3, 25, 26]
    assert len(read(tmp_path, "date,Longnose Skate\n1/3/27,1\n1/3/27,2")) == 2


def test_one_late_time_is_no_wrong_zone():
    spans_s = 3600 * np.array([[12, 12.01], [15, 15.01], [32.5, 32.51]])
    require_the_right_zone(spans_s, 3600 * np.array([12, 17.5, 32.5]), timezone.utc)
    with pytest.raises(ValueError, match="some 9 hours later"):
        require_the_right_zone(spans_s, spans_s[:, 0] - 9 * 3600, timezone.utc)


def test_a_true_logbook_agrees_however_each_haul_is_put(measured):
    fish = open_trip(measured).fish
    fish = [*(e for e in fish if e.group == "Flatfishes"), replace(fish[0], id="M1", label="Bird", catch=False)]
    halibut = ("Drawn halibut", True, "count")
    hauls = [
        {halibut: 1, ("Drawn flounder", True, "count"): 1},
        {halibut: 1, ("Drawn flounder", True, "kg"): 1.5},
        {("Flatfishes", True, "count"): 2},
    ]
    hauls = [each | {("Bird", False, "count"): 1} for each in hauls]
    scales = Scales({key for each in hauls for key in each}, {"Bird"}, 0.1)
    assert [[line.verdict for line in scales.lines(each, fish)] for each in hauls] == [
        ["agrees"] * n for n in (3, 3, 2)
    ]


def test_a_wider_list_may_rename_a_species_and_the_reports_follow_it(measured, tmp_path):
    trip = shutil.copytree(measured, tmp_path / "trip")
    (tmp_path / "log.csv").write_text("date,time,butt\n2027-03-01,12:00,1")
    for kg in (2, 4, 2):
        halibut = {"name": "Halibut", "aliases": ["Drawn halibut", "butt"]}
        group = {
            "name": "Flats",
            "mean_kg": kg,
            "species": [halibut, "Drawn flounder", {"name": "Drawn codd", "min_cm": 9}],
        }
        (tmp_path / "wider.yaml").write_text(json.dumps({"groups": [group]}))
        done = haulwatch("reconcile", trip, tmp_path / "log.csv", "--taxonomy", tmp_path / "wider.yaml", "--json")
    assert "did you mean 'Drawn cod'" in done.stderr
    lines = json.loads(done.stdout)["hauls"][0]["lines"]
    assert [(each["label"], each["verdict"]) for each in lines if "alibut" in each["label"]] == [("Halibut", "agrees")]
    assert [float(row["weight_kg"]) for row in read_csv(trip / "catch.csv") if "flounder" in row["label"]] == [2]


@given(
    st.dates(date(2020, 1, 1), date(2030, 1, 1)),
    st.sampled_from(["%d/%m/%y", "%m-%d-%Y", "%d.%m.", "%b %d", "%Y%m%d", "%A, %d %B %Y"]),
)
def test_a_date_is_read_as_the_trips_own_or_else_refused(day, spelling):
    assert dates_in([cell := day.strftime(spelling)], day, day) == {cell: day}


def test_a_date_that_fits_the_trip_both_ways_is_refused():
    with pytest.raises(ValueError, match="day first or month first"):
        dates_in(["03/04/2027"], date(2027, 3, 1), date(2027, 4, 5))
