from itertools import islice

import pytest

from benchmarks.fuzz import parsers, trials


@pytest.mark.parametrize(
    "name", ["times in names", "NMEA", "unfinished MP4", "sheets of positions", "sheets of labels", "GPX"]
)
def test_it_gives_a_result_or_a_clear_error(tmp_path, name):
    assert any(list(islice(trials(parsers(tmp_path)[name]), 60 if "MP4" in name else 600)))
