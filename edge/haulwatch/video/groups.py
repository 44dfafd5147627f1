"""A key frame with the pictures that depend on it. Such a group can be left undecoded, and the rest never know."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import av
import numpy as np

from haulwatch.video.health import LONGEST_STEP_S
from haulwatch.video.timing import EARLY_S

# A second's worth at 60 fps. A group may be of any length.
KEPT_PACKETS = 60


@dataclass
class PictureGroup:
    """`stamps_s` are those of its pictures as they are stored, so the key frame's comes first.

    Only its `first_packets` are kept.
    """

    first_packets: list[av.Packet] = field(default_factory=list)
    stamps_s: list[float] = field(default_factory=list)

    @property
    def key(self) -> av.Packet:
        return self.first_packets[0]

    def opening(self, seconds: float) -> list[av.Packet]:
        """What must be decoded to see that far into it."""
        is_enough = np.subtract(self.stamps_s, self.stamps_s[0]) >= seconds - EARLY_S
        return self.first_packets[: int(is_enough.argmax()) + 1 if is_enough.any() else None]

    def leads_to(self, later: "PictureGroup") -> bool:
        """Whether the two stand alone, and its pictures run steadily up to the later one's."""
        steps_s = np.diff([*np.sort(self.stamps_s), later.stamps_s[0]])
        are_closed = all(each.key.is_keyframe and each.stamps_s[0] == min(each.stamps_s) for each in (self, later))
        return are_closed and bool(((steps_s > 0) & (steps_s <= LONGEST_STEP_S)).all())


def _stamp_s(packet: av.Packet) -> float:
    """Not a number for one that cannot be gone by."""
    is_plain = packet.pts is not None and packet.time_base and not (packet.is_corrupt or packet.is_discard)
    return (packet.pts or 0) * float(packet.time_base or 0) if is_plain else np.nan


def groups_in(packets: Iterable[av.Packet]) -> Iterator[PictureGroup]:
    group = None
    for packet in (each for each in packets if each.size):
        if group is None or packet.is_keyframe:
            yield from [group] if group else []
            group = PictureGroup()
        if len(group.first_packets) < KEPT_PACKETS:
            group.first_packets.append(packet)
        group.stamps_s.append(_stamp_s(packet))
    yield from [group] if group else []


def runs_in(packets: Iterable[av.Packet], skipped: Container[int]) -> Iterator[PictureGroup | Iterator[av.Packet]]:
    """Each group whose key frame has a `skipped` timestamp, and each run of packets between. Use each up in turn."""
    is_skipped = False

    def skips(packet: av.Packet) -> bool:
        nonlocal is_skipped
        is_skipped = packet.pts in skipped if packet.is_keyframe else is_skipped
        return is_skipped

    for is_left_out, run in groupby(packets, skips):
        if is_left_out:
            yield from groups_in(run)
        else:
            yield with_an_end(run)


def with_an_end(packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
    """An empty packet makes a decoder give up the pictures that it holds."""
    last = None
    for last in packets:
        yield last
    if last and last.size:
        end = av.Packet()
        end.stream, end.time_base = last.stream, last.time_base
        yield end
