import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulwatch.formats.sheets import box_in, number_in, whole_number_in


@given(st.integers(0, 10**7).filter(lambda n: n % 1000), st.sampled_from([",", ".", "\u00a0", "'", ""]))
def test_a_whole_number_is_read_with_any_thousands_separator(number, mark):
    assert whole_number_in(f"{number:,}".replace(",", mark), "frame") == number


@pytest.mark.parametrize("cell", ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5"])
def test_the_later_mark_is_the_decimal_one(cell):
    assert number_in(cell, "left") == 1234.5


def test_what_could_be_read_two_ways_is_refused():
    with pytest.raises(ValueError, match="two ways"):
        whole_number_in("2,000", "frame")
    with pytest.raises(ValueError, match="thousands"):
        box_in(["1,010", "20", "1,100", "90"], ["left", "top", "right", "bottom"])
