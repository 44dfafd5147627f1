"""`haulwatch compare`, with copies of the demo's bundle that are wrong in known ways."""

import shutil

import numpy as np
import pytest
import yaml

from haulwatch import HaulwatchError, count_video
from haulwatch.comparing.compare import gain_between
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE
from haulwatch.formats.bundle import open_bundle
from haulwatch.replay.recordings import Recording
from haulwatch.replay.survey import survey
from tests.commands import figures, haulwatch, read_csv, replay, write_csv
from tests.videos import pieces


def changed_bundle(folder, change):
    manifest = yaml.safe_load((shutil.copytree(BUNDLE, folder) / "bundle.yaml").read_text())
    change(manifest)
    (folder / "bundle.yaml").write_text(yaml.safe_dump(manifest))
    return folder


def with_names_moved_on(manifest):
    species = [each for group in manifest["taxonomy"]["groups"] for each in group["species"]]
    for each, name in zip(species, np.roll([each["name"] for each in species], 1).tolist(), strict=True):
        each["name"] = name


def counts_nothing(manifest):
    manifest["detector"]["counting"]["fish"]["base"] = -100


def review(trip, rows):
    haulwatch("correct", trip, write_csv(trip.with_name("answers.csv"), rows))


def test_a_better_bundle_is_called_better(haul, tmp_path):
    replay(haul[0], out=(trip := tmp_path / "trip"), bundle=changed_bundle(tmp_path / "old", with_names_moved_on))
    assert "has been reviewed yet" in haulwatch("compare", trip, "--bundle", BUNDLE, status=2).stderr
    review(trip, [{"id": number, "label": fish.species} for number, fish in enumerate(haul[1], 1)])
    printed = haulwatch("compare", trip, "--bundle", BUNDLE).stdout
    assert f"Of {len(haul[1])} reviewed, the old got 0 right and the new {len(haul[1])}." in printed
    assert printed.count("took it for") == len(haul[1])
    assert printed.endswith("The new bundle is better.\n")


def test_each_kind_of_answer_is_held_against_both_models(copy, haul, tmp_path):
    other = {"aboard": "dropped", "dropped": "aboard"}[read_csv(copy / "catch.csv")[3]["outcome"]]
    rows = [{"id": n, "review": said} for n, said in enumerate(["confirm", "not a fish", "duplicate", "confirm"], 1)]
    rows[3]["outcome"] = other
    review(copy, [*rows, {"label": "Drawn cod", "source": "haul.mp4", "start_s": 15.8}])
    same = figures("compare", copy, "--bundle", BUNDLE)
    assert [same[key] for key in ("verdict", "reviewed", "old_right", "new_right")] == ["no clear difference", 5, 1, 1]
    assert same["disagreements"] == same["unchecked"] == []
    blind = figures("compare", copy, "--bundle", changed_bundle(tmp_path / "new", counts_nothing))
    assert {each["id"]: (each["old"], each["new"]) for each in blind["disagreements"]} == {
        "1": (None, "missed"),
        "2": ("counted", None),
        "3": ("counted", None),
        "4": (f"logged it {haul[1][3].outcome}", "missed"),
    }


@pytest.mark.parametrize("whose", ["old", "new"])
def test_footage_that_either_was_trained_on_is_not_used(haul, tmp_path, whose):
    marks = [survey(Recording(haul[0]), "rail").fingerprint.mark]
    bundles = {
        "old": BUNDLE,
        "new": BUNDLE,
        whose: changed_bundle(tmp_path / whose, lambda e: e.update(trained_on=marks)),
    }
    replay(shutil.copy(haul[0], tmp_path / "renamed.mp4"), out=tmp_path / "trip", bundle=bundles["old"])
    review(tmp_path / "trip", [{"id": 1, "review": "confirm"}])
    assert "was trained on it" in haulwatch("compare", tmp_path / "trip", "--bundle", bundles["new"], status=2).stderr


