"""The short form of benchmarks/kills.py, whose trials raise an error at anything that is lost or doubled."""

import pytest

from benchmarks.kills import TRIALS, kill_often


@pytest.mark.live
@pytest.mark.parametrize("name", TRIALS)
def test_kills_at_random_moments_lose_and_double_nothing(name, pytestconfig):
    kills = 3 if pytestconfig.getoption("quick") else 8
    assert kill_often(TRIALS[name][0], kills, seed=0).total() == kills
