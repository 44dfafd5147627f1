import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from haulwatch.reports import catch_sheet
from haulwatch.reports.catch_sheet import CatchSheet
from haulwatch.trip.catch import read_catch
from haulwatch.trip.current import Follower, altered_tables, write_current
from haulwatch.trip.reading import scratch_log
from tests.scenes import LANDED, THROWN, Thing, add, config_of, observe

STARTS_S = (0, 3.3, 9.1, 12.2, 19.4, 23.9, 26.5, 34.8, 40.1)


@settings(max_examples=6)
@given(st.lists(st.booleans(), min_size=9, max_size=9), st.sampled_from([2, 5, 300]))
def test_a_sheet_that_follows_amendments_and_merges_is_the_one_written_afresh(tmp_path_factory, thrown, tail_rows):
    things = [
        Thing(THROWN if is_thrown else LANDED, start_s, (3, 7), n % 3, x=300 + 400 * (n % 2))
        for n, (is_thrown, start_s) in enumerate(zip(thrown, STARTS_S, strict=True))
    ]
    seen = [each for camera in ("fore", "aft") for each in observe(things, camera, (-1, 50), fps=8)]
    followed, afresh = tmp_path_factory.mktemp("followed"), tmp_path_factory.mktemp("afresh")
    with scratch_log() as log, pytest.MonkeyPatch.context() as patch:
        patch.setattr(catch_sheet, "TAIL_ROWS", tail_rows)
        sheet, follower = CatchSheet(followed), Follower(log)
        for each in sorted(seen, key=lambda each: each.end_s):
            add(log, [each], config_of("fore", "aft"))
            write_current(log, news := follower.news())
            if news.is_whole or not sheet.can_take(news.catch):
                sheet.write(read_catch(log), log)
            else:
                sheet.extend(news.catch)
        CatchSheet(afresh).write(read_catch(log), log)
        assert len(read_catch(log).fish) == len(things)
        assert altered_tables(log) == []
    assert {path.name: path.read_bytes() for path in followed.iterdir()} == {
        path.name: path.read_bytes() for path in afresh.iterdir()
    }