def test_a_model_that_fails_its_validation_goes_no_further(haul, copy, tmp_path):
    bundle = changed_bundle(tmp_path / "bad", lambda e: e["detector"]["validation"]["fp32"].update(box_f1=0))
    (config := tmp_path / "config.yaml").write_text("data_dir: data")
    assert "box F1 of 0.00" in haulwatch("model", "install", bundle, "--config", config, status=1).stderr
    assert not (tmp_path / "data/models/current").exists()
    assert "fails its own validation" in replay(haul[0], out=tmp_path / "new", bundle=bundle, status=1).stderr
    assert not (tmp_path / "new").exists()
    review(copy, [{"id": 1, "review": "confirm"}])
    assert "fails its own validation" in haulwatch("compare", copy, "--bundle", bundle, status=1).stderr
    with pytest.raises(HaulwatchError, match="fails its own validation"):
        next(count_video(haul[0], bundle))


def renamed(manifest):
    for group in manifest["taxonomy"]["groups"]:
        for each in (group, *group["species"]):
            each.update(name=f"New {each['name']}", aliases=[each["name"]])


@pytest.mark.parametrize("by_the_reviewer", [False, True])
def test_a_species_is_the_same_under_a_new_name(copy, tmp_path, by_the_reviewer):
    review(copy, [{"id": 1, "review": "confirm"}, {"id": 2, "label": read_csv(copy / "catch.csv")[1]["group"]}])
    bundle = changed_bundle(tmp_path / "new", renamed)
    if by_the_reviewer:
        (tmp_path / "new.yaml").write_text(open_bundle(bundle).manifest.taxonomy.model_dump_json())
        haulwatch("report", copy, "--taxonomy", tmp_path / "new.yaml")
    found = figures("compare", copy, "--bundle", bundle)
    assert (found["old_right"], found["new_right"], found["unchecked"]) == (2, 2, [])


def test_no_video_is_scored_twice(copy, tmp_path):
    review(copy, [{"id": 1, "review": "confirm"}])
    twin = shutil.copytree(copy, tmp_path / "twin")
    assert "give only one" in haulwatch("compare", copy, twin, "--bundle", BUNDLE, status=2).stderr


@pytest.mark.parametrize(("gained", "lost", "cases"), [(0.03, 0.03, 40), (0.1, 0.02, 100), (0.01, 0.04, 400)])
def test_the_interval_holds_the_true_gain(gained, lost, cases):
    draws = np.random.default_rng(0).multinomial(cases, [gained, lost, 1 - gained - lost], 1000)
    held = [low <= gained - lost <= high for low, high in (gain_between(*each[:2], cases) for each in draws)]
    assert 0.93 <= np.mean(held) < 1


@pytest.mark.thorough
def test_a_review_of_faults_alone_cannot_make_a_bundle_that_counts_nothing_better(tmp_path):
    draw_haul(tmp_path / "haul.mp4", 7, 40, (384, 216), fps=8)
    replay(tmp_path / "haul.mp4", out=(trip := tmp_path / "trip"))
    review(trip, [{"id": number, "review": "not a fish"} for number in range(1, 7)])
    found = figures("compare", trip, "--bundle", changed_bundle(tmp_path / "new", counts_nothing))
    assert (found["new_right"], found["verdict"]) == (6, "no clear difference")
    assert len(found["unchecked"]) == len(read_csv(trip / "catch.csv")) > 6


@pytest.mark.parametrize(
    ("names", "cuts", "gone"),
    [
        (["20270301_120000", "20270301_120005"], [(0, 150), (75, 240)], []),
        (["monday", "tuesday"], [(0, 90), (135, 240)], []),
        (["20270301_120000", "20270301_120006"], [(0, 92), (92, 240)], [1]),
    ],
    ids=["files that overlap", "unrelated files", "a file is gone"],
)
@pytest.mark.sampled
def test_a_bundle_never_disagrees_with_itself(haul, tmp_path, names, cuts, gone):
    files = pieces(haul[0], [tmp_path / f"footage/{name}.mp4" for name in names], cuts)
    replay(tmp_path / "footage", out=(trip := tmp_path / "trip"))
    review(trip, [{"id": row["id"], "review": "confirm"} for row in read_csv(trip / "catch.csv")])
    for place in gone:
        files[place].unlink()
    found = figures("compare", trip, "--bundle", BUNDLE, status=len(gone))
    assert found["disagreements"] == found["unchecked"] == []


def test_two_that_were_merged_are_one_fish_though_neither_was_named(copy):
    review(copy, [{"id": 2, "action": "duplicate", "same_as": 1, "correction": "page/1"}])
    found = figures("compare", copy, "--bundle", BUNDLE)
    assert (found["reviewed"], found["old_right"]) == (1, 0)
