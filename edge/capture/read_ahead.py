"""Decoding on a thread of its own, a bounded distance ahead of the pipeline."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def read_ahead(items: Iterator[Item], batch_size: int, depth: int = 2) -> Generator[list[Item], None, None]:
    """Batches of `items`, in order. Close the generator before closing what `items` reads from."""
    with ThreadPoolExecutor(1, "decode") as reader:

        def read_batch() -> list[Item]:
            return list(islice(items, batch_size))

        waiting = deque(reader.submit(read_batch) for _ in range(depth))
        while batch := waiting.popleft().result():
            waiting.append(reader.submit(read_batch))
            yield batch
