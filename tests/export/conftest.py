from pathlib import Path

import cv2
import pytest
import torch
import torchvision

from benchmarks.naming_proposals import shown_in_stills
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import CONFIG, TAXONOMY
from haulwatch.formats.viame import read_labels
from haulwatch.video.files import VideoFile
from tests.commands import haulwatch, haulwatch_model, write_csv

ALASKA = Path(__file__).parents[2] / "deploy/taxonomies"
SMALL = ["--taxonomy", TAXONOMY, "--backbone", "test_efficientnet", "--no-pretrained", "--crop-px", 48]


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    for seed in (10, 11, 12, 13):
        draw_haul(folder / f"haul-{seed}.mp4", seed, seconds=20, size=(384, 216), fps=6)
    return folder


@pytest.fixture(scope="session")
def crops(footage, tmp_path_factory):
    """Every third box of that footage, as species/track/image."""
    folder = tmp_path_factory.mktemp("crops")
    for path in footage.glob("*.mp4"):
        with VideoFile(path) as video:
            pictures = [frame.picture for frame in video.frames()]
        for track in read_labels(path.with_suffix(".csv")).tracks:
            place = folder / track.label.upper().replace(" ", "_") / f"{path.stem}-{track.id}"
            place.mkdir(parents=True)
            for frame, (left, top, right, bottom) in zip(track.frames[::3], track.boxes[::3].astype(int), strict=True):
                cv2.imwrite(str(place / f"{frame}.png"), pictures[frame][top:bottom, left:right, ::-1])
    return folder


@pytest.fixture(scope="session")
def named_proposals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("named")
    draw_haul(folder / "haul.mp4", seed=14, seconds=10, size=(384, 216), fps=6)
    haulwatch("replay", folder / "haul.mp4", "--config", CONFIG, "--out", trip := folder / "trip")
    shown, _ = shown_in_stills(trip, folder)
    rows = [{"id": name, "label": fish.label if fish else "not a fish"} for name, fish in shown.items()]
    haulwatch("correct", trip, write_csv(folder / "answers.csv", rows), "--taxonomy", TAXONOMY)
    return trip


@pytest.fixture(scope="session")
def footage_run(footage, named_proposals, tmp_path_factory):
    """With proposals, the detector starts from the proposer's weights, and so needs few steps."""
    run, steps = tmp_path_factory.mktemp("run"), ["--detector-steps", 30, "--classifier-steps", 300]
    haulwatch_model("train", footage, named_proposals, *SMALL, *steps, "--out", run)
    return run


@pytest.fixture(scope="session")
def footage_bundle(footage_run, tmp_path_factory):
    bundle = tmp_path_factory.mktemp("bundle")
    haulwatch_model("export", footage_run, "--out", bundle)
    return bundle


@pytest.fixture(scope="session")
def crop_bundle(crops, tmp_path_factory):
    """From pretrained weights, as by default."""
    folder = tmp_path_factory.mktemp("crop-model")
    backbone = ["--backbone", "resnet18.a1_in1k", "--crop-px", 64, "--classifier-steps", 5]
    haulwatch_model("train", crops, "--taxonomy", TAXONOMY, *backbone, "--out", folder / "run")
    haulwatch_model("export", folder / "run", "--out", folder / "bundle", "--precision", "fp32")
    return folder / "bundle"


@pytest.fixture(scope="session")
def published(footage_run, tmp_path_factory):
    """A net in the published checkpoint's layout with random weights, its file, and its bundle."""
    folder = tmp_path_factory.mktemp("published")
    torch.manual_seed(0)
    net = torchvision.models.resnet101()
    del net.fc
    net.fc0, net.fc01, net.fc_6 = torch.nn.Linear(9216, 32), torch.nn.Linear(32, 10), torch.nn.Linear(8192, 34)
    with torch.no_grad():
        # A trained net's residual branches are small. At full size, random ones would blow up.
        for name, values in net.named_parameters():
            values *= 0.1 if name.endswith("bn3.weight") else 5 if name in ("fc01.weight", "fc_6.weight") else 1
        # Its statistics are those of some pictures, or every picture would get much the same scores.
        for layer in net.modules():
            layer.momentum = None
        pictures = torch.nn.functional.interpolate(torch.rand(8, 3, 8, 8), 128, mode="bilinear")
        torch.nn.Sequential(*list(net.children())[:8])(pictures)
    torch.save(net.eval().state_dict(), folder / "model.pkl")
    options = ["--taxonomy", ALASKA / "alaska-34.yaml", "--detector", footage_run, "--out", folder / "bundle"]
    haulwatch_model("export", folder / "model.pkl", *options)
    return net, folder / "model.pkl", folder / "bundle"


@pytest.fixture(scope="session")
def window_bundle(footage, tmp_path_factory):
    folder = tmp_path_factory.mktemp("window-model")
    haulwatch_model(
        "train", footage, *SMALL, "--detection", "selective_search", "--classifier-steps", 300, "--out", folder / "run"
    )
    haulwatch_model("export", folder / "run", "--out", folder / "bundle", "--precision", "fp32")
    return folder / "bundle"
