"""The speed of a real replay, stage by stage, and of each runtime by itself."""

import platform
import tempfile
import time
from array import array
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from haulwatch.formats.bundle import Bundle
from haulwatch.formats.config import Config, DecoderSetting, InferenceSettings
from haulwatch.formats.terms import Decoder
from haulwatch.inference.model import open_model
from haulwatch.inference.runner import RunnerFault
from haulwatch.inference.runtimes import choices, proven_runner
from haulwatch.inference.trials import images_a_second
from haulwatch.replay.finding import Found
from haulwatch.replay.recordings import Recording
from haulwatch.replay.replaying import replay
from haulwatch.system.hardware import describe_hardware, jetson_facts, mean_power_draw_w, peak_memory_mb
from haulwatch.video.decoder_choice import DecoderChoice
from haulwatch.video.files import VideoFile

STAGES = ("decode", "scale", "detector", "track", "classifier", "log")
# Cameras cannot wait, so they are given only this share of what replay manages.
LIVE_LOAD = 0.7


def bench(video: Path, bundle: Bundle, config: Config) -> dict[str, Any]:
    """Replays `video` into a scratch trip. Latency runs from a frame's decoding to the end of its tracking."""
    # A camera cannot be skimmed, and this says how many of those a machine can watch.
    tracking = config.tracking.model_copy(update={"briefest_s": 0})
    config = config.model_copy(update={"cameras": config.cameras[:1], "tracking": tracking})
    with VideoFile(video) as file:
        # This also has the decoder's trial over before anything is timed.
        (width, height), video_fps = next(file.frames(decoder=config.cameras[0].decoder)).size, file.fps
    decoding, decode_only_fps = _time_decoding(video, config.cameras[0].decoder)
    others = (
        {} if decoding.decoder == Decoder.SOFTWARE else {"software_decode_fps": _time_decoding(video, "software")[1]}
    )
    latencies_s = array("f")
    with open_model(bundle, config.inference) as model, tempfile.TemporaryDirectory() as trip:
        for runner in model.runners:
            runner.stopwatch.seconds.clear()
        with mean_power_draw_w() as power_w:
            result = replay(
                Found([Recording(video)]),
                model,
                config,
                Path(trip),
                on_frame=lambda frame: latencies_s.append(time.perf_counter() - frame.arrived_s),
            )
        busy_s = result.stopwatch.seconds | {r.graph.net: r.stopwatch.seconds[r.graph.net] for r in model.runners}
    return {
        "video": f"{video.name}, {width} x {height} at {video_fps:.4g} fps",
        "frames": result.frames,
        "fps": round(result.fps, 1),
        "decode_only_fps": decode_only_fps,
        **others,
        "cameras": int(LIVE_LOAD * result.fps / video_fps),
        "stage_ms_a_frame": {
            stage: round(1000 * busy_s[stage] / result.frames, 3) for stage in STAGES if stage in busy_s
        },
        "latency_ms": {f"p{rank}": round(1000 * float(np.percentile(latencies_s, rank)), 1) for rank in (50, 95, 99)},
        "peak_memory_mb": round(peak_memory_mb()),
        **({"power_w": power_w} if power_w else {}),
        "hardware": describe_hardware(),
        **jetson_facts(),
        "runtime": model.description,
        "runtime_reason": model.reason,
        "decoder": str(decoding),
        "versions": {"haulwatch": version("haulwatch"), "python": platform.python_version(), "av": version("av")},
        "bundle_sha256": bundle.sha256,
        **compare_runtimes(bundle, config.inference),
    }


def _time_decoding(video: Path, decoder: DecoderSetting) -> tuple[DecoderChoice, float]:
    """What did the decoding, and its frames a second."""
    with VideoFile(video, alone=True) as file:
        started = time.perf_counter()
        frames = sum(1 for _ in file.frames(decoder=decoder))
        return file.decoding, round(frames / (time.perf_counter() - started), 1)


def compare_runtimes(bundle: Bundle, settings: InferenceSettings) -> dict[str, Any]:
    """Images a second by batch size, each net alone on the machine, for all that the settings allow."""
    rates, unavailable = {}, {}
    for net in bundle.manifest.nets:
        for choice in choices(bundle, net, settings):
            try:
                with proven_runner(bundle, net, choice, settings) as runner:
                    images = bundle.known_answers(net, choice.precision)[0]
                    sizes = [2**power for power in range(runner.graph.max_batch.bit_length())]
                    rates[f"{net} {choice.runtime} {choice.precision}"] = {
                        f"batch_{size}": round(images_a_second(runner, np.resize(images, (size, *images.shape[1:]))))
                        for size in sizes
                    }
            except RunnerFault as fault:
                unavailable[choice.runtime] = str(fault)
    return {"unavailable": unavailable, "images_a_second": rates}
