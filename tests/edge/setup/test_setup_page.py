"""`haulwatch setup` in a real browser."""

import json
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from haulwatch import count_video
from haulwatch.demo.showing import BUNDLE
from haulwatch.formats.config import Camera, read_config
from haulwatch.setup.config_file import save_areas
from tests import boards
from tests.commands import as_drawn, catch, command_line, haulwatch, replay
from tests.rtsp import PASSWORD, RtspCamera

pytestmark = pytest.mark.skipif(shutil.which("chromium") is None, reason="Chromium is not installed")
expect.set_options(timeout=60_000)
DECK = [(-0.02, -0.02), (1.02, -0.02), (1.02, 0.25), (-0.02, 0.25)]
SQUARE = [[0.1, 0.1], [0.3, 0.1], [0.3, 0.3], [0.1, 0.3]]


class Setup:
    def __init__(self, stack, folder):
        self._stack, self.folder = stack, folder

    def start(self, *arguments):
        # A shell's background job would pass on that it ignores Ctrl-C.
        command = ["env", "--default-signal=INT", *command_line("haulwatch", "setup", *arguments)]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self._stack.enter_context(self.process)
        self._stack.callback(self.process.kill)
        self.address = self.process.stdout.readline().split()[1]

    def open(self):
        playwright = self._stack.enter_context(sync_playwright())
        self.page, faults = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        self.page.on("pageerror", lambda error: faults.append(error))
        self._stack.callback(lambda: faults and pytest.fail(str(faults)))
        self.page.goto(self.address)
        expect(self.page.locator("#picture")).to_be_visible()
        return self.page

    def at(self, x, y):
        box = self.page.locator("#view").bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def draw(self, corners):
        for corner in corners:
            self.page.mouse.click(*self.at(*corner))

    def ask(self, path="", body=None, address=None, **headers):
        content = None if body is None else json.dumps(body).encode()
        request = Request((address or self.address) + path, content, {"Content-Type": "application/json"} | headers)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=60) as answer:
                return answer.status, answer.read().decode(errors="replace")
        except HTTPError as error:
            return error.code, error.read().decode()


@pytest.fixture
def setup(tmp_path):
    with ExitStack() as stack:
        yield Setup(stack, tmp_path)


