"""Checking fish on the page."""

import json
import os
import re
import signal
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from haulwatch import open_trip
from tests.commands import haulwatch, read_csv
from tests.reviewing import MARKUP, Reviewer, Server

pytestmark = pytest.mark.sampled
EVERY_WAY = pytest.mark.parametrize(("served", "browser"), [(True, "chromium"), (True, "firefox"), (False, "chromium")])


def actions(trip):
    haulwatch("report", trip)
    return [(row["action"], row["fish"]) for row in read_csv(trip / "review-history.csv")]


def other_than(label):
    return "Drawn cod" if label != "Drawn cod" else "Drawn halibut"


def check_the_review(tab, before, renamed, merged, into, split, bait):
    after = tab.logged()
    assert (after[renamed].label, after[renamed].note) == (MARKUP, "=half eaten")
    assert after[renamed].outcome != before[renamed].outcome
    assert after.keys() == before.keys() - {merged, bait} | {"M1"}
    assert (after["M1"].label, after["M1"].start_s) == ("unknown", before[split].start_s)
    assert all(after[name].review == "confirm" for name in before.keys() - {renamed, merged, bait})
    haulwatch("report", tab.trip)
    [row] = (row for row in read_csv(tab.trip / "review-history.csv") if row["action"] == "duplicate")
    assert json.loads(row["details"]) == {"same_as": into}
    haulwatch("verify", tab.trip)


@EVERY_WAY
def test_a_whole_review_with_the_mouse_alone(review, voyage, served, browser):
    before, tab = {each.id: each for each in open_trip(voyage).fish}, review(served, browser)
    renamed = next(name for name in "1267" if before[name].label != MARKUP)
    tab.open(renamed)
    tab.button("discarded").click()
    tab.page.get_by_label("Note").fill("=half eaten")
    tab.page.locator("#judging .names").get_by_text(MARKUP).dblclick()
    for fish, verdict in (("3", "Same as 4"), ("5", "Not a fish"), ("4", "Two fish")):
        tab.open(fish)
        tab.button(verdict).click()
    tab.button("Close").click()
    tab.page.dblclick("#pass")
    expect(tab.page.locator("#ending")).to_be_visible()
    check_the_review(tab, before, renamed, "3", "4", "4", "5")


@EVERY_WAY
@pytest.mark.thorough
def test_a_whole_review_with_the_keyboard_alone(review, voyage, served, browser):
    before, tab = {each.id: each for each in open_trip(voyage).fish}, review(served, browser)

    def open_fish(fish):
        tab.tab_to(tab.cell(fish))
        tab.keys("Enter")
        tab.opened()

    open_fish(renamed := next(name for name in "1267" if before[name].label != MARKUP))
    tab.keys("o", "t", *"=half eaten", "Enter", "/", *"script", "Enter")
    open_fish("3")
    tab.tab_to(tab.button("Same as 4"))
    tab.keys("Space")
    tab.keys("/", "5", "Enter")
    tab.opened()
    tab.keys("n")
    open_fish("4")
    tab.keys("s", "Escape")
    tab.ready()
    tab.keys("a", "a", "a")
    check_the_review(tab, before, renamed, "3", "4", "4", "5")


