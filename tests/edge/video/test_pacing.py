import pytest

from haulwatch.video.timing import Pace


@pytest.mark.parametrize(("fps", "due"), [(5, 50), (10, 75), (15, 75), (25, 75), (30, 75), (60, 75)])
def test_the_rate_is_the_same_at_any_higher_frame_rate(fps, due):
    pace = Pace(1 / 7.5)
    assert sum(pace.is_due(index / fps) for index in range(10 * fps)) == pytest.approx(due, abs=1)


def test_no_interval_takes_every_frame():
    pace = Pace(0)
    assert all(pace.is_due(time_s) for time_s in (1, 1, 1.001, 5))
