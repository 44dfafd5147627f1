import shutil
from contextlib import ExitStack
from datetime import datetime, timezone
from functools import cache, partial

import pytest
import yaml
from playwright.sync_api import sync_playwright

from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from tests.commands import replay
from tests.reviewing import MARKUP, MASK, Reviewer, Server, launch
from tests.videos import nmea_log, pieces


@pytest.fixture(scope="session")
def two_hauls(haul, tmp_path_factory):
    """The rail at 12:00 and, in a codec that no browser plays, a masked camera at 14:00. Some names are markup."""
    folder = tmp_path_factory.mktemp("two hauls #1")
    (folder / "footage").mkdir()
    shutil.copy(haul[0], folder / "footage/rail_20270301_120000.mp4")
    fish = draw_haul(folder / "second.mp4", seed=5, seconds=12)
    pieces(folder / "second.mp4", [folder / "footage/port_20270301_140000.avi"], [(0, 180)], codec="mpeg4")
    bundle = shutil.copytree(BUNDLE, folder / "bundle")
    manifest = (bundle / "bundle.yaml").read_text()
    (bundle / "bundle.yaml").write_text(manifest.replace("name: Drawn yelloweye", f"name: '{MARKUP}'"))
    [rail] = yaml.safe_load(CONFIG.read_text())["cameras"]
    cameras = [rail, rail | {"name": "port", "privacy": [MASK]}]
    (folder / "config.yaml").write_text(yaml.safe_dump({"vessel": MARKUP, "cameras": cameras}))
    fixes = [(datetime(2027, 3, 1, hour, 0, s, 0, timezone.utc), 45 + hour, -152) for hour in (12, 14) for s in (0, 15)]
    nmea = "--nmea", nmea_log(folder / "gps.nmea", fixes)
    replay(folder / "footage", *nmea, out=folder / "trip", bundle=bundle, config=folder / "config.yaml")
    return folder / "trip", haul[1] + fish


@pytest.fixture
def voyage(two_hauls, tmp_path):
    return shutil.copytree(two_hauls[0], tmp_path / "trip")


@pytest.fixture(scope="module")
def browsers():
    with sync_playwright() as playwright:
        yield cache(partial(launch, playwright))


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def review(stack, browsers, voyage):
    """Opens a tab on that trip. All that are `served` share one server."""
    server = cache(lambda: Server(stack, voyage))

    def open_tab(served=True, browser="chromium", **options):
        return Reviewer(stack, browsers(browser), voyage, server() if served else None, **options)

    return open_tab
