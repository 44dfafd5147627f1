from hypothesis import given
from hypothesis import strategies as st

from haulwatch.video.fingerprint import PACKETS_A_MARK, Fingerprint

PACKETS = [number.to_bytes(4, "big") for number in range(100)]


@given(st.integers(PACKETS_A_MARK + 1, 100), st.integers(1, 4))
def test_a_copy_cut_anywhere_is_within_the_whole(count, torn_to):
    part = [*PACKETS[: count - 1], PACKETS[count - 1][:torn_to]]
    assert Fingerprint.of(part).is_within(Fingerprint.of(PACKETS))


@given(st.integers(0, 100 - PACKETS_A_MARK - 1))
def test_videos_that_only_begin_alike_are_different(shared_packets):
    other = Fingerprint.of(PACKETS[:shared_packets] + [b"other"] * (100 - shared_packets))
    assert not other.is_within(Fingerprint.of(PACKETS))
    assert not Fingerprint.of(PACKETS).is_within(other)
