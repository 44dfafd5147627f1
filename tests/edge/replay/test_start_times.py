import shutil
from datetime import datetime, timezone
from itertools import pairwise, zip_longest

import pytest

from haulwatch import open_trip
from haulwatch.demo.haul import draw_haul
from haulwatch.errors import HaulwatchError
from haulwatch.formats.times import utc_text, zone_named
from haulwatch.position.logs import read_logs
from haulwatch.position.nmea import ROLL_OVER, Fix
from haulwatch.position.track import by_time
from haulwatch.replay.dating import dated
from haulwatch.replay.finding import find_footage
from haulwatch.replay.names import read_name, time_pattern
from haulwatch.replay.recordings import Recording
from haulwatch.replay.survey import Survey, survey
from haulwatch.video.fingerprint import Fingerprint
from tests.commands import haulwatch, replay
from tests.videos import numbered_video, pieces

WANTED_S = datetime(2027, 3, 1, 14, 5, tzinfo=timezone.utc).timestamp()


def start_of(path, zone=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        numbered_video(path, [0, 100])
    return dated([survey(Recording(path), "rail")], zone and zone_named(zone), print)[0].unix_s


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
        "20270301T050500-0900.mp4",
        "2027-03-01_05.05.00-0900.mp4",
        "2027-03-01 05.05.00 UTC-9.mp4",
        "Rail 2027-03-01 at 2.05.00\u202fPM.mp4",
        "2027-03-01_02-05-00pm.mp4",
        "2027-03-01 - 14-05-00.mp4",
        "rail_1803909900.mp4",
        "1803909900000.mp4",
        "270301_140500.mp4",
        "2027-03-01_01_14-05-00.mp4",
        "2027-03-01 02.05.00 p.m..mp4",
        "192.168.1.64_01_20270301140500000.mp4",
        "2027-03-01/001/dav/14/14.05.00-14.10.00[R][0@0][0].mp4",
        "2027-03-01/0/dav/14/1/0/2129/14.05.00-14.10.00[R][0@0][0].mp4",
        "Mp4Record/2027-03-01/RecM02_DST20270301_140500_141000_6732828_983366.mp4",
        "20270301/14/20270301_140000_A1B2_ACCC8E012345/20270301_14/20270301_140500_3F2A.mkv",
        "recordings/2027-03-01/14/rail/05.00.mp4",
        "2027-03/01/14/rail/05.00.mp4",
        "2027/03/01/rail/14/05-00.mp4",
        "events/1/27/03/01/14/05/00/1234-video.mp4",
    ],
)
def test_recorders_names_are_read(tmp_path, name):
    assert start_of(tmp_path / name) == WANTED_S


@pytest.mark.parametrize(
    "name",
    [
        "GOPR1234.mp4",
        "201106111210_1.mp4",
        "202703011405_10.mp4",
        "2027-03-01/0001.mp4",
        "20270301_140500/7.mp4",
        "01-03-2027 14.05.00.mp4",
        "20000101_000500.mp4",
        "20271341_140500.mp4",
        "2027-03-01/GH010123.MP4",
        "export_2027-03-05/01-03-2027 14.05.00.mp4",
        "2027-03-01/MVI_001234.mp4",
        "2027-03-01/14/01/05.00.mp4",
        "events/1/2027-03-01/1234/1234-video.mp4",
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


def series(folder, names, seconds=10, written=(), zone=None, pattern=None):
    """The start of each file, from 14:05, and what was noted."""
    files, notes = [], []
    for name, written_s in zip_longest(names, written):
        path, stated_s = folder / name, None if written_s is None else WANTED_S + written_s
        facts = (
            read_name(path, pattern and time_pattern(pattern)),
            Fingerprint(name.encode()),
            15,
            15 * seconds,
            seconds,
        )
        files.append(Survey(Recording(path), "rail", "rail", *facts, written_s=stated_s))
    found = dated(files, zone and zone_named(zone), notes.append)
    return [each.unix_s and each.unix_s - WANTED_S for each in found], " ".join(notes)


def test_serial_numbers_are_not_times(tmp_path):
    names = [f"2027-03-01/0001{n}.mp4" for n in (23, 24, 25)]
    assert series(tmp_path, names)[0] == [None] * 3
    starts_s, notes = series(tmp_path, ["2027-03-01/000123.mp4", "2027-03-01/000137.mp4"], written=[0, 3300])
    assert starts_s == [0, 3300]
    assert "serial number" in notes


def test_a_gopros_chapters_follow_one_another(tmp_path):
    names = ["GH010123.MP4", "GH020123.MP4", "GH030123.MP4", "GH010124.MP4"]
    assert series(tmp_path, names, written=[0, 0, 0, 600])[0] == [0, 10, 20, 600]
    for name in names:
        (tmp_path / name).touch()
    assert [each.path.name for each in find_footage([tmp_path]).recordings] == names


def test_a_zone_that_some_containers_show_holds_for_the_whole_series(tmp_path):
    names = [f"20270301_0505{n}0.mp4" for n in range(3)]
    assert series(tmp_path, names, written=[0, None, 20]) == ([0, 10, 20], "")
    assert "different times" in series(tmp_path, names, written=[77, 88, 99])[1]


def test_frigates_folders_are_in_utc_whatever_the_zone(tmp_path):
    assert series(tmp_path, ["recordings/2027-03-01/14/rail/05.00.mp4"], zone="-09:00")[0] == [0]


@pytest.mark.parametrize("first", range(4))
def test_files_across_the_autumn_clock_change_keep_their_order(tmp_path, first):
    names = [f"20271107_{at}00.mp4" for at in ("0045", "0110", "0135", "0100", "0125", "0150", "0215")][first:]
    starts_s, _ = series(tmp_path, names, seconds=1500, zone="America/Anchorage")
    assert {later - earlier for earlier, later in pairwise(starts_s)} == {1500}


def test_a_pattern_keeps_one_cameras_files_together_though_their_names_overlap(haul, tmp_path):
    draw_haul(other := tmp_path / "other.mp4", seed=5, seconds=12)
    (tmp_path / "in").mkdir()
    for video, second in ((haul[0], "00"), (other, "04")):
        shutil.copy(video, tmp_path / f"in/rail_01-03-2027_14-05-{second}.mp4")
    replay(tmp_path / "in", "--time-pattern", "%d-%m-%Y_%H-%M-%S", out=tmp_path / "trip", status=None)
    assert {each.camera for each in open_trip(tmp_path / "trip").fish} == {"rail"}


def test_a_pattern_reads_any_other_spelling(haul, tmp_path):
    assert series(tmp_path, ["01-03-27/cam 2/2.05 pm.mp4"], pattern="%d-%m-%y/*/%I.%M %p")[0] == [0]
    shutil.copy(haul[0], tmp_path / "01-03-2027 14.05.00.mp4")
    assert "give --time-pattern" in haulwatch("replay", tmp_path, "--plan").stdout
    assert (
        "2027-03-01T14:05:00Z" in haulwatch("replay", tmp_path, "--plan", "--time-pattern", "%d-%m-%Y %H.%M.%S").stdout
    )
    assert "year, month" in haulwatch("replay", tmp_path, "--plan", "--time-pattern", "%H.%M", status=2).stderr
