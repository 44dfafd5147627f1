"""A file's frames on their way to the pipeline, in batches that are read ahead."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from haulwatch.system.process import Stopwatch
from haulwatch.video.frames import Break, Frame

# Some seven batches of decoded frames are held at once, so batches shrink as pictures grow.
MAX_BATCH_PIXELS = 6 * 1280 * 720
MAX_BATCH_FRAMES = 16
BATCHES_AHEAD = 3
Item = TypeVar("Item")


def in_batches(frames: Iterator[Frame | Break], stopwatch: Stopwatch) -> Iterator[list[Frame | Break]]:
    while True:
        with stopwatch.timing("decode"):
            batch = list(islice(frames, 1))
            if batch and isinstance(batch[0], Frame):
                batch += islice(frames, max(min(MAX_BATCH_PIXELS // math.prod(batch[0].size), MAX_BATCH_FRAMES) - 1, 0))
        if not batch:
            return
        yield batch


def read_ahead(batches: Iterator[list[Item]]) -> Generator[list[Item], None, None]:
    """The same batches, which must not be empty. Close this generator before closing what they are read from."""
    with ThreadPoolExecutor(1, "decode") as reader:

        def read_batch() -> list[Item]:
            return next(batches, [])

        waiting = deque(reader.submit(read_batch) for _ in range(BATCHES_AHEAD))
        while batch := waiting.popleft().result():
            waiting.append(reader.submit(read_batch))
            yield batch