def test_clicks_on_a_video_give_a_config_that_counts_it(setup, haul, tmp_path):
    setup.start(haul[0], "--bundle", BUNDLE)
    page, aboard = setup.open(), sum(each.outcome == "aboard" for each in haul[1])
    expect(page.locator("#tally")).to_have_text(f"● {len(haul[1])} with no outcome")
    setup.draw([(-0.02, 0.6), (1.02, 0.6), (1.02, 1.02), (-0.02, 1.02)])
    expect(page.locator("#remarks")).to_contain_text("they would not be counted")
    page.click("#save")
    expect(page.locator("#notice")).to_contain_text("they would not be counted")
    page.get_by_label("Remove Deck").click()
    setup.draw([*DECK[:2], DECK[3], (0.9, 0.2)])
    expect(page.locator("#remarks")).to_contain_text("The edges of the deck cross")
    page.click("#undo", click_count=2)
    setup.draw(DECK[2:])
    expect(page.locator("#tally .aboard")).to_have_text(f"● {aboard} came aboard")
    page.click("#add")
    setup.draw([(0.7, 0.1), (0.9, 0.1)])
    page.click("#save")
    expect(page.locator("#notice")).to_contain_text("three corners")
    setup.draw([(0.9, 0.3)])
    page.mouse.move(*setup.at(0.9, 0.3))
    page.mouse.down()
    page.mouse.move(*setup.at(0.8, 0.4))
    page.mouse.up()
    page.click("#save")
    expect(page.locator("#notice")).to_contain_text("Saved")
    assert setup.process.wait(30) == 0
    [camera] = read_config(tmp_path / "config.yaml").cameras
    assert np.allclose(camera.deck, np.clip(DECK, 0, 1), atol=0.004)
    assert np.allclose(camera.privacy, [[(0.7, 0.1), (0.9, 0.1), (0.8, 0.4)]], atol=0.004)
    replay(haul[0], config=tmp_path / "config.yaml", out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(haul[1])
    with pytest.raises(URLError):
        setup.ask()
    assert "exists already" in haulwatch("setup", haul[0], "--out", tmp_path / "config.yaml", status=2).stderr


@pytest.mark.live
@pytest.mark.skipif(shutil.which("mediamtx") is None, reason="mediamtx is not installed")
def test_a_vessels_config_keeps_its_comments_passwords_and_mode(setup, haul, tmp_path, request):
    request.addfinalizer((camera := RtspCamera(tmp_path)).close)
    camera.show(haul[0])
    text = (
        f"# Ours\nvessel: 007\ncameras:\n  - name: <b>fore</b>  # by the roller\n    source: '{camera.url}'\n"
        f"  - name: aft\n    source: {haul[0]}\n    deck: [[0, 0], [1, 0], [1, 0.3]]\ndata_dir: data\n"
    )
    (config := tmp_path / "vessel.yaml").write_text(text)
    config.chmod(0o640)
    setup.start("--config", config)
    page = setup.open()
    expect(page.locator("#cameras button")).to_have_text(["<b>fore</b>", "aft"])
    expect(page.locator("#paths-title")).to_contain_text("whatever moves")
    expect(page.locator("polyline").first).to_be_attached()
    setup.draw([(-0.02, -0.02), (1.02, -0.02), (1.02, 1.02)])
    assert PASSWORD not in page.content() + setup.ask("cameras")[1] + setup.ask("cameras/0/opinion", {})[1]
    page.click("#save")
    assert setup.process.wait(30) == 0
    assert config.read_text() == text.replace(
        "  - name: aft", "    deck: [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]]\n  - name: aft"
    )
    assert config.stat().st_mode & 0o777 == 0o640


def test_only_the_page_itself_is_answered_and_an_interrupt_changes_nothing(setup, haul, tmp_path):
    setup.start(haul[0])
    port = urlsplit(setup.address).port
    assert setup.ask()[0] == 200
    assert setup.ask("cameras", address=f"http://127.0.0.1:{port}/")[0] == 404
    assert setup.ask("cameras", Host="example.invalid")[0] == 400
    assert setup.ask("files/%2e%2e/page.py")[0] == 404
    assert setup.ask("save", [{}], **{"Content-Type": "text/plain"})[0] == 415
    assert setup.ask("save", [{"deck": [[0, 0], [640, 0], [640, 90]]}]) == (
        400,
        "rail: corners are fractions of the picture from 0 to 1, not pixels",
    )
    listening = [line.split()[1] for line in open_sockets() if line.split()[1].endswith(f":{port:04X}")]
    assert set(listening) == {f"0100007F:{port:04X}"}
    assert "cannot be used" in haulwatch("setup", haul[0], "--out", tmp_path / "b", "--port", port, status=1).stderr
    setup.process.send_signal(signal.SIGINT)
    assert setup.process.wait(30) == 130
    assert not list(tmp_path.iterdir())


def open_sockets():
    return [line for path in Path("/proc/net").glob("tcp*") for line in path.read_text().splitlines()[1:]]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "vessel: NO\r\ncameras:\r\n- name: 010\r\n  privacy:\r\n  - [[0, 0], [1, 0], [1, 1]]\r\n",
        '{"cameras": [{"name": "haul", "line": 1}], "haul_pause_s": 1e3}',
        "cameras:\n  - &first {name: haul, deck: &deck [[0, 0], [1, 0], [1, 1]]}\n  - {name: b, deck: *deck}\n",
        "cameras:\n  - &first\n    name: haul\n    options: {a: True, b: +12}\n  - <<: *first\n    name: b",
        "vessel: Ours",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_people_save_it_changes_only_in_its_areas(tmp_path, text, encoding):
    (path := tmp_path / "config.yaml").write_bytes(text.encode(encoding))
    before = read_config(path)
    drawn = Camera.model_validate(before.cameras[0].model_dump() | {"deck": SQUARE, "privacy": []})
    save_areas([drawn], path, path)
    assert read_config(path) == before.model_copy(update={"cameras": (drawn, *before.cameras[1:])})
    assert list(tmp_path.iterdir()) == [path]


def test_all_but_the_areas_stays_byte_for_byte(tmp_path):
    text = (
        "cameras:\n- name: fore  # by the roller\n  deck:{}  # last corner\n\n  # Mind the gaff\n  line: 1{}\n\n"
        "# The other\n-   name: aft\n"
    ).replace("\n", "\r\n")
    (path := tmp_path / "config.yaml").write_bytes(
        text.format("\r\n  - [0, 0]\r\n  - [1, 0]\r\n  - [1, 1]", "").encode()
    )
    save_areas([Camera(name="fore", deck=SQUARE, privacy=[SQUARE])], path, path)
    assert path.read_bytes().decode() == text.format(f" {SQUARE}", f"\r\n  privacy: [{SQUARE}]")


@pytest.mark.thorough
def test_four_marks_give_a_config_that_measures(setup, haul, tmp_path):
    setup.start(haul[0])
    page = setup.open()
    setup.draw(DECK)
    page.get_by_text("Marks on the hull").click()
    setup.draw([(0.2, 0.35), (0.65, 0.35), (0.65, 0.85), (0.2, 0.85)])
    page.click("#save")
    expect(page.locator("#notice")).to_contain_text("both spacings")
    page.fill("#first_cm", str(0.45 * boards.HEIGHT_CM * 16 / 9))
    page.fill("#second_cm", str(0.5 * boards.HEIGHT_CM))
    page.click("#save")
    assert setup.process.wait(30) == 0
    lengths = [each.length_cm for each in count_video(haul[0], BUNDLE, tmp_path / "config.yaml")]
    assert lengths == pytest.approx([each.length_cm for each in haul[1]], rel=0.08)
