"""The machine that a benchmark ran on."""

import os
import platform
import resource
import sys
from pathlib import Path


def processor_name() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def describe_hardware(cores: int) -> str:
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return f"{processor_name()}, {cores} cores, {memory_gb:.0f} GB, {platform.system()} {platform.machine()}"


def peak_memory_mb() -> float:
    """Of this process so far. macOS counts bytes, and Linux kibibytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
