from datetime import datetime, timezone

import pytest

from haulwatch.errors import HaulwatchError
from haulwatch.formats.times import utc_text, zone_named
from haulwatch.position.nmea import ROLL_OVER, Fix, read_logs
from haulwatch.position.track import by_time
from haulwatch.replay.recordings import Recording
from haulwatch.replay.survey import survey
from tests.commands import replay
from tests.videos import numbered_video, pieces

WANTED_S = datetime(2027, 3, 1, 14, 5, tzinfo=timezone.utc).timestamp()


def start_of(path, zone=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        numbered_video(path, [0, 100])
    return survey(Recording(path), "rail", zone and zone_named(zone)).unix_s


@pytest.mark.parametrize(
    "name",
    [
        "ch01_20270301140500.mp4",
        "ch01_20270301140500_20270301141000.mp4",
        "20270301T140500Z-cam2.mp4",
        "Rail 2027-03-01 14.05.00.mp4",
        "2027-03-01T05-05-00-09:00.mp4",
        "20270301T150500+0100.mp4",
        "2027-03-01T05:05:00-0900.mp4",
        "2027-03-01_14.05.00-1410.mp4",
        "2027_03_01_14_05_00_000.mp4",
        "2027-03-01_14-05.mp4",
        "2027-03-01/14-05-00.mp4",
        "20270301/cam1_140500.mp4",
        "2027/03/01/140500.mp4",
        "2027-03-01/14/05.00.mp4",
        "2026-12-24_08-00-00/20270301_140500.mp4",
    ],
)
def test_recorders_names_are_read(tmp_path, name):
    assert start_of(tmp_path / name) == WANTED_S


@pytest.mark.parametrize(
    "name",
    [
        "GOPR1234.mp4",
        "202703011405_10.mp4",
        "2027-03-01/0001.mp4",
        "20270301_140500/7.mp4",
        "01-03-2027 14.05.00.mp4",
        "20000101_000500.mp4",
        "20271341_140500.mp4",
    ],
)
def test_no_time_is_invented(tmp_path, name):
    assert start_of(tmp_path / name) is None


def test_a_name_in_local_time_yields_to_the_container_or_a_stated_zone(haul, tmp_path):
    assert start_of(tmp_path / "a_20270301_050500.mp4", "-09:00") == WANTED_S
    [path] = pieces(haul[0], [tmp_path / "b_20270301_050500.mp4"], [(0, 2)], {"creation_time": "2027-03-01T14:05:00Z"})
    assert start_of(path) == WANTED_S
    [copy] = pieces(haul[0], [tmp_path / "c_20270301_140500.mp4"], [(0, 2)], {"creation_time": "2027-04-09T10:11:12Z"})
    assert start_of(copy) == WANTED_S


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--start", "01/03/2027 14:05", "year first"),
        ("--timezone", "Alaska", "no time zone"),
        ("--nmea", __file__, "no NMEA"),
    ],
)
def test_a_wrong_option_names_its_cause(haul, tmp_path, option, value, cause):
    assert cause in replay(haul[0], option, value, out=tmp_path / "trip", status=2).stderr
    assert not (tmp_path / "trip").exists()


def test_a_folder_of_real_receivers_logs_reads(shared):
    assert len(read_logs([shared / "formats/nmea"])) > len(read_logs([shared / "formats/nmea/neo-m8n.nmea"])) > 0


def test_a_log_with_no_dates_takes_the_one_day_that_fits(shared):
    fixes, morning_s = read_logs([shared / "formats/nmea/boat-gll-zda.nmea"]), WANTED_S - 4 * 3600
    assert utc_text(min(by_time(fixes, morning_s - 600, morning_s))).startswith("2027-03-01T09:5")
    with pytest.raises(HaulwatchError, match="more than one day"):
        by_time(fixes, morning_s - 600, morning_s + 86400)
    with pytest.raises(HaulwatchError, match="--timezone"):
        by_time(fixes, morning_s + 8 * 3600, morning_s + 9 * 3600)


def test_a_rolled_over_week_count_is_put_right():
    wrong = datetime.fromtimestamp(WANTED_S, timezone.utc) - ROLL_OVER
    assert list(by_time([Fix(1, 2, wrong.time(), wrong.date())], WANTED_S, WANTED_S + 5)) == [WANTED_S]
