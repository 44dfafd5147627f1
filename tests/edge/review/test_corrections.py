import json
import sqlite3
from collections import Counter
from contextlib import closing

import cv2
import pytest

from haulwatch.demo.showing import TAXONOMY
from haulwatch.formats.taxonomy import read_taxonomy
from haulwatch.formats.viame import read_labels
from tests.commands import catch, figures, haulwatch, read_csv, write_csv
from tests.tampering import run_sql


def other_species(row):
    return next(name for name in read_taxonomy(TAXONOMY).species_names if name != row["label"])


def logged_fish(trip):
    with closing(sqlite3.connect(trip / "log.sqlite")) as connection:
        return connection.execute("SELECT * FROM fish").fetchall()


def by_id(trip):
    return {row["id"]: row for row in read_csv(trip / "catch.csv")}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_an_edited_catch_moves_every_total_and_leaves_the_models_answers(haul, trip, copy, tmp_path, separator):
    rows = read_csv(copy / "catch.csv")
    said, species = rows[0]["label"], other_species(rows[0])
    rows[0]["species"], rows[1]["label"], rows[2]["review"] = species.upper(), "Duplicate", "not_a_fish"
    rows[3]["outcome"] = flipped = "dropped" if rows[3]["outcome"] == "aboard" else "aboard"
    rows += [{"label": "drawn cod", "source": "haul.mp4", "start_s": "0:09", "outcome": "Aboard"}] * 2
    edited = write_csv(tmp_path / "edited.csv", rows, delimiter=separator)
    for _ in range(2):
        printed = haulwatch("correct", copy, edited, "--reviewer", "=A. Reviewer").stdout
        now = by_id(copy)
        assert list(now) == ["1", *map(str, range(4, len(haul[1]) + 1)), "M1", "M2"]
    assert [now["1"][name] for name in ("label", "model_label", "review", "reviewer", "confidence")] == [
        species,
        said,
        "relabel",
        "'=A. Reviewer",
        "",
    ]
    assert (now["4"]["outcome"], now["M1"]["label"], now["M1"]["haul"], now["M1"]["start_s"]) == (
        flipped,
        "Drawn cod",
        "1",
        "9.0",
    )
    wanted = Counter(row["label"] for row in now.values())
    assert {row["label"]: int(row["count"]) for row in read_csv(copy / "hauls.csv")} == wanted
    [one_haul] = json.loads((copy / "trip.json").read_text())["hauls"]
    assert (
        {each["label"]: each["count"] for each in one_haul["catch"]}
        == Counter(f["label"] for f in one_haul["fish"])
        == wanted
    )
    assert next(line for line in printed.splitlines() if "Total catch" in line).split()[-1] == str(len(haul[1]))
    assert [(track.id, track.label) for track in read_labels(copy / "tracks/haul.csv").tracks][:2] == [
        (1, species),
        (4, now["4"]["label"]),
    ]
    assert len(read_csv(copy / "review-history.csv")) == 6
    assert logged_fish(copy) == logged_fish(trip)
    assert figures("score", copy, "--truth", haul[0].parent)["species_accuracy"] == 1
    haulwatch("verify", copy)


def test_two_reviewers_with_copies_of_one_catch_do_not_undo_each_other(copy, tmp_path):
    first, second = read_csv(copy / "catch.csv"), read_csv(copy / "catch.csv")
    first[0]["label"], second[1]["label"] = other_species(first[0]), other_species(second[1])
    for name, rows in (("first", first), ("second", second), ("first", first)):
        haulwatch("correct", copy, write_csv(tmp_path / "edited.csv", rows), "--reviewer", name)
    assert [(by_id(copy)[n]["label"], by_id(copy)[n]["reviewer"]) for n in "12"] == [
        (first[0]["label"], "first"),
        (second[1]["label"], "second"),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": "Drawn halibot"}, "did you mean 'Drawn halibut'"),
        ({"id": "999"}, "no fish '999'"),
        ({"id": "1"}, "on line 2 too"),
        ({"outcome": "kept"}, "aboard, dropped, unknown or discarded"),
        ({"start_s": "400"}, "another trip"),
        ({"review": "maybe"}, "should be confirm"),
        ({"id": "", "label": "", "group": "", "species": ""}, "needs a label"),
    ],
)
def test_one_faulty_row_refuses_the_whole_file(trip, copy, tmp_path, change, cause):
    rows = read_csv(copy / "catch.csv")
    rows[0]["label"] = "duplicate"
    rows[1] |= change
    said = haulwatch("correct", copy, write_csv(tmp_path / "edited.csv", rows), status=2).stderr
    assert "line 3" in said
    assert cause in said
    haulwatch("report", copy)
    assert catch(copy) == catch(trip)


