"""How fast a runner is."""

import time

import numpy as np

from edge.inference.runner import Runner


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
