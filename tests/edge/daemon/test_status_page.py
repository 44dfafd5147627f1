"""The wheelhouse page of the real daemon, in a real browser."""

import base64
import shutil
import socket
import time

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from haulwatch import open_trip
from haulwatch.demo.haul import draw_haul
from tests.rtsp import free_port
from tests.videos import altered, drawn

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(shutil.which("chromium") is None, reason="Chromium is not installed"),
]
expect.set_options(timeout=60_000)
PHONE = {"width": 390, "height": 700}


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=PHONE), []
        page.on("pageerror", lambda error: faults.append(error))
        yield page
        assert faults == []


def serve(vessel, /, *sources, **settings):
    """Returns the page's address at the instant that the port opens."""
    vessel.configure(*sources, status_page={"port": (port := free_port())}, **settings)
    vessel.start(wait=False)
    while True:
        with socket.socket() as link:
            if link.connect_ex(("127.0.0.1", port)) == 0:
                return f"http://127.0.0.1:{port}/"
        assert vessel.process.poll() is None, vessel.said
        time.sleep(0.005)


def test_a_start_is_no_fault_and_a_dead_daemon_is_not_counting(vessel, footage, page):
    (vessel.faults / "hang").touch()
    page.goto(serve(vessel, footage.haul, vessel="<script>document.title = 'ran'</script>"))
    assert page.locator("h1:visible").all_inner_texts() == ["Starting"]
    (vessel.faults / "hang").unlink()
    expect(page.locator("h1:visible")).to_have_text("Counting")
    assert page.title() != "ran"
    stored = vessel.data / "status.html"
    vessel.wait_until(lambda: ">Counting<" in stored.read_text())
    vessel.process.kill()

    later = page.context.browser.new_page()
    later.clock.set_fixed_time(time.time() + 10)
    later.goto(stored.as_uri())
    assert later.locator("h1:visible").inner_text() == "No news: not counting"
    expect(page.locator("h1:visible")).to_have_text("No news: not counting")
    for each in (later, page):
        assert "watching" not in each.inner_text("body").casefold()
        assert each.locator("img:visible").count() == 0

    # A browser whose clock is wrong goes by whether the page changes.
    vessel.start()
    expect(later.locator("h1:visible")).to_have_text("Counting")


def with_a_secret(picture):
    """It runs a pixel past its polygon, as it would once a larger picture had been shrunk."""
    picture[160:, :98] = (255, 0, 255)
    return picture


def test_it_shows_the_masked_picture_and_this_hauls_catch_and_a_fault_fits_a_phone(vessel, page, tmp_path):
    heights = {"aboard": (0.85, 0.42, -0.1), "dropped": (0.85, 0.42, 0.95)}
    fates = {1: "aboard", 5.5: "dropped", 8.2: "aboard"}
    fish = [drawn("Drawn cod", fate, at_s + np.array([0, 1.3, 2.2]), heights[fate]) for at_s, fate in fates.items()]
    draw_haul(tmp_path / "haul.mp4", 2, 12, (480, 270), fps=10, fish=fish)
    video = altered(tmp_path / "haul.mp4", tmp_path / "secret.mp4", with_a_secret)
    private = {"privacy": [[[0, 0.6], [0.2, 0.6], [0.2, 1], [0, 1]]], "name": "starboard hauling station"}
    page.goto(serve(vessel, video, camera=private, haul_pause_s=3.6))
    shown = base64.b64decode(page.locator("img").get_attribute("src").partition(",")[2])
    blue, green, red = cv2.split(cv2.imdecode(np.frombuffer(shown, np.uint8), cv2.IMREAD_COLOR).astype(int))
    assert (np.minimum(blue, red) - green).max() < 40 < green.mean()
    expect(page.locator(".haul h2")).to_contain_text("number 2")
    expect(page.locator(".haul .figure")).to_have_text(["1 kept", "1 lost"])
    expect(page.locator("h1:visible")).to_have_text("Not counting")
    expect(page.locator(".faults li")).to_contain_text("starboard hauling station: video ended")
    expect(page.locator(".faults li")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    vessel.stop()
    page.goto((vessel.data / "status.html").as_uri())
    expect(page.locator("h1:visible, .figure")).to_have_text(["Stopped: not counting", "1 kept", "1 lost"])
    assert vessel.catch(private["name"]) == [("Drawn cod", fate) for fate in fates.values()]


def test_it_shows_flagged_fish_and_a_camera_that_has_moved(vessel, page, haul, calibrated, tmp_path):
    zoomed = altered(haul[0], tmp_path / "zoomed.mp4", lambda picture: picture[14:-14, 24:-24])
    camera = {"calibration": str(calibrated[0].with_name("rail.yaml"))}
    page.goto(serve(vessel, haul[0], zoomed, camera=camera, taxonomy=str(calibrated[0].with_name("limits.yaml"))))
    expect(page.locator(".faults li", has_text="not the calibrated one")).to_contain_text(["cam2"])
    expect(page.locator(".flagged", has_text="Drawn halibut, undersize")).to_be_visible()
    vessel.stop()
    assert {each.camera for each in open_trip(vessel.data).fish if each.length_cm} == {"cam1"}
