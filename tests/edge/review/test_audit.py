import json
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from haulwatch import open_trip
from haulwatch.position.clock import Moment
from haulwatch.trip.audit import Stretch, share_of
from haulwatch.trip.lines import lines_of
from haulwatch.trip.records import StoredFile
from haulwatch.trip.shelves import record_deletions
from haulwatch.trip.sightings import Sighting
from haulwatch.trip.writing import write_log
from tests.commands import figures, haulwatch
from tests.reels import add_reels
from tests.reviewing import Server
from tests.videos import remuxed


def test_a_blind_tally_finds_the_missed_and_the_false(review, voyage, two_hauls, haul):
    tab = review(view="#audit")
    missed = {"action": "not a fish", "id": 1, "correction": "a"}
    false = {"action": "missed", "label": "Drawn cod", "camera": "rail", "trip_s": 15.9, "correction": "b"}
    assert tab.server.answer(missed, false) == {}
    tab.button("Draw").click()
    for left in ("2 stretches", "1 stretch"):
        expect(tab.page.locator("h2")).to_have_text(f"{left} to go")
        assert "have not been tallied" in tab.server.ask("audit", {"count": 5})[1]
        assert figures("audit", voyage)["findings"] is None
        zero_s = tab.picture_time()
        for fish in haul[1] if zero_s == 0 else two_hauls[1][len(haul[1]) :]:
            tab.page.get_by_label("Position").fill(f"{zero_s + fish.times_s[0] + 0.5:.5g}")
            tab.picture_time()
            tab.keys("f")
        tab.button("Play").click()
        tab.page.get_by_label("Position").press("End")
        expect(tab.page.locator("#done")).to_be_disabled()
        tab.page.get_by_label("Position").fill(f"{zero_s:.0f}")
        tab.page.get_by_label("Speed").select_option("4")
        tab.button("Play").click()
        tab.keys("f", "u")
        tab.page.click("#done")
    expect(tab.page.locator("#differences li")).to_have_count(2)
    found = figures("audit", voyage)["findings"]
    assert (found["tallied"], found["missed"], found["false"]) == (len(two_hauls[1]), 1, 1)
    assert found["miss_rate"]["low"] < 1 / len(two_hauls[1]) < found["miss_rate"]["high"]
    assert "95% interval" in haulwatch("audit", voyage).stdout

    tab.button("Undo").click()
    expect(tab.page.locator("#held")).to_contain_text("final")
    assert "cannot be withdrawn" in haulwatch("withdraw", voyage, 3, status=2).stderr
    assert "all of it has been audited" in tab.server.ask("audit", {"count": 5})[1]
    tab.server.stop()
    assert json.loads((voyage / "trip.json").read_text())["audit"] == found


def test_a_copy_of_the_trip_gives_the_same_draw(stack, voyage, tmp_path):
    drawn = []
    for number in range(4):
        server = Server(stack, shutil.copytree(voyage, tmp_path / str(number)))
        server.answer({"action": "note", "id": 1, "note": number, "correction": "a"})
        server.ask("audit", {"count": 1})
        drawn.append(server.ask("trip")[1]["audit"]["stretches"])
    assert len(drawn[0]) == 1
    assert drawn == drawn[:1] * 4


def test_an_audit_aboard_follows_the_footage_as_it_comes_and_goes(stack, version_1, haul):
    trip = version_1 / "aboard"
    server, content = Server(stack, trip), remuxed(haul[0], version_1 / "haul.ts").read_bytes()
    assert "no haul with footage" in server.ask("audit", {"count": 9})[1]
    fish = open_trip(trip).fish[0]
    zero_s = fish.start_s - fish.trip_s
    add_reels(trip, content, [zero_s - 4, zero_s + 20], boot_id=fish.boot_id, camera=fish.camera)
    assert server.ask("audit", {"count": 9})[0] == 200
    stretches = server.ask("trip")[1]["audit"]["stretches"]
    assert sorted(round(each["start_s"] + each["first_s"]) for each in stretches) == [0, 20]
    with write_log(trip) as log:
        record_deletions(log, log.find(StoredFile, kind="footage")[:1], Moment(fish.boot_id, zero_s, None, "none"))
    [left] = (n for n, each in enumerate(server.ask("trip")[1]["audit"]["stretches"]) if not each["is_tallied"])
    server.answer({"action": "tally", "stretch": left, "marks_s": "", "correction": "a"})
    found = figures("audit", trip)["findings"]
    assert (found["stretches"], found["false"]) == (1, sum(each.trip_s > 20 for each in open_trip(trip).fish))


def test_a_line_is_audited_from_a_camera_that_has_footage():
    fish = [[Sighting(0, camera, 0, 1, 9, 1) for camera in cameras] for cameras in ("ab", "ab", "a")]
    assert lines_of("ab", fish) == {"a": "a", "b": "a"}
    assert lines_of("ab", fish, preferred="b") == {"a": "b", "b": "b"}


def test_a_fish_at_the_edge_belongs_to_one_stretch():
    ours = {"early": [[-2.0, 1.5]], "late": [[29.0, 33.0]], "false": [[10.0, 12.0]], "next": [[31.0, 34.0]]}
    compared = Stretch("rail", 1, 100, 30, -5, 35, ours).compared([0.5, 20, 30.5, 33, -4.5])
    assert (compared.agreed, compared.missed_s, compared.false) == (1, [20], ["false"])


@pytest.mark.parametrize("share", [0.01, 0.05, 0.3])
@pytest.mark.parametrize("bunching", [1, 50])
def test_the_interval_holds_the_true_share_even_where_misses_come_in_runs(share, bunching):
    rng, held = np.random.default_rng(0), 0
    for _ in range(400):
        totals = rng.poisson(2.5, 20)
        found = share_of(rng.binomial(totals, rng.beta(share * bunching, (1 - share) * bunching, 20)), totals)
        held += found.low <= share <= found.high
    assert held / 400 >= 0.93
