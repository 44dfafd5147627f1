import shutil
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest

from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import CONFIG, TAXONOMY
from haulwatch.demo.sprites import draw_fish, paste
from haulwatch.formats.bundle import open_bundle
from tests.commands import figures, haulwatch, haulwatch_model, read_csv, replay
from tests.export.conftest import SMALL


def test_train_export_replay_and_score(footage_bundle, haul, tmp_path):
    haulwatch("replay", haul[0], "--bundle", footage_bundle, "--config", CONFIG, "--out", tmp_path)
    scores = figures("score", tmp_path, "--truth", haul[0].parent)
    assert min(scores["recall"], scores["precision"], scores["outcome_accuracy"]) >= 0.8
    assert scores["species_accuracy"] >= 0.6


def test_the_classifier_graph_keeps_its_contract(footage_bundle):
    model = onnx.load(footage_bundle / "classifier.onnx")
    assert (model.ir_version, model.opset_import[0].version) == (8, 17)
    session = onnxruntime.InferenceSession(footage_bundle / "classifier.onnx", providers=["CPUExecutionProvider"])
    images = np.random.default_rng(0).integers(0, 256, (3, 48, 48, 3), np.uint8)
    groups, species = session.run(["group_scores", "species_scores"], {"images": images})
    assert open_bundle(footage_bundle).manifest.taxonomy.group_names[3:] == ["No fish"]
    assert groups.sum(1) == pytest.approx(1, abs=1e-5)
    assert np.add.reduceat(species, [0, 2, 4], axis=1) == pytest.approx(groups[:, :3], abs=1e-5)


def test_evaluate_reports_the_headlines_and_the_papers_table(crops, crop_bundle):
    report = figures("evaluate", crops, "--bundle", crop_bundle)
    assert report["tracks"] == len(list(crops.glob("*/*")))
    assert (
        min(report[name] for name in ("track_accuracy", "mean_species_accuracy", "decision_accuracy", "coverage")) > 0.9
    )
    assert report["table"]["mean"]["level_2b"] == report["track_accuracy"]
    assert report["table"]["image"]["stopped"] + report["table"]["image"]["proceeded"] == report["images"]


def test_a_bundle_from_crops_alone_finds_a_fish_that_passes_a_still_background(crop_bundle, tmp_path):
    sprite = draw_fish("Drawn yelloweye", np.random.default_rng(0))
    for index in range(150):
        picture = np.full((360, 640, 3), (40, 80, 110), np.uint8)
        paste(picture, sprite, np.array([320, 1300 - 10 * index]), 80, 0)
        cv2.imwrite(str(tmp_path / f"{index}.png"), picture[..., ::-1])
    said = haulwatch("replay", tmp_path, "--bundle", crop_bundle, "--config", CONFIG, "--out", tmp_path / "trip").stderr
    assert "no trained detector" in said
    assert [(row["best_species"], row["outcome"]) for row in read_csv(tmp_path / "trip/catch.csv")] == [
        ("Drawn yelloweye", "aboard")
    ]


