import os
import shutil
import socket
import subprocess
import threading
import time
from datetime import datetime, timezone

import pytest

from haulwatch.formats.config import GpsSettings
from haulwatch.position.clock import Clock
from haulwatch.position.nmea import ROLL_OVER, read_fixes
from haulwatch.position.receiver import Receiver, whole_lines
from tests.rtsp import free_port, wait_until

NOW = datetime(2027, 6, 1, 12, tzinfo=timezone.utc)


def sentence(body):
    checksum = 0
    for byte in body.encode():
        checksum ^= byte
    return f"${body}*{checksum:02X}\r\n".encode()


def rmc(time_of_day="235959", status="A", mode="A"):
    return sentence(f"GNRMC,{time_of_day},{status},5730.000,S,15215.000,W,1.0,90.0,010627,,,{mode}")


def test_the_date_is_carried_over_midnight():
    fixes = read_fixes([rmc(), sentence("GPGGA,000001,5730.000,S,15215.000,W,1,08,1.0,3.0,M,0.0,M,,")])
    assert [(fix.latitude, fix.longitude, f"{fix.utc:%d %H%M%S}") for fix in fixes] == [
        (-57.5, -152.25, "01 235959"),
        (-57.5, -152.25, "02 000001"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        rmc(status="V"),
        rmc(mode="E"),
        rmc(mode="S"),
        rmc().replace(b"5730", b"5731"),
        rmc()[:45],
        sentence("GPGLL,9930.0,N,15215.0,W,120000,A"),
        sentence("GPGGA,1"),
        sentence("GPZDA,120001.00"),
        sentence("GNGNS,235959,5730.000,S,15215.000,W,NN,08,1.0,3.0,0.0,,"),
        sentence("GPGLL,5730.0,S,15215.0,W,015959,A"),
        b"\xff\0$",
    ],
)
def test_what_the_receiver_does_not_vouch_for_is_no_fix(line):
    assert len(list(read_fixes([rmc(), line]))) == 1


@pytest.mark.parametrize(
    ("name", "latitude", "longitude", "days"),
    [
        ("ait250", 52.7000, 5.2928, {"2009-08-01"}),
        ("april6_2019", 48.4833, 0.3667, {"2019-04-07"}),
        ("beidou-gb", 31.2480, 121.5874, {"2015-03-02"}),
        ("boat-gll-zda", 60.0757, 23.5293, set()),
        ("boat-with-ais", 53.1802, 5.4284, {"2014-04-16"}),
        ("garmin48", -45.4576, 167.1527, {"2001-06-06"}),
        ("gp-320fw-2019-04-06-overflow", 48.1500, 11.5847, {"2019-04-06"}),
        ("gp-320fw-2019-04-07-coldboot", 48.1500, 11.5847, {"2019-04-07"}),
        ("neo-m8n", 44.0690, -121.3142, {"2015-03-18"}),
    ],
)
def test_real_receivers_logs(shared, name, latitude, longitude, days):
    fixes = list(read_fixes((shared / f"formats/nmea/{name}.nmea").read_bytes().splitlines()))
    assert fixes
    assert all((fix.latitude, fix.longitude) == pytest.approx((latitude, longitude), abs=0.011) for fix in fixes)
    assert {fix.day.isoformat() for fix in fixes if fix.day} == days
    assert [fix.time_of_day for fix in fixes] == sorted(fix.time_of_day for fix in fixes)


def test_gns_is_a_fix_and_a_short_year_is_of_this_century():
    gns = sentence("GNGNS,120002,5730.000,S,15215.000,W,AN,08,1.0,3.0,0.0,,")
    fixes = list(read_fixes([gns, sentence("GPZDA,120002,01,06,27,,"), gns]))
    assert (fixes[-1].latitude, fixes[-1].utc) == (-57.5, NOW.replace(second=2))


@pytest.mark.parametrize("missing", [None, 0, 3])
def test_positions_in_local_time_do_not_move_the_clock(missing):
    lines = []
    for second in range(6):
        lines += [rmc(f"12000{second}")] * (second != missing)
        lines += [sentence(f"GPGLL,5730.0,S,15215.0,W,14000{second},A")]
    assert [f.utc.hour for f in read_fixes(lines) if f.utc] == [12] * (6 - (missing is not None))


