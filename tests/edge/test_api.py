import gc
import sys
from dataclasses import replace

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
