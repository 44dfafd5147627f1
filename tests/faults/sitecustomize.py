"""Loaded by a daemon under test, to fail what cannot be made to fail for real. Files in $FAULTS switch faults on."""

import os
import time
from pathlib import Path

import numpy as np
import onnxruntime

FAULTS = Path(os.environ["FAULTS"])
real_time, real_fsync, real_run = time.time, os.fsync, onnxruntime.InferenceSession.run


def wall_clock():
    return real_time() % 1000 if (FAULTS / "1970").exists() else real_time()


def fsync(descriptor):
    is_a_reel = Path(f"/proc/self/fd/{descriptor}").readlink().suffix == ".ts"
    while (FAULTS / "slow disk").exists() or (is_a_reel and (FAULTS / "stalled footage").exists()):
        time.sleep(0.05)
    real_fsync(descriptor)


def run(session, names, inputs):
    while (FAULTS / "hang").exists():
        time.sleep(0.05)
    if (FAULTS / "slow runner").exists():
        time.sleep(0.16 * len(inputs["images"]) * ("heat" in names))
    outputs = real_run(session, names, inputs)
    for fault in ("raise", "nan"):
        if (FAULTS / fault).exists() and "group_scores" in names:
            (FAULTS / fault).unlink()
            if fault == "raise":
                raise RuntimeError("an illegal memory access was encountered")
            outputs[0][-1] = np.nan
    return outputs


time.time, os.fsync, onnxruntime.InferenceSession.run = wall_clock, fsync, run