def test_a_species_that_the_model_lacks_comes_with_its_own_taxonomy(copy, tmp_path):
    (tmp_path / "wider.yaml").write_text("groups: [{name: <b>, species: [{name: '=1+1', codes: {asfis: ONE}}]}]")
    edited = write_csv(tmp_path / "edited.csv", [{"ID": 1, "Label": "=1+1"}])
    haulwatch("correct", copy, edited, "--taxonomy", tmp_path / "wider.yaml")
    assert [by_id(copy)["1"][name] for name in ("label", "group", "code_asfis")] == ["'=1+1", "<b>", "ONE"]
    assert read_csv(copy / "hauls.csv")[-1]["haul"] == "1"
    hierarchy = json.loads((copy / "dive-config.json").read_text())["typeHierarchy"]
    assert hierarchy["'=1+1"] == "<b>"
    assert "nothing in it differs" in haulwatch("correct", copy, copy / "catch.csv").stderr


def test_edits_made_in_catch_csv_itself_are_never_overwritten(copy):
    rows = read_csv(copy / "catch.csv")
    rows[0]["label"] = "duplicate"
    edited = write_csv(copy / "catch.csv", rows).read_bytes()
    haulwatch("report", copy)
    assert (copy / "catch-edited-1.csv").read_bytes() == edited
    write_csv(copy / "catch.csv", rows)
    haulwatch("correct", copy, copy / "catch.csv")
    assert "1" not in by_id(copy)
    assert not (copy / "catch-edited-2.csv").exists()


def test_new_thresholds_need_no_video_and_spare_reviews_and_first_decisions(trip, copy, tmp_path):
    haulwatch("correct", copy, write_csv(tmp_path / "one.csv", [{"id": 1, "action": "confirm"}]))
    haulwatch("rethreshold", copy, "--species", 1)
    first, *others = read_csv(copy / "catch.csv")
    assert (first["level"], {row["level"] for row in others}) == ("species", {"group"})
    assert [row["model_label"] for row in others] == [row["label"] for row in read_csv(trip / "catch.csv")[1:]]
    haulwatch("rethreshold", copy, "--reset")
    assert catch(copy) == catch(trip)
    assert logged_fish(copy) == logged_fish(trip)


def test_report_makes_everything_again(trip, copy):
    made = [path.relative_to(trip) for path in trip.rglob("*") if path.suffix in (".csv", ".json")]
    for path in [*made, "report.html"]:
        (copy / path).unlink()
    haulwatch("report", copy)
    assert len(made) == 6
    assert all((copy / path).read_bytes() == (trip / path).read_bytes() for path in made)
    assert (copy / "report.html").exists()


def test_reviewed_fish_become_crops_that_the_model_reads(copy, tmp_path):
    from haulwatch.demo.showing import BUNDLE

    haulwatch("crops", copy, "--out", tmp_path / "crops", status=2)
    rows = [{"id": 1, "action": "confirm"}, {"id": 2, "action": "confirm"}, {"id": 3, "action": "duplicate"}]
    haulwatch("correct", copy, write_csv(tmp_path / "review.csv", rows))
    haulwatch("crops", copy, "--out", tmp_path / "crops")
    assert all(min(cv2.imread(str(path)).shape[:2]) > 15 for path in tmp_path.glob("crops/*/*/*"))
    report = figures("evaluate", tmp_path / "crops", "--bundle", BUNDLE)
    assert (report["tracks"], report["track_accuracy"]) == (2, 1)


def test_the_crops_of_a_part_that_was_split_off_go_with_it(copy, tmp_path):
    [(part,)] = run_sql(copy, "SELECT observation FROM fish WHERE id = 1")
    split = {"action": "missed", "label": "Drawn sablefish", "split_from": 1, "observations": part}
    merge = {"id": 1, "action": "relabel", "label": "Drawn cod"}, {"id": 2, "action": "duplicate", "same_as": 1}
    haulwatch("correct", copy, write_csv(tmp_path / "review.csv", [*merge, split]))
    haulwatch("crops", copy, "--out", tmp_path / "crops")
    first_stills = {path.stem: path.parts[-3] for path in tmp_path.glob("crops/*/*/00000?.png")}
    assert first_stills == {"000001": "Drawn sablefish", "000002": "Drawn cod"}


def test_a_withdrawal_says_what_it_took_back(copy):
    haulwatch("rethreshold", copy, "--species", 0.5)
    assert "new thresholds" in haulwatch("withdraw", copy, 1).stderr


def test_a_file_of_actions_that_is_applied_twice_adds_nothing(copy, tmp_path):
    rows = [{"id": 1, "action": "relabel", "label": "Rockfishes", "outcome": "unknown"}, {"id": 2, "action": "confirm"}]
    for _ in range(2):
        haulwatch("correct", copy, write_csv(tmp_path / "review.csv", rows))
    assert [row["action"] for row in read_csv(copy / "review-history.csv")] == ["relabel", "confirm"]


def test_an_edit_that_correct_would_not_read_is_kept_too(copy):
    edited = write_csv(
        copy / "catch.csv", [row | {"weighed": "12"} for row in read_csv(copy / "catch.csv")]
    ).read_bytes()
    haulwatch("report", copy)
    assert (copy / "catch-edited-1.csv").read_bytes() == edited
