"""Footage with no model: proposals, which are named many at once and are never taken for counts."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from haulwatch import HaulwatchError, open_trip
from haulwatch.demo.showing import BUNDLE, CONFIG, TAXONOMY
from haulwatch.formats.bundle import PROPOSER
from haulwatch.formats.viame import read_labels
from haulwatch.reports.alike import MAX_GROUP, groups_of
from haulwatch.trip.catch import read_catch
from haulwatch.trip.reading import read_log
from haulwatch.video.boxes import centres, iou
from tests.commands import haulwatch, replay, write_csv
from tests.reviewing import Reviewer, Server

pytestmark = pytest.mark.sampled


@pytest.fixture
def proposals(proposed, tmp_path):
    return shutil.copytree(proposed[0], tmp_path / "proposals")


def answers_in(trip):
    with read_log(trip) as log:
        return {each.id: each.review if each.is_removed else each.label for each in read_catch(log).with_removed}


def test_proposals_are_nowhere_taken_for_counts(proposed, proposals, copy, haul, tmp_path):
    assert "These are proposals, not counts" in proposed[1].stdout
    confirmed = write_csv(tmp_path / "a.csv", [{"id": 1, "review": "confirm"}])
    assert "no name to confirm" in haulwatch("correct", proposals, confirmed, status=2).stderr
    named = write_csv(tmp_path / "b.csv", [{"id": 1, "label": "Drawn cod"}])
    printed = haulwatch("correct", proposals, named, "--taxonomy", TAXONOMY).stdout
    assert "not counts" in printed and "Total" not in printed
    assert not {"catch.csv", "hauls.csv", "trip.json", "tracks"} & {each.name for each in proposals.iterdir()}
    for command in (["summary"], ["score", "--truth", haul[0].parent], ["compare", "--bundle", BUNDLE]):
        assert "holds proposals" in haulwatch(*command, proposals, status=2).stderr
    with pytest.raises(HaulwatchError, match="not counts"):
        open_trip(proposals)
    assert "holds proposals" in replay(haul[0], out=proposals, status=2).stderr
    assert "holds counts" in haulwatch("replay", haul[0], "--config", CONFIG, "--out", copy, status=2).stderr


def test_one_answer_goes_to_those_picked_or_else_to_all_that_are_left(proposals, browsers, stack):
    tab = Reviewer(stack, browsers("chromium"), proposals, Server(stack, proposals, "--taxonomy", TAXONOMY))
    tab.ready()
    first, second, third, fourth, *others = tab.shown()
    tab.cell(second).click()
    tab.button("Drawn halibut").click()
    tab.cell(first).click()
    tab.ready()
    tab.cell(fourth).click(modifiers=["Shift"])
    tab.button("Not a fish: the 3 picked").click()
    tab.ready()
    tab.button("Drawn cod").dblclick()
    expect(tab.page.locator("#saved")).to_have_text("All saved")
    said = {second: "Drawn halibut"} | dict.fromkeys((first, third, fourth), "not a fish")
    assert {name: label for name, label in answers_in(proposals).items() if label != "Proposal"} == (
        said | dict.fromkeys(others, "Drawn cod")
    )
    tab.button("Undo").click()
    expect(tab.page.locator("#tally")).to_contain_text("1 named, 3 rejected")
    tab.page.click("nav [href='#overview']")
    expect(tab.page.locator("#view")).to_contain_text("These are proposals, not counts")
    expect(tab.page.locator("#tiles")).to_have_count(0)


@pytest.mark.parametrize("slip", ["a resize", "a second press", "a closer look"])
@pytest.mark.thorough
def test_no_slip_sends_an_answer_to_others_than_were_meant(proposals, browsers, stack, slip):
    tab = Reviewer(stack, browsers("chromium"), proposals, Server(stack, proposals, "--taxonomy", TAXONOMY))
    tab.ready()
    first, second, *_ = tab.shown()
    tab.cell(first).click()
    meant = {first: "not a fish"}
    if slip == "a resize":
        tab.page.set_viewport_size({"width": 1440, "height": 880})
        tab.page.wait_for_timeout(100)
    if slip == "a closer look":
        tab.keys("l")
        tab.opened()
        tab.button("Drawn cod").click()
        tab.cell(second).click()
        meant = {first: "Drawn cod", second: "not a fish"}
    tab.ready()
    tab.page.evaluate(
        f"for (let n = 0; n < {1 + (slip == 'a second press')}; n++) document.querySelector('#pass').click()"
    )
    expect(tab.page.locator("#saved")).to_have_text("All saved")
    assert {name: label for name, label in answers_in(proposals).items() if label != "Proposal"} == meant


def test_what_a_private_area_hides_is_not_proposed(haul, tmp_path):
    (tmp_path / "config.yaml").write_text("cameras: [{privacy: [[[0, 0], [1, 0], [1, 1], [0, 1]]]}]")
    printed = haulwatch("replay", haul[0], "--config", tmp_path / "config.yaml", "--out", tmp_path / "trip").stdout
    assert "Nothing was proposed" in printed


def test_the_path_from_a_click_is_shown(proposals, haul, stack):
    fish, server = read_labels(haul[0].with_suffix(".csv")).tracks[-1], Server(stack, proposals)
    point = centres(fish.boxes[10]) / (640, 360)
    click = {"action": "missed", "label": "unknown", "camera": "rail", "trip_s": fish.frames[10] / 15}
    assert not server.answer(
        click | {"box": " ".join(map(str, [*point - 0.08, *point + 0.08])), "correction": "page/1"}
    )
    server.ask("trip")
    true = dict(zip(fish.frames, fish.boxes / (640, 360, 640, 360), strict=True))
    fits = [
        iou(np.array(box), true.get(round(time_s * 15), np.zeros(4))) for time_s, *box in server.ask("followed/M1")[1]
    ]
    assert np.sum(np.array(fits) > 0.5) > len(true) / 2


@given(st.lists(st.integers(1, 90), min_size=1, max_size=2), st.sampled_from([0, 0.01]))
def test_groups_hold_each_thing_once_and_keep_like_with_like(sizes, noise):
    rng = np.random.default_rng(sum(sizes))
    kinds = rng.permutation(np.repeat(range(len(sizes)), sizes))
    groups = groups_of(np.eye(4)[kinds] + rng.normal(0, noise, (len(kinds), 4)))
    assert sorted(np.concatenate(groups)) == list(range(len(kinds)))
    assert max(map(len, groups)) <= MAX_GROUP
    assert np.count_nonzero(np.diff(kinds[np.concatenate(groups)])) == len(sizes) - 1


def test_proposals_are_neither_made_nor_signed_aboard(proposals, tmp_path):
    (config := tmp_path / "config.yaml").write_text(f"data_dir: {proposals.name}")
    assert "only proposes" in haulwatch("model", "install", PROPOSER, "--config", config, status=1).stderr
    assert "holds proposals" in haulwatch("trip", "end", "--config", config, status=2).stderr
