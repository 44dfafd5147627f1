"""Lengths on the review page."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from haulwatch import open_trip
from tests.commands import haulwatch

pytestmark = pytest.mark.sampled


@pytest.fixture
def voyage(measured, tmp_path):
    return shutil.copytree(measured, tmp_path / "trip")


@pytest.mark.parametrize("served", [True, False])
def test_clicks_along_half_a_spine_halve_its_length(review, voyage, served):
    was = next(each for each in open_trip(voyage).fish if each.weight_method == "from length")
    tab = review(served)
    tab.open(was.id)
    drawn = tab.page.locator("#judging .spine > polyline").first.get_attribute("points")
    spine = [[float(each) for each in point.split(",")] for point in drawn.split()]
    tab.page.get_by_role("button", name=re.compile(f"^{was.length_cm:g} cm. Measure")).click()
    picture = tab.page.locator("#measuring .framed")
    expect(picture.locator("img")).to_have_js_property("complete", True)
    box = picture.bounding_box()
    for x, y in spine[:4]:
        tab.page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])
    tab.button("Log this length").click()
    tab.button("Close").click()
    now = tab.logged()[was.id]
    assert (now.length_cm, now.length_method) == (pytest.approx(was.length_cm / 2, rel=0.06), "reviewer")
    assert (now.weight_kg, now.label) == (pytest.approx(1e-5 * now.length_cm**3, abs=0.001), was.label)
    haulwatch("verify", voyage)


def test_the_overview_has_histograms_and_leads_to_the_flagged_fish(review, voyage):
    fish, tab = open_trip(voyage).fish, review(False, view="#overview")
    expect(tab.page.locator("#histograms figure")).to_have_count(len({each.label for each in fish}))
    bars = tab.page.locator("#histograms g > title").all_text_contents()
    assert sum(int(re.search(r"(\d+) fish", each)[1]) for each in bars) == len(fish)
    tab.page.set_viewport_size({"width": 1, "height": 1})
    tab.page.wait_for_timeout(100)
    tab.page.set_viewport_size({"width": 1440, "height": 900})
    tab.page.locator(".warning", has_text="protected").get_by_role("link").click()
    expect(tab.page.locator("#grid .cell").first).to_be_visible()
    assert sorted(tab.shown()) == sorted(each.id for each in fish if each.flag == "protected")
