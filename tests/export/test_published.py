"""The published checkpoint's layout, built here on torchvision with random weights."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.taxonomy import read_taxonomy
from haulwatch.inference.onnx_runtime import OnnxRunner
from haulwatch.inference.runner import Graph
from haulwatch.species.crops import as_crop
from tests.commands import haulwatch, haulwatch_model, read_csv
from tests.export.conftest import ALASKA

SIZES = [2, 5, 6, 4, 8, 9]


def reference_scores(net, images):
    stretched = [np.array(Image.fromarray(image).resize((128, 128), Image.Resampling.BILINEAR)) for image in images]
    pixels = torch.tensor(np.stack(stretched)).permute(0, 3, 1, 2) / 255
    shallow = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1, net.layer2, net.layer3)(pixels)
    groups = net.fc01(net.fc0(nn.AvgPool2d(6, 1)(shallow).flatten(1)).relu()).softmax(1)
    parts = net.fc_6(nn.AvgPool2d(7, 1, 2)(net.layer4(shallow)).flatten(1)).split(SIZES, 1)
    return groups, torch.cat([part.softmax(1) * groups[:, [n]] for n, part in enumerate(parts)], 1)


@pytest.mark.thorough
def test_scores_match_the_authors_net(published):
    net, _, folder = published
    bundle, rng = open_bundle(folder), np.random.default_rng(0)
    images = [
        np.kron(rng.integers(0, 256, (h, w, 3)), np.ones((9, 9, 1))).astype(np.uint8) for h, w in ((40, 20), (5, 9))
    ]
    with OnnxRunner(Graph.of(bundle, "classifier", "fp32")) as runner, torch.no_grad():
        ours = runner.run(np.stack([as_crop(image, bundle.manifest.classifier.crop) for image in images]))
        theirs = [scores.numpy() for scores in reference_scores(net, images)]
    assert np.abs(theirs[1][0] - theirs[1][1]).max() > 0.01
    for got, wanted in zip(ours, theirs, strict=True):
        assert np.abs(got - wanted).max() < 1e-4
    assert bundle.manifest.classifier.thresholds["mean"].species == 0.85
    assert "int8" not in bundle.manifest.classifier.precisions


@pytest.mark.thorough
def test_it_replays_with_another_runs_detector(published, haul, tmp_path):
    haulwatch("replay", haul[0], "--bundle", published[2], "--out", tmp_path)
    assert len(read_csv(tmp_path / "catch.csv")) >= len(haul[1]) - 1
    assert open_bundle(published[2]).manifest.detector


@pytest.mark.thorough
def test_a_taxonomy_that_does_not_fit_gets_both_sizes(published, tmp_path):
    said = haulwatch_model(
        "export", published[1], "--taxonomy", ALASKA / "alaska-31.yaml", "--out", tmp_path, status=2
    ).stderr
    assert "has 10 groups and 34 species, but the taxonomy has 6 groups and 31 species" in said


def test_pickled_code_is_not_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"fc0.weight": Maker()}, tmp_path / "model.pkl")
    haulwatch_model(
        "export", tmp_path / "model.pkl", "--taxonomy", ALASKA / "alaska-34.yaml", "--out", tmp_path / "b", status=2
    )
    assert not Path(tmp_path / "ran").exists()


def test_the_taxonomies_follow_the_authors_class_list(shared):
    listed = [(row["group"], row["class"]) for row in read_csv(shared / "alaska/classes.csv")]
    paper, checkpoint = (read_taxonomy(ALASKA / f"alaska-{count}.yaml") for count in (31, 34))
    assert [(group.name, species.name) for group in paper.groups for species in group.species] == listed
    assert [name for name in checkpoint.species_names if name in paper.species_names] == paper.species_names
    assert list(checkpoint.group_sizes) == [*SIZES, 0, 0, 0, 0]
    assert paper.groups[2].species[2].codes["asfis"] == "SAB"