def test_the_grid_goes_by_label_with_the_odd_ones_first_and_offers_a_species(review, voyage):
    fish = {each.id: each for each in open_trip(voyage).fish}
    threshold = sorted(each.confidence for each in fish.values())[len(fish) // 2] + 1e-4
    haulwatch("rethreshold", voyage, "--species", threshold)
    tab = review()
    shown = [(fish[name].label, fish[name].confidence > threshold) for name in tab.shown()]
    labels = [label for label, _ in shown]
    assert len(shown) == len(fish)
    assert shown == sorted(shown, key=lambda each: (labels.index(each[0]), each[1]))
    tab.page.click("#pass")
    assert {name: each.label for name, each in tab.logged().items()} == {name: e.label for name, e in fish.items()}


def test_nothing_is_judged_unseen_and_skipped_fish_return(review, voyage):
    tab = review(size=(390, 500))
    first = tab.shown()
    assert tab.page.locator("#grid").evaluate("grid => grid.getBoundingClientRect().bottom <= innerHeight")
    tab.page.dblclick("#pass")
    second = tab.shown()
    for _ in range(2):
        tab.ready()
        tab.page.keyboard.down("a")
    tab.page.keyboard.up("a")
    assert {name for name, each in tab.logged().items() if each.review} == {*first, *second}
    skipped = tab.shown()
    tab.button("Skip").click()
    tab.keys("a", "n", "1")
    tab.page.get_by_role("button", name="Go through").click()
    assert tab.shown() == skipped


def test_a_wrong_fish_takes_two_keys_and_the_focus_stays_on_it(review):
    tab = review()
    second = tab.shown()[1]
    tab.keys("ArrowRight", "ArrowRight", "Enter")
    tab.opened()
    tab.keys("n")
    assert second not in tab.logged()
    expect(tab.cell(second)).to_be_focused()


def test_typing_and_pressing_controls_judges_nothing(review, voyage):
    tab = review()
    tab.ready()
    tab.page.get_by_label("Label").focus()
    tab.keys(*"drawn sa")
    expect(tab.page.get_by_label("Label")).to_be_focused()
    tab.page.get_by_label("Label").select_option("All")
    tab.open(tab.shown()[0])
    tab.button("Next").click()
    tab.ready()
    tab.keys("Enter", "Space", "/", *"no such", "Enter")
    expect(tab.page.locator("#judging .names")).to_contain_text("No such name")
    tab.page.get_by_label("Any other name").fill("Drawn")
    tab.keys("Enter")
    expect(tab.page.locator("#judging")).to_be_visible()
    assert not any(each.review for each in tab.logged().values())


@pytest.mark.parametrize("served", [True, False])
def test_undo_works_after_a_reload_and_shows_its_fish(review, served):
    tab = review(served, size=(390, 640))
    first = tab.shown()
    tab.open(first[0])
    tab.button("Not a fish").click()
    tab.page.click("#pass")
    if served:
        tab.logged()
    tab.page.reload()
    expect(tab.page.locator("#grid .cell").first).to_be_visible()
    assert not set(tab.shown()) & set(first)
    tab.button("Undo").click()
    expect(tab.cell(first[1])).to_be_visible()
    after = tab.logged()
    assert first[0] not in after
    assert not any(each.review for each in after.values())


@pytest.mark.thorough
def test_undo_takes_back_this_tabs_answer_and_turns_to_its_fish(review):
    first, second = review(), review()
    for tab, fish in ((first, "1"), (second, "2")):
        tab.open(fish)
        tab.button("Not a fish").click()
        tab.logged()
    expect(first.cell("2")).to_contain_text("not a fish")
    first.open("3")
    first.button("Undo").click()
    expect(first.page.locator("#name")).to_contain_text("Fish 1:")
    assert first.logged().keys() & {"1", "2"} == {"1"}


def test_a_note_is_kept_however_it_is_left_and_a_name_typed_astray_judges_nothing(review):
    tab = review()
    before = tab.logged()
    for fish, word, leave in (("1", "Bocaccio", None), ("2", "Dascyllus", "Close"), ("3", "Cod", "Rockfishes")):
        tab.open(fish)
        tab.word(word)
        tab.keys("t", *"cut")
        tab.button(leave).click(delay=200) if leave else tab.keys("Escape")
    after = tab.logged()
    assert [(after[name].note, after[name].review) for name in "123"] == [("cut", "note")] * 2 + [("cut", "relabel")]
    assert "M1" not in after
    assert [after[name].outcome for name in "123"] == [before[name].outcome for name in "123"]


def test_both_halves_of_a_merged_fish_are_not_removed_unasked(review):
    tab = review()
    for fish, verdict in (("3", "Same as 4"), ("4", "Duplicate")):
        tab.open(fish)
        tab.button(verdict).click()
    tab.button("Cancel").click()
    assert tab.logged().keys() & {"3", "4"} == {"4"}


def test_an_outcome_that_is_changed_back_leaves_nothing_to_save(review):
    tab = review(served=False, browser="firefox")
    tab.open("1")
    tab.keys("o")
    expect(tab.page.locator("#save")).to_have_text("Save 1 correction")
    tab.keys("o", "o", "o")
    expect(tab.page.locator("#save")).to_be_disabled()


def test_saved_files_never_double_or_undo_anything(review, voyage, tmp_path):
    before, first, second = {e.id: e for e in open_trip(voyage).fish}, review(served=False), review(served=False)
    for tab, name in ((first, "First"), (second, "Second")):
        tab.page.fill("#reviewer", name)
    first.open("1")
    first.button("Not a fish").click()
    haulwatch("correct", voyage, round_one := first.save(tmp_path))
    second.open("1")
    second.button(other_than(before["1"].label)).click()
    stale = second.save(tmp_path)
    assert 'First said "not a fish"' in haulwatch("correct", voyage, stale, status=1).stderr
    haulwatch("correct", voyage, stale, "--overrule")
    first.page.reload()
    expect(first.page.locator("#save")).to_be_disabled()
    first.open("2")
    first.button("Duplicate").click()
    for saved in (round_two := first.save(tmp_path), round_one, round_two, stale):
        haulwatch("correct", voyage, saved)
    assert round_one != round_two
    assert actions(voyage) == [("not a fish", "1"), ("relabel", "1"), ("duplicate", "2")]

    second.open("2")
    second.button("Flatfishes").click()
    haulwatch("correct", voyage, second.save(tmp_path), status=1)
    second.button("Undo").click()
    haulwatch("correct", voyage, second.save(tmp_path))
    assert len(actions(voyage)) == 3


@pytest.mark.parametrize("choice", ["Keep theirs", "Log mine over it"])
@pytest.mark.thorough
def test_two_reviewers_at_once(review, voyage, choice):
    first, second = review(), review(browser="firefox")
    second.page.fill("#reviewer", "Second")
    for tab in (first, second):
        tab.open("1")
    first.button("Rockfishes").click()
    first.logged()
    second.button("Not a fish").click()
    expect(second.page.locator("#held")).to_contain_text('First said "Rockfishes"')
    second.keys("Escape")
    second.button(choice).click()
    assert ("1" in second.logged()) == (choice == "Keep theirs")
    second.open("2")
    second.button("Duplicate").click()
    expect(first.cell("2")).to_contain_text("duplicate")
    first.page.click("#pass")
    assert "2" not in first.logged()


def test_a_kill_loses_no_answer_that_was_shown_as_saved_and_the_rest_can_be_carried(review, voyage, tmp_path):
    tab = review()
    tab.open("1")
    tab.button("Not a fish").click()
    expect(tab.page.locator("#saved")).to_have_text("All saved")
    tab.server.process.kill()
    tab.open("2")
    tab.button("Duplicate").click()
    expect(tab.page.locator("#saved")).to_contain_text("1 answer not saved")
    assert actions(voyage) == [("not a fish", "1")]
    haulwatch("correct", voyage, tab.save(tmp_path))
    assert actions(voyage) == [("not a fish", "1"), ("duplicate", "2")]


def test_a_killed_browser_loses_no_answer_that_was_shown_as_saved(review, voyage):
    tab = review()
    tab.open("1")
    tab.button("Not a fish").click()
    expect(tab.page.locator("#saved")).to_have_text("All saved")
    processes = tab.page.context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    with tab.page.expect_event("crash"):
        for each in (each for each in processes if each["type"] == "renderer"):
            with suppress(ProcessLookupError):
                os.kill(each["id"], signal.SIGKILL)
    assert actions(voyage) == [("not a fish", "1")]
    assert "1" not in review().shown()


def test_any_answer_can_be_withdrawn_and_the_spreadsheets_follow(review, voyage):
    tab = review()
    tab.open("1")
    tab.button("Not a fish").click()
    tab.open("2")
    tab.button("Not a fish").click()
    tab.logged()
    tab.page.click("nav >> text=History")
    tab.button("Withdraw").last.click()
    tab.logged()
    tab.server.stop()
    assert {"1", "2"} & {row["id"] for row in read_csv(voyage / "catch.csv")} == {"1"}


@pytest.mark.thorough
def test_a_wider_list_is_at_hand(stack, browsers, voyage, tmp_path):
    (wider := tmp_path / "wider.yaml").write_text("name: all\ngroups: [{name: Sharks, species: [Sleeper shark]}]")
    tab = Reviewer(stack, browsers("chromium"), voyage, Server(stack, voyage, "--taxonomy", wider))
    tab.open("1")
    tab.keys("/", *"sleep", "Enter")
    assert (tab.logged()["1"].species, tab.logged()["1"].group) == ("Sleeper shark", "Sharks")


def test_a_fish_that_is_split_off_in_report_html_is_named_there(review):
    tab = review(served=False)
    tab.open("2")
    tab.button("Two fish").click()
    tab.button("Close").click()
    tab.page.click("#doubts")
    tab.button("Drawn sablefish").click()
    assert tab.logged()["M1"].label == "Drawn sablefish"


def test_report_html_marks_the_fish_in_its_clip(review):
    tab = review(served=False)
    tab.open("2")
    expect(tab.page.locator(".clip i")).to_be_visible()
    tab.until("document.querySelector('video').videoWidth")


@pytest.mark.thorough
def test_every_figure_of_the_overview_leads_to_its_fish(review, voyage, two_hauls):
    tab = review(view="#video?at=2")
    tab.page.get_by_label(re.compile("^Name")).select_option("Bird")
    tab.button("Add at this time").click()
    tab.page.goto(f"{tab.address}#review")
    tab.open("1")
    tab.button("unknown").first.click()
    tab.button("Close").click()
    tab.open("2")
    tab.button("Not a fish").click()
    tab.logged()
    tab.page.click("nav >> text=Overview")
    expect(tab.page.locator("h1")).to_have_text(MARKUP)
    assert tab.page.locator("b:text-is('x')").count() == 0
    caught, *outcomes = map(int, tab.page.locator("#tiles b").all_inner_texts()[:5])
    assert (caught, sum(outcomes), outcomes[-1]) == (len(two_hauls[1]) - 1, caught, 1)
    links = tab.page.locator("#view a[href^='#review']").evaluate_all(
        "all => all.filter(each => !each.closest('#track')).map(each => [each.getAttribute('href'), each.textContent])"
    )
    figures = {href: int(found[0]) for href, text in links if (found := re.match(r"\d+", text))}
    assert len(figures) > 20
    assert tab.page.locator("#track a").count() == 2
    for href, count in figures.items():
        tab.page.goto(tab.address + href)
        expect(tab.page.locator("#grid .cell")).to_have_count(count)
        assert tab.page.evaluate("scrollY") == 0


def test_the_overview_fits_a_phone_and_prints_whole(review):
    hidden = """() => [...document.querySelectorAll('#view :is(td, #tiles a, svg)')].filter(each => {
        const [box, frame] = [each, each.closest('section, body')].map(node => node.getBoundingClientRect());
        const isOutside = box.right > Math.min(frame.right, innerWidth) || box.bottom > frame.bottom;
        return each.textContent && (!box.width || isOutside);
    }).map(each => each.textContent)"""
    tab = review(served=False, view="")
    for width, media in ((1024, "screen"), (390, "screen"), (720, "print")):
        tab.page.set_viewport_size({"width": width, "height": 800})
        tab.page.emulate_media(media=media)
        tab.until("document.querySelector('#timeline text').getBoundingClientRect().height > 10")
        assert tab.page.evaluate(hidden) == []
    starts = tab.page.locator("#gaps td:first-child").all_inner_texts()
    assert len(starts) > 1
    assert starts == sorted(starts)
    assert tab.page.pdf().startswith(b"%PDF")
