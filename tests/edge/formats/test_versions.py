"""What an earlier release stored opens whole, and what a later one stored is refused as such."""

import hashlib
import shutil
from pathlib import Path

import pytest
import yaml

from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import Manifest, open_bundle
from haulwatch.formats.config import read_config
from haulwatch.formats.documents import VersionedDocument, read_document, write_document
from haulwatch.formats.taxonomy import Taxonomy
from tests.commands import haulwatch

RELEASED = Path(__file__).parents[2] / "version_1"
DARTING = {"max_hidden_s": 0.3, "min_seen_s": 0, "min_sightings": 2, "faint_share": 0.8, "rescored": True}


class Reel(VersionedDocument):
    UPGRADES = {1: lambda old: {"feet": 6 * old["fathoms"]}, 2: lambda old: {"inches": 12 * old["feet"]}}

    version: int = 3
    inches: int


def holds(whole, part):
    """Whether every value of `part` is in the same place in `whole`."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def bundle_with(tmp_path, change):
    folder = shutil.copytree(RELEASED / "bundle", tmp_path / "bundle")
    stored = yaml.safe_load((folder / "bundle.yaml").read_text())
    change(stored)
    (folder / "bundle.yaml").write_text(yaml.safe_dump(stored))
    return folder


@pytest.mark.parametrize(
    "given", [{"fathoms": 1}, {"version": None, "fathoms": 1}, {"version": 2, "feet": 6}, {"version": 3, "inches": 72}]
)
def test_the_steps_run_in_order_from_the_stored_version(given):
    assert Reel.model_validate(given).model_dump() == {"version": 3, "inches": 72}


def test_the_released_bundle_opens_whole_and_keeps_its_hash():
    content = (RELEASED / "bundle/bundle.yaml").read_bytes()
    bundle = open_bundle(RELEASED / "bundle")
    assert holds(bundle.manifest.model_dump(mode="json"), yaml.safe_load(content) | {"version": 2})
    assert bundle.sha256 == hashlib.sha256(content).hexdigest()


def test_the_released_config_opens_whole():
    stored = yaml.safe_load((RELEASED / "config.yaml").read_text())
    assert holds(read_config(RELEASED / "config.yaml").model_dump(mode="json"), stored)


def test_a_version_1_bundle_keeps_its_fitted_tracking_and_is_not_rewritten(tmp_path):
    folder = bundle_with(tmp_path, lambda stored: stored["detector"].update(following=DARTING | {"look_interval_s": 0}))
    content = (folder / "bundle.yaml").read_bytes()
    bundle = open_bundle(folder)
    assert bundle.manifest.tracking.model_dump() == DARTING | {"detection_interval_s": 0, "briefest_s": 0}
    assert (folder / "bundle.yaml").read_bytes() == content
    assert bundle.sha256 == hashlib.sha256(content).hexdigest()
    write_document(tmp_path / "again.yaml", bundle.manifest)
    assert read_document(tmp_path / "again.yaml", Manifest) == bundle.manifest


@pytest.mark.parametrize("detector", [None, "text", {"following": "text"}])
def test_a_step_leaves_what_it_cannot_read_to_the_schema(tmp_path, detector):
    with pytest.raises(HaulwatchError, match="damaged"):
        open_bundle(bundle_with(tmp_path, lambda stored: stored.update(detector=detector)))


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored.update(version=3, novelty=1, files=None),
        lambda stored: (stored["taxonomy"].update(version=2, novelty=1), stored.update(files=None)),
    ],
    ids=["bundle", "its taxonomy"],
)
def test_a_later_bundle_is_refused_before_any_other_complaint(tmp_path, change):
    [said] = haulwatch("engine", bundle_with(tmp_path, change), status=2).stderr.splitlines()
    assert "bundle.yaml" in said
    assert "from a later release" in said
    assert "damaged" not in said


def test_a_later_config_or_logged_taxonomy_is_refused(tmp_path):
    (tmp_path / "config.yaml").write_text("novelty: 1\nversion: 2")
    with pytest.raises(HaulwatchError, match="config is from a later release"):
        read_config(tmp_path / "config.yaml")
    with pytest.raises(HaulwatchError, match="taxonomy is from a later release"):
        Taxonomy.model_validate_json('{"novelty": 1, "version": 2}')


@pytest.mark.parametrize("version", ["0", "-1", "1.5", "one", "[1]", "!!bool true"])
def test_a_version_is_a_whole_number(tmp_path, version):
    (tmp_path / "config.yaml").write_text(f"version: {version}")
    with pytest.raises(HaulwatchError, match="version should be a whole number"):
        read_config(tmp_path / "config.yaml")
