"""Trials of a runner: that it computes what the bundle's maker computed, and how fast."""

import time

import numpy as np

from haulwatch.formats.bundle import Bundle, Precision
from haulwatch.inference.runner import Outputs, Runner, RunnerFault

# INT8 rounds differently from one processor to the next. A broken runtime is out by far more than any of these.
TOLERANCE: dict[Precision, float] = {"fp32": 0.005, "fp16": 0.05, "int8": 0.1}


def largest_difference(got: Outputs, wanted: Outputs) -> float:
    """Scores are compared as they are, and larger values as shares of their output's largest."""
    return float(np.max([np.abs(a - b).max() / max(1, np.abs(b).max()) for a, b in zip(got, wanted, strict=True)]))


def prove(runner: Runner, bundle: Bundle) -> None:
    """The self-test. Raises RunnerFault unless the stored outputs come out at each batch size and place in it.

    A GPU picks its kernels by batch size, so it is tried at every one. The CPU is tried at the ends.
    """
    graph = runner.graph
    images, answers = bundle.known_answers(graph.net, graph.precision)
    sizes = [size for size in range(1, graph.max_batch + 1) if runner.on_gpu or size in (1, 2, graph.max_batch)]
    for size in sizes:
        rows = (np.arange(size) + size) % len(images)
        difference = largest_difference(runner.run(images[rows]), [answer[rows] for answer in answers])
        if difference > TOLERANCE[graph.precision]:
            raise RunnerFault(f"it fails the self-test: its outputs are off by {difference:.2g} at batch size {size}")


def images_a_second(runner: Runner, batch: np.ndarray, seconds: float = 0.3) -> float:
    """With the next batch always waiting, as in the pipeline."""
    runner.run(batch)
    started, running, batches = time.perf_counter(), runner.submit(batch), 1
    while time.perf_counter() - started < seconds:
        waiting = runner.submit(batch)
        running.result()
        running, batches = waiting, batches + 1
    running.result()
    return batches * len(batch) / (time.perf_counter() - started)
