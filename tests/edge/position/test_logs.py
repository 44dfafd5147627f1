"""A track from each kind of file that a plotter or a logger leaves."""

import pytest

from haulwatch.errors import HaulwatchError
from haulwatch.position.logs import read_logs

RMC = "$GPRMC,140500,A,5730.000,N,15215.000,W,3.0,0.0,010327,,"
GPX = """<?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/1">
<wpt lat="1" lon="1"><time>2027-03-01T14:00:00Z</time></wpt>
<trk><trkseg><trkpt lat="57.5" lon="-152.25"><time>2027-03-01T14:05:00Z</time></trkpt></trkseg></trk></gpx>"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.csv", f'timestamp,raw_data\n2027-03-01T14:05:00Z,"{RMC}"\n'),
        ("log.Raw", f"03/01/2027,14:05:00.123,{RMC}\n"),
        ("track.GPX", GPX),
        (
            "track.csv",
            "Time,LATITUDE,N/S,LONGITUDE,E/W\n2027-03-01 14:05,57.5,N,152.25,W\n2027-03-01 14:06,0,N,0.0,E\n",
        ),
        ("track.csv", "Time (UTC-9),Lat (N),Lon (W)\n2027-03-01 05:05,57.5,152.25\n2027-03-01 05:06,NaN,NaN\n"),
        ("track.csv", "Time (UTC),Time (local),lat,lon\n2027-03-01 14:05,2027-03-01 05:05,57.5,-152.25\n"),
        ("track.csv", "time,lat,lon\n2027-03-01T05:05:00-09:00,57.5,-152.25\n"),
        ("track.csv", "Trip 4\n\nDate;Time (UTC);Latitude;Longitude\n2027-03-01;14:05:00;57,5;-152,25\n;;;\n"),
        ("track.csv", "LONGITUDE,LATITUDE,Timestamp\n152°15.0'W,57° 30' 00\" N,1803909900\n"),
    ],
)
def test_each_gives_the_same_fix(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    [fix] = read_logs([tmp_path])
    assert (fix.latitude, fix.longitude, fix.utc.isoformat()) == (57.5, -152.25, "2027-03-01T14:05:00+00:00")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("track.csv", "time,lat,lon\n01/03/2027 14:05,57.5,-152.25\n", "line 2.*year first"),
        ("track.csv", "time,lat,lon\n2027-03-01 14:05,5730.0,15215.0\n", "line 2.*latitude"),
        ("track.csv", "Time (local),lat,lon\n2027-03-01 05:05,57.5,-152.25\n", "should be in UTC"),
        ("track.gpx", GPX[:150], "GPX"),
        ("track.kml", "", r"these are read: \.csv"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(HaulwatchError, match=cause):
        read_logs([tmp_path])


def test_a_track_that_its_logger_never_closed_is_used_as_far_as_it_goes(tmp_path, capsys):
    (tmp_path / "track.gpx").write_text(GPX.replace("</trkseg></trk></gpx>", '<trkpt lat="57.6" lon="-15'))
    assert [(fix.latitude, fix.longitude) for fix in read_logs([tmp_path])] == [(57.5, -152.25)]
    assert "breaks off after 2027-03-01 14:05:00" in " ".join(capsys.readouterr().err.split())
