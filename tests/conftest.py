"""Fixtures: the real commands, drawn footage, and the reference data where it is present."""

import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random

import pytest
import yaml
from hypothesis import settings

from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from tests.boards import SQUARE_CM, board_clip
from tests.commands import FORKED_IN, figures, haulwatch
from tests.forking import surroundings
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


@pytest.fixture(scope="session")
def calibrated(haul, tmp_path_factory):
    """A config for that haul with a calibration and a taxonomy of weights and limits, and what `calibrate` said."""
    folder = tmp_path_factory.mktemp("calibrated")
    board = ["--board", "9x6", "--square-cm", SQUARE_CM, "--out", folder / "rail.yaml"]
    found = figures("calibrate", board_clip(folder / "board.mp4", haul[0]), *board)
    (folder / "limits.yaml").write_text("""groups:
      - {name: Flatfishes, mean_kg: 1.5, species: [{name: Drawn halibut, weight: {a: 1e-5, b: 3}, min_cm: 81}]}
      - {name: Rockfishes, species: [{name: Drawn yelloweye, protected: yes}]}""")
    [rail] = yaml.safe_load(CONFIG.read_text())["cameras"]
    config = {"taxonomy": "limits.yaml", "cameras": [rail | {"calibration": "rail.yaml"}]}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder / "config.yaml", found


@pytest.fixture(scope="session")
def measured(haul, calibrated, tmp_path_factory):
    """That haul at noon on 1 March 2027, replayed under that config. Tests must not change it."""
    folder = tmp_path_factory.mktemp("measured")
    video = shutil.copy(haul[0], folder / "rail_20270301_120000.mp4")
    haulwatch("replay", video, "--bundle", BUNDLE, "--config", calibrated[0], "--out", folder / "trip")
    return folder / "trip"


@pytest.fixture
def copy(trip, tmp_path):
    return shutil.copytree(trip, tmp_path / "trip")


@pytest.fixture
def version_1(tmp_path):
    """A copy of what the first release stored."""
    return shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "version 1")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="fork the commands, and leave out the slowest tests")


def left_out_when_quick(items):
    cases = defaultdict(list)
    for item in (each for each in items if each.get_closest_marker("sampled")):
        cases[item.path, item.originalname].append(item)
    unsampled = [item for own in cases.values() for item in Random(0).sample(own, len(own) - max(len(own) // 4, 1))]
    return {*unsampled, *(each for each in items if each.get_closest_marker("thorough"))}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        FORKED_IN.update(surroundings())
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
