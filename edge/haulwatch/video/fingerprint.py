"""Knowing a video again under another name, in another container, or cut short."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import av

PACKETS_A_MARK = 16
MARK_BYTES = 8


@dataclass(frozen=True)
class Fingerprint:
    """The running hash of the compressed pictures, noted every few packets and at the end."""

    marks: bytes

    @classmethod
    def of(cls, packets: Iterable[Any]) -> "Fingerprint":
        digest, marks, count = hashlib.sha256(), bytearray(), 0
        with suppress(av.FFmpegError):
            for packet in packets:
                if memoryview(packet).nbytes:
                    if count and count % PACKETS_A_MARK == 0:
                        marks += digest.digest()[:MARK_BYTES]
                    digest.update(packet)
                    count += 1
        return cls(bytes(marks + digest.digest()[:MARK_BYTES]))

    @property
    def head(self) -> bytes:
        """The same for any two that may be related."""
        return self.marks[:MARK_BYTES]

    @property
    def mark(self) -> str:
        """How a bundle names footage that it was trained on."""
        return self.head.hex()

    def is_within(self, other: "Fingerprint") -> bool:
        """Whether this is `other`, or its beginning. A cut spoils the last mark."""
        intact = self.marks[:-MARK_BYTES]
        return self == other or (bool(intact) and other.marks[:-MARK_BYTES].startswith(intact))

    def is_a_copy_of(self, other: "Fingerprint") -> bool:
        """Either may have been cut short."""
        return self.is_within(other) or other.is_within(self)
