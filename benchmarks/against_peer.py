"""Replay against a peer's script, in turns, so that both meet the same machine.

usage: python benchmarks/against_peer.py HAULS BUNDLE CONFIG PEER_COMMAND...

The peer's command is given a video, and prints a JSON object of frames a second.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from haulwatch.cli.tables import print_table

HAULWATCH = Path(sys.executable).with_name("haulwatch")


def main() -> None:
    hauls, bundle, config, *peer = sys.argv[1:]
    rows = []
    for video in sorted(Path(hauls).glob("*.mp4")):
        printed = subprocess.run([*peer, video], capture_output=True, text=True, check=True).stdout
        rates = json.loads(printed.splitlines()[-1])
        decode_only, fastest = rates.pop("decode only"), max(rates, key=rates.get)
        with tempfile.TemporaryDirectory() as trip:
            started = time.perf_counter()
            command = [HAULWATCH, "replay", video, "--bundle", bundle, "--config", config, "--out", trip]
            said = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stderr
            whole_s = time.perf_counter() - started
        [(frames, fps)] = re.findall(r"(\d+) frames in .* \((\d+) a second\)", said)
        with_start = int(frames) / whole_s
        rows.append(
            [
                video.name,
                fastest,
                decode_only,
                rates[fastest],
                int(fps),
                int(fps) / rates[fastest],
                with_start / rates[fastest],
            ]
        )
    print_table(
        ["Video", "Fastest peer", "Decode only", "Peer", "Replay", "Ratio", "With our start-up"], rows, text_columns=2
    )


if __name__ == "__main__":
    main()
