"""The trip's video on the page, and what its server gives out."""

import json
import re
from base64 import b64decode
from contextlib import closing
from sqlite3 import connect
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from haulwatch import open_trip
from haulwatch.demo.showing import CONFIG
from tests.commands import haulwatch, read_csv, replay, write_csv
from tests.reviewing import MASK, Reviewer, Server
from tests.videos import numbered_video, remuxed

pytestmark = pytest.mark.sampled
SECOND_HAUL_S = 7200


def pictures(server, **query):
    status, piece = server.ask("pictures?" + "&".join(f"{name}={value}" for name, value in query.items()))
    assert status == 200, piece
    return {time_s: decoded(b64decode(text)) for time_s, text in piece["pictures"]}, piece["paths"]


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_a_click_adds_what_was_missed_in_a_codec_that_no_browser_plays(review, voyage, browser):
    tab = review(browser=browser, view=f"#video?camera=port&at={SECOND_HAUL_S + 3}")
    tab.click_picture(0.9, 0.8)
    for _ in range(2):
        tab.button("On").click()
    tab.page.get_by_label(re.compile("^Name")).select_option("Mammal")
    tab.click_picture(0.9, 0.8)
    after = tab.logged()
    assert [(after[name].label, after[name].catch, after[name].haul) for name in ("M1", "M2")] == [
        ("unknown", True, 2),
        ("Mammal", False, 2),
    ]
    assert (after["M1"].source, after["M1"].start_s) == ("port_20270301_140000.avi", pytest.approx(3, abs=0.07))
    tab.page.goto(f"{tab.address}#review?show=catch")
    tab.cell("M1").locator("img").evaluate("image => image.decode()")
    tab.server.stop()
    assert [row["not_catch"] for row in read_csv(voyage / "hauls.csv") if row["label"] == "Mammal"] == ["1"]


@pytest.mark.thorough
def test_a_click_on_or_just_behind_a_counted_fish_opens_it_and_adds_none(review, haul):
    drawn = haul[1][0]
    tab = review(view=f"#video?at={drawn.times_s[1] - 0.3}")
    tab.click_picture(*drawn.pose(tab.picture_time() - 0.45)[0])
    expect(tab.page.locator("#name")).to_contain_text("Fish 1:")
    tab.until("""() => {
        const canvas = document.querySelector('#judging canvas');
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        return new Uint32Array(data.buffer).includes(0xff3cd2ff) }""")
    assert "M1" not in tab.logged()


def test_it_plays_fast_and_jumps_over_what_is_empty(review):
    tab = review(view="#video?camera=port&at=0")
    tab.page.get_by_label("Speed").select_option("16")
    tab.page.get_by_label("Jump over").check()
    tab.button("Play").click()
    tab.until(f"document.querySelector('canvas').dataset.time > {SECOND_HAUL_S + 5}")
    expect(tab.button("Play")).to_be_visible()


@pytest.mark.parametrize("served", [True, False])
def test_a_haul_with_no_catch_and_one_with_hooks(review, voyage, served):
    tab = review(served, view="#video")
    tab.page.get_by_label("Hooks").fill("250")
    tab.button("Set the haul").click()
    if served:
        tab.logged()
    tab.page.locator("#bounds select").select_option("A new haul")
    for time, end in (("2027-03-01 12:50", "Starts here"), ("2027-03-01T13:10:30", "Ends here")):
        tab.page.get_by_label("Go to").fill(time)
        tab.keys("Enter")
        tab.button(end).click()
    tab.button("Set the haul").click()
    tab.logged()
    haulwatch("report", voyage)
    hauls = json.loads((voyage / "trip.json").read_text())["hauls"]
    assert [(each["hooks"], bool(each["fish"])) for each in hauls] == [(250, True), (None, False), (None, True)]
    assert (hauls[1]["start_utc"], hauls[1]["end_utc"]) == ("2027-03-01T12:50:00.000Z", "2027-03-01T13:10:30.000Z")


@pytest.mark.thorough
def test_one_hauls_hooks_do_not_pass_to_the_next(review, voyage):
    tab = review(view="#video")
    tab.page.get_by_label("Hooks").fill("250")
    tab.page.get_by_label("Go to").fill("2027-03-01 14:00")
    tab.keys("Enter")
    tab.button("Starts here").click()
    expect(tab.page.get_by_label("Hooks")).to_be_empty()


@pytest.mark.thorough
def test_a_fish_is_added_twice_only_on_purpose(review):
    first, second = (review(view="#video?at=15") for _ in range(2))
    first.picture_time()
    first.keys("m")
    first.logged()
    expect(second.page.locator("#waiting")).to_have_text(first.page.inner_text("#waiting"))
    for choice, added in (("Cancel", False), ("Yes, log it", True)):
        second.button("Add at this time").click()
        second.button(choice).click()
        assert ("M2" in second.logged()) == added


@pytest.mark.thorough
def test_a_fish_that_was_seen_and_not_counted_heads_its_queue(stack, browsers, voyage):
    lost = open_trip(voyage).fish[2]
    with closing(connect(voyage / "log.sqlite")) as log, log:
        for table, column in (("fish", "id"), ("amendments", "fish"), ("links", "fish")):
            log.execute(f"DELETE FROM {table} WHERE {column} = {lost.id}")
    tab = Reviewer(stack, browsers("chromium"), voyage, Server(stack, voyage), "#uncounted")
    tab.page.locator("#grid .cell").first.click()
    tab.ready()
    tab.keys("1")
    added = tab.logged()["M1"]
    assert (added.label, added.outcome, added.start_s) == (lost.label, lost.outcome, lost.start_s)
    tab.page.click("#pass")
    tab.page.get_by_role("button", name="under 1% likely").click()
    tab.page.click("#pass")
    tab.logged()
    tab.page.reload()
    expect(tab.page.locator("#ending")).to_contain_text("Nothing is left")