@pytest.mark.parametrize("ending", [b"\r\n", b""])
def test_a_sentence_may_be_split_across_datagrams(ending):
    whole = rmc().strip() + ending
    for cut in range(1, len(whole)):
        datagrams = [(whole[:cut], "gps"), (b"$SDDPT,9,0\r\n", "sounder"), (whole[cut:], "gps"), (whole, "gps")]
        assert len(list(read_fixes(whole_lines(datagrams)))) == 2


def test_a_recorded_log_keeps_its_own_pace(tmp_path):
    (tmp_path / "gps.nmea").write_bytes(rmc("120000") + sentence("GPGLL,5730.0,S,15215.0,W") + rmc("120030"))
    clock = Clock("boot")
    with Receiver(GpsSettings(source=str(tmp_path / "gps.nmea")), clock):
        wait_until(lambda: clock.now().utc_trust == "gps")
        time.sleep(0.3)
        assert clock.now().utc < "2027-06-01T12:00:29"


def test_the_clock_says_how_far_it_can_be_trusted():
    times = {"wall": 5.0, "monotonic": 100.0}
    clock = Clock("boot", lambda: times["wall"], lambda: times["monotonic"])

    def after(seconds, wall):
        times.update(monotonic=times["monotonic"] + seconds, wall=wall)
        return clock.now().utc, clock.now().utc_trust

    assert after(0, 5) == (None, "none")
    assert after(1, NOW.timestamp()) == ("2027-06-01T12:00:00.000Z", "system")
    assert after(2, 7) == ("2027-06-01T12:00:02.000Z", "system-held")
    clock.hear(NOW.replace(hour=13) - ROLL_OVER)
    assert after(1, 8) == ("2027-06-01T13:00:01.000Z", "gps")
    assert after(600, NOW.timestamp()) == ("2027-06-01T13:10:01.000Z", "gps-held")


def test_an_old_recorded_log_does_not_set_the_clock():
    clock = Clock("boot", NOW.timestamp, lambda: 1.0)
    clock.hear(NOW.replace(year=2014))
    assert (clock.now().utc[:4], clock.now().utc_trust) == ("2027", "system")


def position_from(source):
    with Receiver(GpsSettings(source=source), Clock("boot")) as receiver:
        fix = wait_until(lambda: receiver.place_at(time.monotonic()), 30)
        assert receiver.place_at(time.monotonic() + 60) is None
    return fix.latitude, fix.longitude


@pytest.fixture
def serial_line():
    controller, device = os.openpty()
    stop = threading.Event()

    def talk():
        while not stop.wait(0.1):
            os.write(controller, rmc(f"{datetime.now(timezone.utc):%H%M%S}"))

    talker = threading.Thread(target=talk, daemon=True)
    talker.start()
    # gpsd gives up root before it opens the device.
    os.fchmod(device, 0o666)
    yield os.ttyname(device)
    stop.set()


def test_a_serial_line(serial_line):
    assert position_from(serial_line) == (-57.5, -152.25)


def test_a_file(tmp_path):
    (tmp_path / "log.nmea").write_bytes(rmc())
    assert position_from(str(tmp_path / "log.nmea")) == (-57.5, -152.25)


def test_tcp_that_drops_the_first_connection():
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            for content in (b"", rmc()):
                with server.accept()[0] as link:
                    link.sendall(content)

        threading.Thread(target=serve, daemon=True).start()
        assert position_from(f"tcp://127.0.0.1:{server.getsockname()[1]}") == (-57.5, -152.25)


@pytest.mark.skipif(shutil.which("gpsd") is None, reason="gpsd is not installed")
def test_a_real_gpsd(serial_line):
    port = free_port()
    with subprocess.Popen(["gpsd", "-N", "-b", "-S", str(port), serial_line]) as gpsd:
        try:
            assert position_from(f"gpsd://127.0.0.1:{port}") == (-57.5, -152.25)
        finally:
            gpsd.kill()
