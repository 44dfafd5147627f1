"""Training on what a reviewer has said, and on nothing else."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.naming_proposals import shown_in_stills
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, TAXONOMY
from haulwatch.detection.detector import Detections
from haulwatch.errors import HaulwatchError
from haulwatch.evaluation.crop_accuracy import ScoredTrack
from haulwatch.formats.bundle import failure_of, open_bundle
from haulwatch.formats.taxonomy import Label, read_taxonomy
from haulwatch.formats.tuning import CropStyle
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.video.boxes import centres, iou
from haulwatch_model.data.crop_sets import footage_examples
from haulwatch_model.data.scenes import probe_videos, read_scenes
from haulwatch_model.data.sources import find_sources
from haulwatch_model.data.split import Split
from haulwatch_model.data.trips import go_one_way
from haulwatch_model.validation import classifier_figures
from tests.commands import figures, haulwatch, haulwatch_model, read_csv, replay, write_csv
from tests.export.conftest import SMALL

SIZE, NO_FISH = (320, 176), Label(3)


def scenes_of(sources):
    return read_scenes(sources.videos, probe_videos(sources.videos, print), [set()], SIZE, print)


def part_of(scene, box):
    left, top, right, bottom = (box / (640, 360, 640, 360) * (SIZE * 2)).astype(int)
    return scene.view[top:bottom, left:right].astype(int)


def test_what_nobody_answered_is_neither_a_fish_nor_empty_sea(copy, haul, tmp_path):
    rows = [{"id": 1, "label": "Drawn cod"}, {"id": 2, "note": "Torn"}, {"id": 4, "review": "not a fish"}]
    haulwatch("correct", copy, write_csv(tmp_path / "answers.csv", rows))
    sources, true = find_sources([copy], None), read_labels(haul[0].with_suffix(".csv")).tracks
    scenes = {scene.frame: scene for scene in scenes_of(sources)}
    assert {(track.label, track.attributes["outcome"]) for e in scenes.values() for track in e.tracks} == {
        ("Drawn cod", "")
    }
    assert len(scenes.keys() - {*true[0].frames, *true[3].frames}) <= 4
    beside = [(scenes[n], box) for n, box in zip(true[1].frames[2:], true[1].boxes[2:], strict=True) if n in scenes]
    changes = [np.abs(np.subtract(*np.split(part_of(*each), 2, axis=2))).mean() for each in beside]
    assert len(changes) > 8 > np.mean(changes)
    # What a new detector is sure of may be a fish that the old one missed, so only what was rejected is no fish.
    found = [Detections(np.array([[0.0, 0.0, 0.1, 0.1]]), np.ones(1), np.empty((1, 0)))] * len(scenes)
    examples = footage_examples(
        sources, Split([set()], set()), [*scenes.values()], found, CropStyle(size_px=32), NO_FISH
    )
    assert sum(each.label == NO_FISH for each in examples) == pytest.approx(len(true[3].frames), abs=4)


def test_one_click_on_a_missed_fish_is_followed_and_a_private_area_is_blank(haul, tmp_path):
    config = {"cameras": [{"privacy": [[[0, 0], [0.2, 0], [0.2, 0.2], [0, 0.2]]]}], "detection": {"threshold": 1}}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    replay(haul[0], out=(trip := tmp_path / "trip"), config=tmp_path / "config.yaml")
    fish = read_labels(haul[0].with_suffix(".csv")).tracks[-1]
    point = centres(fish.boxes[10]) / (640, 360)
    click = {"id": "", "action": "missed", "label": fish.label, "camera": "rail", "trip_s": fish.frames[10] / 15}
    click |= {"box": " ".join(map(str, [*point - 0.08, *point + 0.08])), "correction": "page/1"}
    haulwatch("correct", trip, write_csv(tmp_path / "answers.csv", [click]))
    scenes, boxes = scenes_of(find_sources([trip], None)), dict(zip(fish.frames, fish.boxes, strict=True))
    fits = [iou(each.boxes[0] * (640, 360, 640, 360), boxes.get(each.frame, np.zeros(4))) for each in scenes]
    assert len(scenes) > len(fish.frames) / 2
    assert np.mean(np.array(fits) > 0.5) > 0.85
    assert not any(each.view[:30, :60].any() for each in scenes)
    with pytest.raises(HaulwatchError, match="leave one out"):
        find_sources([trip, shutil.copytree(haul[0].parent, tmp_path / "a copy")], None)


def test_every_drawn_fish_is_proposed_and_teaches_once_it_is_named(proposed, haul, tmp_path):
    trip, true = shutil.copytree(proposed[0], tmp_path / "trip"), read_labels(haul[0].with_suffix(".csv")).tracks
    shown, _ = shown_in_stills(trip, haul[0].parent)
    rows = [{"id": name, "label": fish.label if fish else "not a fish"} for name, fish in shown.items()]
    haulwatch("correct", trip, write_csv(tmp_path / "answers.csv", rows), "--taxonomy", TAXONOMY)
    sources = find_sources([trip], None)
    [video] = sources.videos
    assert sources.taxonomy == read_taxonomy(TAXONOMY)
    assert {fish.id for fish in shown.values() if fish} == {fish.id for fish in true}
    assert {each.label for each in video.labels.tracks} == {fish.label for fish in true}
    assert sum(len(each.frames) for each in video.labels.tracks) > 0.7 * sum(len(fish.frames) for fish in true)


@pytest.mark.parametrize(("spread", "is_a_rail"), [(0.5, True), (100, False)])
def test_fish_that_go_all_ways_are_not_on_a_line(spread, is_a_rail):
    angles = np.random.default_rng(0).normal(0, spread, 40) + np.pi * (np.arange(40) < 8)
    ways = 100 * np.column_stack([np.cos(angles), np.sin(angles)])
    tracks = [LabelledTrack(n, "", np.arange(2), np.array([[0] * 4, [*way, *way]])) for n, way in enumerate(ways)]
    assert go_one_way([tracks]) == is_a_rail


def test_no_fish_and_unknown_are_labels_that_training_takes(copy, haul, tmp_path):
    haulwatch(
        "correct", copy, write_csv(tmp_path / "a.csv", [{"id": 1, "label": "Drawn cod"}, {"id": 2, "label": "no fish"}])
    )
    haulwatch("crops", copy, "--out", tmp_path / "crops")
    (footage := tmp_path / "footage").mkdir()
    shutil.copy(haul[0], footage)
    (footage / "haul.csv").write_text((copy / "tracks/haul.csv").read_text().replace("Drawn halibut,", "unknown,"))
    sources = find_sources([footage, tmp_path / "crops"], read_taxonomy(TAXONOMY))
    assert sources.labels["No fish"] == NO_FISH
    assert "unknown" in {track.label for track in sources.videos[0].labels.tracks} - sources.labels.keys()
    assert sources.marks_of_crops == {json.loads((copy / "trip.json").read_text())["trip"], sources.videos[0].mark}


def test_crops_of_a_bird_are_no_fish_and_teach_nothing_by_themselves(copy, tmp_path):
    for name, row in (("only birds", {"id": 2, "label": "Bird"}), ("both", {"id": 1, "label": "Drawn cod"})):
        haulwatch("correct", copy, write_csv(tmp_path / "a.csv", [row]))
        haulwatch("crops", copy, "--out", tmp_path / name)
    assert find_sources([tmp_path / "both"], read_taxonomy(TAXONOMY)).labels.keys() == {"No fish", "Drawn cod"}
    with pytest.raises(HaulwatchError, match="nothing to learn from"):
        find_sources([tmp_path / "only birds"], read_taxonomy(TAXONOMY))


def test_footage_that_has_moved_is_named_and_is_the_same_data_once_it_is_found(haul, tmp_path):
    first, second = shutil.copytree(haul[0].parent, tmp_path / "first"), tmp_path / "second"
    replay(first, out=(trip := tmp_path / "trip"))
    haulwatch("correct", trip, write_csv(tmp_path / "a.csv", [{"id": 1, "review": "confirm"}]))
    before = find_sources([trip], None).sha256
    first.rename(second)
    with pytest.raises(HaulwatchError, match="--footage"):
        find_sources([trip], None)
    assert find_sources([trip], None, footage=[second]).sha256 == before


def test_a_newer_list_that_lacks_a_name_is_not_passed_over_in_silence(copy, tmp_path, capsys):
    haulwatch("correct", copy, write_csv(tmp_path / "a.csv", [{"id": 1, "label": "Drawn cod"}]))
    (tmp_path / "newer.yaml").write_text("groups: [{name: Skates, species: [Big skate]}]")
    haulwatch("report", copy, "--taxonomy", tmp_path / "newer.yaml")
    assert find_sources([copy], None).taxonomy.find("Drawn cod")
    assert "lacks Drawn cod" in capsys.readouterr().err


def test_a_classifier_that_knows_only_groups_is_judged_by_those():
    taxonomy, entry = read_taxonomy(TAXONOMY), open_bundle(BUNDLE).manifest.classifier
    tracks = [ScoredTrack(Label(n % 3), np.eye(3)[:1], np.eye(len(taxonomy.species_names))[:1]) for n in range(12)]
    validation = {"fp32": classifier_figures(tracks, taxonomy, entry.thresholds["mean"])}
    assert "33% of the held-back fish" in failure_of(entry.model_copy(update={"validation": validation}), None)


@pytest.mark.thorough
def test_a_run_that_has_learnt_nothing_is_not_exported(copy, tmp_path):
    haulwatch("correct", copy, write_csv(tmp_path / "answers.csv", [{"id": 1, "review": "confirm"}]))
    steps = ["--detector-steps", 2, "--classifier-steps", 2]
    assert "will refuse it" in haulwatch_model("train", copy, *SMALL[2:], *steps, "--out", tmp_path / "run").stdout
    assert (
        "fails its own validation"
        in haulwatch_model("export", tmp_path / "run", "--out", tmp_path / "b", status=1).stderr
    )
    assert not (tmp_path / "b").exists()


@pytest.mark.thorough
def test_round_the_loop_from_a_trip_of_which_a_third_is_not_reviewed(footage, copy, haul, tmp_path):
    replay(footage, out=(trip := tmp_path / "first trip"))
    for each, step in ((trip, 3), (copy, 100)):
        rows = [
            {"id": row["id"], "label": row["best_species"], "review": "confirm"} for row in read_csv(each / "catch.csv")
        ]
        haulwatch("correct", each, write_csv(tmp_path / "answers.csv", [e for e in rows if int(e["id"]) % step]))
    steps = ["--detector-steps", 300, "--classifier-steps", 300]
    haulwatch_model("train", trip, *SMALL[2:], *steps, "--out", tmp_path / "run")
    haulwatch_model("export", tmp_path / "run", "--out", bundle := tmp_path / "bundle", "--precision", "fp32")
    # Twenty fish are too few to teach a gaffed fish from a twin that surfaces as it drops off, so these come apart.
    fish = [replace(each, times_s=each.times_s + 2 * n) for n, each in enumerate(haul[1])]
    (second := tmp_path / "second").mkdir()
    draw_haul(second / "haul.mp4", 2, 16 + 2 * len(fish), fish=fish)
    replay(second / "haul.mp4", out=tmp_path / "second trip", bundle=bundle)
    scores = figures("score", tmp_path / "second trip", "--truth", second)
    compared = figures("compare", trip, copy, "--bundle", bundle)
    assert (compared["reviewed"], compared["left_out"] > 10) == (len(haul[1]), True)
    assert min(scores["recall"], scores["precision"]) >= 0.8