@pytest.mark.thorough
def test_unreadable_files_are_named_and_the_rest_is_used(crops, crop_bundle, tmp_path):
    copy = shutil.copytree(crops, tmp_path / "crops")
    next(copy.glob("*/*")).joinpath("torn.jpg").write_bytes(b"\xff\xd8\xff")
    next(copy.glob("*/*")).joinpath("IMG_1.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    next(copy.glob("*/*")).joinpath("notes.txt").touch()
    (tmp_path / "videos").mkdir()
    (tmp_path / "videos/torn.mp4").write_bytes(b"torn")
    (tmp_path / "videos/torn.csv").touch()
    arguments = [*SMALL, "--classifier-steps", 2, "--out", tmp_path / "run"]
    said = haulwatch_model("train", copy, tmp_path / "videos", *arguments, status=1).stderr
    assert "torn.jpg" in said
    assert "torn.mp4" in said
    assert "IMG_1.HEIC" in said
    assert "notes.txt" not in said
    assert "thresholds" in (tmp_path / "run/run.yaml").read_text()
    assert figures("evaluate", copy, "--bundle", crop_bundle, status=1)["images"] == len(list(crops.glob("*/*/*")))


def test_a_label_outside_the_taxonomy_stops_training_at_once(footage, tmp_path):
    shutil.copy(footage / "haul-10.mp4", tmp_path)
    (tmp_path / "haul-10.csv").write_text("1,0,0,1,1,9,9,1,-1,Drawn halibot,1\n2,0,0,1,1,9,9,1,-1,Squid,1\n")
    said = haulwatch_model("train", tmp_path, "--taxonomy", TAXONOMY, "--out", tmp_path / "run", status=2).stderr
    assert "'Drawn halibot'" in said
    assert "did you mean 'Drawn halibut'" in said
    assert "'Squid'" in said
    assert not (tmp_path / "run").exists()


@pytest.mark.thorough
def test_a_run_is_not_resumed_with_other_settings(footage, footage_run):
    assert "different settings" in haulwatch_model("train", footage, *SMALL, "--out", footage_run, status=2).stderr


def test_export_overwrites_nothing_but_a_bundle(footage_run, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    haulwatch_model("export", footage_run, "--out", tmp_path, status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.thorough
def test_a_species_that_is_left_out_is_measured_as_unseen_and_charted(crops, tmp_path):
    (tmp_path / "fewer.yaml").write_text(TAXONOMY.read_text().replace("Drawn cod", "<b>Another</b>"))
    options = [
        "--taxonomy",
        tmp_path / "fewer.yaml",
        *SMALL[2:],
        "--scheme",
        1,
        "--classifier-steps",
        60,
        "--out",
        tmp_path / "run",
    ]
    assert "--leave-out-others" in haulwatch_model("train", crops, *options, status=2).stderr
    assert "DRAWN_COD" in haulwatch_model("train", crops, *options, "--leave-out-others").stderr
    haulwatch_model("export", tmp_path / "run", "--out", tmp_path / "bundle", "--precision", "fp32")
    evaluating = ["evaluate", crops, "--bundle", tmp_path / "bundle"]
    assert "--strangers" in haulwatch(*evaluating, status=2).stderr
    report = figures(*evaluating, "--strangers", "--charts", tmp_path / "charts.html")
    assert report["stranger_tracks"] == len(list(crops.glob("DRAWN_COD/*"))) > 0
    assert report["tracks"] + report["stranger_tracks"] == len(list(crops.glob("*/*")))
    assert sum(count for row in report["confusion"].values() for count in row.values()) == report["tracks"]
    charts = (tmp_path / "charts.html").read_text()
    assert charts.count("<svg") == 6
    assert "&lt;b&gt;Another" in charts


@pytest.mark.thorough
def test_the_second_papers_chain_finds_the_fish_with_no_trained_detector(window_bundle, tmp_path):
    drawn = draw_haul(tmp_path / "haul.mp4", seed=2, seconds=9, size=(384, 216), fps=6)
    (tmp_path / "config.yaml").write_text(f"{CONFIG.read_text()}detection: {{method: selective_search}}")
    replay(tmp_path / "haul.mp4", out=tmp_path / "trip", bundle=window_bundle, config=tmp_path / "config.yaml")
    scores = figures("score", tmp_path / "trip", "--truth", tmp_path / "haul.csv")
    # So briefly trained a net often picks a window that is a little off.
    assert scores["box_f1"] > 0.35
    assert abs(scores["logged"] - len(drawn)) <= 1


@pytest.mark.thorough
def test_export_can_build_the_engines(footage_run, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "doubles"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DOUBLE_NOTES", str(tmp_path / "notes"))
    printed = haulwatch_model(
        "export", footage_run, "--out", tmp_path / "bundle", "--precision", "fp32", "--engine"
    ).stdout
    assert printed.count("passes its self-test in TensorRT") == 2