def test_no_masked_area_is_served_and_nothing_from_outside(stack, voyage, tmp_path):
    (secret := tmp_path / "secret.jpg").write_bytes(b"secret")
    (voyage / "stills/000/000001.jpg").unlink()
    (voyage / "stills/000/000001.jpg").symlink_to(secret)
    server = Server(stack, voyage)
    shown, paths = pictures(server, camera="port", first_s=SECOND_HAUL_S, seconds=12)
    server.answer({"action": "missed", "correction": "a", "label": "Bird", "camera": "port", "trip_s": SECOND_HAUL_S})
    assert (len(shown), bool(paths)) == (30, True)
    for picture in [*shown.values(), decoded(server.ask("glimpses/M1")[1])]:
        assert picture[20:170, 20:110].max() < 8 < picture[20:170, 140:].mean()
    assert pictures(server, camera="port", first_s=SECOND_HAUL_S, seconds=12, is_blind=True)[1] == {}
    assert server.ask("stills/000/000002.jpg")[0] == 200
    for path in ("stills/000/000001.jpg", "stills/../log.sqlite", "log.sqlite", "clips/000/000001.mp4", "files/../a"):
        assert server.ask(path)[0] in (400, 404), path
    assert server.ask("pictures?clip=../secret.jpg&first_s=0&seconds=2")[0] == 404
    assert server.ask("pictures?camera=port&first_s=nan&seconds=2")[0] == 400


def test_pictures_from_before_an_area_was_private_are_not_shown(stack, haul, copy, tmp_path):
    (config := tmp_path / "config.yaml").write_text(f"{CONFIG.read_text()}    privacy: [{MASK}]")
    replay(numbered_video(tmp_path / "later.mp4", range(0, 1000, 100)), out=copy, config=config)
    assert not re.search(r"stills/0|clips/0|/haul.mp4", (copy / "report.html").read_text())
    haulwatch("correct", copy, write_csv(tmp_path / "answers.csv", [{"id": 1, "action": "confirm"}]))
    assert "no fish with a still" in haulwatch("crops", copy, "--out", tmp_path / "crops", status=2).stderr
    server = Server(stack, copy)
    assert server.ask("stills/000/000001.jpg")[0] == 404
    shown, _ = pictures(server, camera="rail", first_s=0, seconds=2)
    assert max(each[20:170, 20:110].max() for each in shown.values()) < 8


def test_other_sites_are_refused(stack, voyage):
    server, body = Server(stack, voyage), {"rows": [{"id": "1", "action": "duplicate", "correction": "a"}]}
    assert urlsplit(server.address).hostname == "127.0.0.1"
    assert server.ask("answers", body, address=f"http://{urlsplit(server.address).netloc}/guess/")[0] == 404
    assert server.ask("answers", body, Host="elsewhere.example")[0] == 400
    assert server.ask("answers", body, Origin="http://elsewhere.example")[0] == 403
    assert server.ask("answers", body, **{"Content-Type": "text/plain"})[0] == 415
    assert server.ask("trip")[1]["history"] == []


@pytest.mark.sampled
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".h264"])
@pytest.mark.thorough
def test_each_picture_has_its_own_time_even_after_the_video_has_moved(stack, tmp_path, suffix):
    numbered = numbered_video(tmp_path / "numbered.mp4", range(0, 6000, 100))
    replay(video := remuxed(numbered, tmp_path / f"footage/rail{suffix}"), "--fps", 10, out=tmp_path / "trip")
    (tmp_path / "moved").mkdir()
    video.rename(tmp_path / f"moved/renamed{suffix}")
    remuxed(numbered_video(tmp_path / "other.mp4", range(0, 5000, 100)), video)
    assert "--footage" in Server(stack, tmp_path / "trip").ask("pictures?camera=rail&first_s=0&seconds=2")[1]
    server = Server(stack, tmp_path / "trip", "--footage", tmp_path / "moved")
    for first_s, seconds, numbers in ((2.2, 2, range(22, 42)), (0, 12, range(0, 60, 4))):
        shown, _ = pictures(server, camera="rail", first_s=first_s, seconds=seconds)
        assert {round(10 * time_s): round(each.mean() / 4) for time_s, each in shown.items()} == {n: n for n in numbers}


@pytest.mark.parametrize("name", ["replayed", "aboard"])
@pytest.mark.thorough
def test_a_released_trip_shows_its_clips_with_no_footage(stack, browsers, version_1, name):
    trip = version_1 / name
    tab = Reviewer(stack, browsers("chromium"), trip, Server(stack, trip), "#review?show=catch")
    fish = next(each for each in open_trip(trip).fish if each.clip)
    tab.page.get_by_label("Fish by id").fill(fish.id)
    tab.keys("Enter")
    tab.until("document.querySelector('canvas')?.dataset.time > 0.5")
    tab.ready()
    tab.keys("n")
    assert fish.id not in tab.logged()
