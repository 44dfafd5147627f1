"""Running the installed commands, as a user does."""

import json
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Done:
    printed: str
    said: str
    seconds: float
    peak_mb: int

    @property
    def figures(self) -> Any:
        return json.loads(self.printed)

    @property
    def replay_fps(self) -> int:
        return int(re.findall(r"\((\d+) a second\)", self.said)[-1])


def run(program: str, *arguments: object) -> Done:
    command = ["/usr/bin/time", "--format", "%M", Path(sys.executable).with_name(program), *arguments]
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return Done(done.stdout, done.stderr, time.perf_counter() - started, int(done.stderr.split()[-1]) // 1000)


def as_last_announced(printed: list[str]) -> list[str]:
    """A daemon's fish, each as its last amendment has it. An id that is announced afresh is another fish."""
    fish: list[str] = []
    for line in printed:
        if line.startswith("fish"):
            fish.append(line)
            continue
        opening = f"fish {line.split()[2].rstrip(':')}:"
        # A kill may have come between the fish's commit and its announcement.
        place = max((n for n, each in enumerate(fish) if each.startswith(opening)), default=len(fish))
        fish[place : place + 1] = [line.removeprefix("amended ")] if line.startswith("amended") else []
    return fish
