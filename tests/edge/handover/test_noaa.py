"""NOAA's trip JSON."""

import json
import shutil

import jsonschema
import pytest
import yaml

from haulwatch import open_trip
from tests.commands import haulwatch, write_csv

TRIP = dict.fromkeys(("isEFPTrip", "isObserved", "resubmission"), "no") | {
    "tripNum": 100123,
    "fisherySector": "Fixed Gear",
    "vesselName": "Test",
    "vesselNumber": "012345",
    "permitNumber": "GF0000",
    "crewSize": 3,
    "departureDateTime": "2027-02-28 06:00 -08:00",
    "departureState": "OR",
    "departurePortCode": "NEW",
    "returnDateTime": "2027-03-02 18:00",
    "returnPortState": "OR",
    "returnPortCode": "NEW",
    "buyers": "A buyer",
    "isSigned": "yes",
    "skipperName": "A skipper",
    "provider": "A provider",
    "reviewerName": "A reviewer",
    "totalReviewTime": 20,
}
SET = {"DateTime": "2027-03-01 06:00", "Depth": 200, "Latitude": 44.6, "Longitude": -124.9}


@pytest.fixture(scope="module")
def handed_over(measured, tmp_path_factory):
    """Goes as a user does: gets the blank form, and fills it in."""
    trip, details = (
        shutil.copytree(measured, tmp_path_factory.mktemp("noaa") / "trip"),
        measured.with_name("details.yaml"),
    )
    haulwatch(
        "correct",
        trip,
        write_csv(trip.with_name("a.csv"), [{"id": "", "label": "Mammal", "utc": "2027-03-01 12:00:08"}]),
    )
    refusal = haulwatch("noaa", trip, "--details", details, status=1).stderr
    assert not (trip / "noaa.json").exists()
    form = yaml.safe_load(details.read_text())
    assert all(name in refusal for name in (*TRIP, *form["hauls"][1], *form["species_codes"], "gearPerSet"))
    codes = {label: 101 if "halibut" in label else 200 + n for n, label in enumerate(form["species_codes"])}
    shared = {"gear": "Hook & Line", "gearPerSet": 900, "gearLost": 0, "catchHandlingPerformance": 1}
    haul = {end + name: value for end in ("start", "end") for name, value in SET.items()}
    details.write_text(yaml.safe_dump(form | TRIP | {"species_codes": codes, "every_haul": shared, "hauls": {1: haul}}))
    haulwatch("noaa", trip, "--details", details)
    return json.loads((trip / "noaa.json").read_text()), [e for e in open_trip(trip).fish if e.catch], trip, details


def test_it_has_each_fish_once_and_a_row_for_each_halibut(handed_over):
    content, fish, *_ = handed_over
    [haul], halibut = content["hauls"], [each for each in fish if "halibut" in each.label]
    assert (content["departureDateTime"], content["vesselNumber"]) == ("2027-02-28T14:00:00Z", "012345")
    assert (haul["comments"], haul["systemPerformance"]) == ("Seen, and no catch: 1 Mammal", 1)
    for disposition, outcome in (("Retained", "aboard"), ("Discarded", "dropped")):
        rows, own = (
            [e for e in haul["catch"] if e["disposition"] == disposition],
            [e for e in fish if e.outcome == outcome],
        )
        assert sum(row["speciesCount"] for row in rows) == len(own) > 0
        pounds = sum(each.weight_kg or 0 for each in own) * 2.20462
        assert sum(row.get("speciesWeight", 0) for row in rows) == pytest.approx(pounds, abs=0.02)
        assert {row.get("fate") for row in rows} == {"1" if outcome == "dropped" else None}
    assert [row["speciesLength"] for row in haul["catch"] if row["speciesCode"] == 101] == [
        e.length_cm for e in halibut
    ]


def test_it_fits_noaas_schema_and_has_no_key_of_its_own(handed_over, shared):
    components = yaml.safe_load((shared / "formats/noaa/openapi.yaml").read_text())["components"]
    # It requires a name that it does not define, for the one that it does.
    required = components["schemas"]["Catch"]["required"]
    required[required.index("catchDisposition")] = "disposition"
    for name in ("TripCatch", "Haul", "Catch"):
        components["schemas"][name]["additionalProperties"] = False
    jsonschema.validate(handed_over[0], {"$ref": "#/components/schemas/TripCatch", "components": components})


def test_it_replaces_only_its_own_file_and_a_later_change_is_named(handed_over):
    *_, trip, details = handed_over
    assert (
        "exists already" in haulwatch("noaa", trip, "--details", details, "--out", trip / "log.sqlite", status=2).stderr
    )
    assert "noaa" not in haulwatch("report", trip).stderr.replace(str(trip), "")
    assert "Run `haulwatch noaa` again" in haulwatch("withdraw", trip, 1).stderr
