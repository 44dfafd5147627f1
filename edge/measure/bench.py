"""The speed of a real replay, stage by stage."""

import platform
import tempfile
import time
from array import array
from pathlib import Path
from typing import Any

import numpy as np

from edge.bundle import Bundle
from edge.capture.files import VideoFile
from edge.config import Config
from edge.inference.model import open_model
from edge.inference.onnx_runtime import usable_cores
from edge.measure.hardware import describe_hardware, peak_memory_mb
from edge.replay import replay

STAGES = ("decode", "scale", "detector", "track", "classifier", "log")


def bench(video: Path, bundle: Bundle, config: Config) -> dict[str, Any]:
    """Replays `video` into a scratch trip. Latency runs from a frame's decoding to the end of its tracking."""
    config = config.model_copy(update={"cameras": config.cameras[:1]})
    with VideoFile(video) as file:
        started = time.perf_counter()
        decoded = sum(1 for _ in file.frames())
        decode_only_s, fps = time.perf_counter() - started, file.fps
    latencies_s = array("f")
    with open_model(bundle, config.inference) as model, tempfile.TemporaryDirectory() as trip:
        result = replay(
            [video],
            model,
            config,
            Path(trip),
            lambda frame: latencies_s.append(time.perf_counter() - frame.arrived_s),
        )
        busy_s = result.stopwatch.seconds | {runner.graph.net: runner.busy_s for runner in model.runners}
    return {
        "video": video.name,
        "frames": result.frames,
        "fps": round(result.frames / result.seconds, 1),
        "decode_only_fps": round(decoded / decode_only_s, 1),
        "times_real_time": round(result.frames / result.seconds / fps, 1),
        "stage_ms_a_frame": {
            stage: round(1000 * busy_s[stage] / result.frames, 3) for stage in STAGES if stage in busy_s
        },
        "latency_ms": {f"p{rank}": round(1000 * float(np.percentile(latencies_s, rank)), 1) for rank in (50, 95, 99)},
        "peak_memory_mb": round(peak_memory_mb()),
        "hardware": describe_hardware(usable_cores()),
        "runtime": model.description,
        "python": platform.python_version(),
    }
