"""Fixtures: the real commands, drawn footage, and the reference data where it is present."""

import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random

import pytest
from hypothesis import settings

from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from tests.commands import haulwatch
from tests.jetson import Jetson

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def haul(tmp_path_factory):
    """A drawn video with its truth beside it, and the fish that were drawn."""
    video = tmp_path_factory.mktemp("haul") / "haul.mp4"
    return video, draw_haul(video, seed=2, seconds=16)


@pytest.fixture(scope="session")
def trip(haul, tmp_path_factory):
    """That haul, replayed. Tests must not change it."""
    folder = tmp_path_factory.mktemp("trip")
    haulwatch("replay", haul[0], "--bundle", BUNDLE, "--config", CONFIG, "--out", folder)
    return folder


@pytest.fixture(scope="session")
def proposed(haul, tmp_path_factory):
    """That haul, replayed with no bundle, and what the command printed. Tests must not change it."""
    folder = tmp_path_factory.mktemp("proposals")
    return folder, haulwatch("replay", haul[0], "--config", CONFIG, "--out", folder)


@pytest.fixture
def copy(trip, tmp_path):
    return shutil.copytree(trip, tmp_path / "trip")


@pytest.fixture
def version_1(tmp_path):
    """A copy of what the first release stored."""
    return shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "version 1")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the thorough tests, and most sampled cases")


def left_out_when_quick(items):
    cases = defaultdict(list)
    for item in (each for each in items if each.get_closest_marker("sampled")):
        cases[item.path, item.originalname].append(item)
    unsampled = [item for own in cases.values() for item in Random(0).sample(own, 2 * len(own) // 3)]
    return {*unsampled, *(each for each in items if each.get_closest_marker("thorough"))}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=list(left_out := left_out_when_quick(items)))
        items[:] = [each for each in items if each not in left_out]
    # The tests of export/ share trained nets, so one worker takes them all.
    for item in items:
        if item.path.parent.name == "export":
            item.add_marker(pytest.mark.xdist_group("export"))


@pytest.fixture
def stick(tmp_path):
    """A folder on another file system than a vessel's data."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        (tmp_path / "stick").symlink_to(folder)
        yield tmp_path / "stick"


@pytest.fixture
def jetson(monkeypatch, tmp_path):
    return Jetson(monkeypatch, tmp_path / "jetson")
