"""report.html in a real browser, from a file, with no network."""

import shutil

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from haulwatch.demo.showing import BUNDLE, CONFIG
from tests.commands import haulwatch, read_csv, replay

pytestmark = pytest.mark.skipif(shutil.which("chromium") is None, reason="Chromium is not installed")
AWKWARD = "=</script><b>x</b>"


@pytest.fixture(scope="module")
def doubtful(haul, tmp_path_factory):
    """A trip in which every fish stopped at its group, and whose names are markup."""
    folder = tmp_path_factory.mktemp("doubtful #1")
    bundle = shutil.copytree(BUNDLE, folder / "bundle")
    manifest = (bundle / "bundle.yaml").read_text()
    (bundle / "bundle.yaml").write_text(manifest.replace(f"name: {haul[1][0].species}", f"name: '{AWKWARD}'"))
    settings = yaml.safe_load(CONFIG.read_text()) | {"vessel": AWKWARD, "decision": {"species_threshold": 1}}
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    replay(haul[0], "--start", "2027-03-01T12:00:00", out=folder / "trip", bundle=bundle, config=folder / "config.yaml")
    return folder / "trip"


@pytest.fixture
def page(doubtful, tmp_path):
    trip = shutil.copytree(doubtful, tmp_path / "trip")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_context(offline=True).new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request)
        )
        page.goto((trip / "report.html").as_uri())
        yield page
    assert faults == []


def current_id(page):
    return page.locator("#facts dd").nth(1).inner_text().split(",")[0]


def test_the_overview_has_the_totals_and_keeps_names_as_text(haul, page):
    expect(page.locator("h1")).to_have_text(AWKWARD)
    expect(page.locator("#tiles b").first).to_have_text(str(len(haul[1])))
    expect(page.locator("#hauls td").nth(4)).to_have_text("100%")
    expect(page.locator("#hauls td").nth(5)).to_have_text(str(len(haul[1])))
    expect(page.locator("#timeline .caught")).to_have_count(len(haul[1]))


def test_each_expert_sees_their_own_group_least_sure_first_with_pictures_that_load(page, doubtful):
    rows = {row["id"]: row for row in read_csv(doubtful / "catch.csv")}
    group = max((row["group"] for row in rows.values()), key=[row["group"] for row in rows.values()].count)
    page.click("nav a[href='#review']")
    page.locator("#groups button", has_text=group).click()
    page.wait_for_function(
        "document.querySelector('#pictures img').naturalWidth && document.querySelector('video').videoWidth"
    )
    seen, scores = [], []
    for _ in range(page.locator("#queue button").count()):
        seen.append(current_id(page))
        scores.append(page.evaluate("queue[position].runners_up[0][1]"))
        page.keyboard.press("ArrowRight")
    assert sorted(seen) == sorted(name for name, row in rows.items() if row["group"] == group)
    assert scores == sorted(scores)


def test_a_review_by_keys_survives_a_reload_and_reaches_the_totals(haul, page, tmp_path):
    page.click("nav a[href='#review']")
    page.fill("#reviewer", "A. Reviewer")
    page.keyboard.press("Enter")
    judged = []
    for keys in (["1"], ["d"], ["n", "u", "o", "Enter"]):
        judged.append(current_id(page))
        for key in keys:
            page.keyboard.press(key)
    judged.append(current_id(page))
    page.keyboard.press("/")
    page.keyboard.type("script")
    page.keyboard.press("Enter")
    page.reload()
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save 4 corrections").click()
    saving.value.save_as(tmp_path / "saved.csv")

    trip = tmp_path / "trip"
    before = {row["id"]: row for row in read_csv(trip / "catch.csv")}
    haulwatch("correct", trip, tmp_path / "saved.csv")
    after = {row["id"]: row for row in read_csv(trip / "catch.csv")}
    assert after[judged[0]]["label"] == before[judged[0]]["best_species"]
    assert judged[1] not in after
    assert (after[judged[2]]["review"], after[judged[2]]["reviewer"]) == ("confirm", "A. Reviewer")
    assert after[judged[2]]["outcome"] != before[judged[2]]["outcome"]
    assert after[judged[3]]["label"] == f"'{AWKWARD}"
    page.reload()
    expect(page.locator("#save")).to_be_disabled()
    expect(page.locator("#tiles b").first).to_have_text(str(len(haul[1]) - 1))
    assert page.locator("main b:text('x')").count() == 0
