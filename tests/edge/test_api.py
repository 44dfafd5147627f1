import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas
import pytest

import haulwatch
from haulwatch.demo.showing import BUNDLE, CONFIG
from tests.commands import read_csv
from tests.videos import remuxed


def test_a_trips_records_go_straight_into_pandas(version_1):
    trip, rows = haulwatch.open_trip(str(version_1 / "replayed")), read_csv(version_1 / "replayed/catch.csv")
    fish, hauls, gaps = map(pandas.DataFrame, (trip.fish, trip.hauls, trip.gaps))
    assert (trip.vessel, list(fish.id), list(fish.label)) == (
        "Drawn vessel",
        *([r[n] for r in rows] for n in ("id", "label")),
    )
    assert fish.groupby("outcome").size().to_dict() == {"aboard": 5, "dropped": 3, "unknown": 1}
    assert (fish.utc.max() - fish.utc.min()).total_seconds() == pytest.approx(fish.trip_s.max() - fish.trip_s.min())
    assert (list(hauls.haul), list(hauls["count"])) == ([1, 2], [6, 3])
    assert gaps[gaps.cause == haulwatch.Cause.NO_FOOTAGE].seconds.sum() == 44
    assert f"{fish.outcome[0]}," in fish.to_csv()


def test_counting_from_code_gives_replays_fish_and_leaves_the_process_alone(haul, trip):
    before = sys.getswitchinterval(), gc.get_freeze_count()
    counted = list(haulwatch.count_video(haul[0], BUNDLE, CONFIG))
    assert counted == [replace(fish, still=None, clip=None) for fish in haulwatch.open_trip(trip).fish]
    assert (sys.getswitchinterval(), gc.get_freeze_count()) == before


def test_counting_may_stop_at_the_first_fish(haul):
    counting = haulwatch.count_video(haul[0], BUNDLE, CONFIG)
    assert next(counting).label == haul[1][0].species
    counting.close()


def test_a_short_count_is_never_silent(haul, tmp_path):
    content, gaps = remuxed(haul[0], tmp_path / "haul.mkv").read_bytes(), []
    (tmp_path / "haul.mkv").write_bytes(content[: len(content) // 2])
    with pytest.raises(haulwatch.HaulwatchError, match="damaged file"):
        list(haulwatch.count_video(tmp_path / "haul.mkv", BUNDLE))
    assert list(haulwatch.count_video(tmp_path / "haul.mkv", BUNDLE, on_gap=gaps.append))
    assert [(gap.cause, gap.end_s) for gap in gaps] == [("damaged file", pytest.approx(16, abs=0.1))]


def test_faults_are_of_the_one_type(haul, tmp_path):
    for call in (
        lambda: haulwatch.open_trip(tmp_path),
        lambda: haulwatch.open_trip(haul[0]),
        lambda: list(haulwatch.count_video(tmp_path / "absent.mp4", BUNDLE)),
        lambda: list(haulwatch.count_video(CONFIG, BUNDLE)),
        lambda: list(haulwatch.count_video(haul[0], tmp_path)),
    ):
        with pytest.raises(haulwatch.HaulwatchError):
            call()


def test_the_manuals_example_counts_every_fish_of_a_trip_with_no_gaps(trip):
    example = (Path(__file__).parents[2] / "docs/python.md").read_text().split("```python")[1].split("```")[0]
    exec(example.replace('"TRIP"', repr(str(trip))), names := {})
    assert names["catch"].value_counts(dropna=False).sum() == sum(fish.catch for fish in names["trip"].fish) > 0


def test_counting_may_go_on_in_another_thread(haul, trip):
    first = next(counting := haulwatch.count_video(haul[0], BUNDLE, CONFIG))
    with ThreadPoolExecutor() as pool:
        assert len([first, *pool.submit(list, counting).result()]) == len(haulwatch.open_trip(trip).fish)


def test_a_path_that_the_system_refuses_is_a_fault_of_the_same_type():
    with pytest.raises(haulwatch.HaulwatchError, match="too long"):
        haulwatch.open_trip("x" * 300)
    with pytest.raises(haulwatch.HaulwatchError, match="too long"):
        next(haulwatch.count_video("x" * 300, BUNDLE))
