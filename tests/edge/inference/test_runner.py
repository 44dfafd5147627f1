import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from haulwatch.demo.showing import BUNDLE
from haulwatch.inference.runner import Graph, fault_in
from haulwatch.system.disk import sha256_of
from tests.commands import haulwatch

GRAPH = Graph(Path(), "classifier", "fp32", (32, 32, 3), ("group_scores", "species_scores"), group_sizes=(2, 0, 1))


@pytest.mark.parametrize(
    ("groups", "species", "fault"),
    [
        ([0.5, 0.3, 0.2], [0.4, 0.1, 0.2], None),
        ([0.5, 0.3, np.nan], [0.4, 0.1, 0.2], "values that are not finite"),
        ([0, 0, 0], [0, 0, 0], "scores that do not add up"),
        ([0.5, 0.3, 0.2], [0.2, 0.1, 0.4], "scores that do not add up"),
        ([0.5, 0.3, 0.2], [0.7, -0.2, 0.2], "scores that do not add up"),
        ([0.5, 0.5], [0.4, 0.1, 0.5], "2 groups and 3 species, where the taxonomy has 3 and 3"),
    ],
)
def test_scores_must_be_finite_and_add_up(groups, species, fault):
    assert fault_in([np.array([groups]), np.array([species])], GRAPH, 1) == fault


def test_the_cpu_too_must_pass_the_self_test(haul, tmp_path):
    bundle = shutil.copytree(BUNDLE, tmp_path / "bundle")
    with np.load(BUNDLE / "classifier.answers.npz") as stored:
        np.savez(bundle / "classifier.answers.npz", **{**stored, "images": np.roll(stored["images"], 1, axis=0)})
    manifest = yaml.safe_load((bundle / "bundle.yaml").read_text())
    manifest["files"]["classifier.answers.npz"] = sha256_of(bundle / "classifier.answers.npz")
    (bundle / "bundle.yaml").write_text(yaml.safe_dump(manifest))
    said = haulwatch("replay", haul[0], "--bundle", bundle, "--out", tmp_path / "trip", status=1).stderr
    assert "fails the self-test: its outputs are off by" in said
