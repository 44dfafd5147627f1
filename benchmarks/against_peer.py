"""Replay as a whole process against a peer's script, in one run, so that both meet the same machine.

usage: python -m benchmarks.against_peer BUNDLE BUSY BUSY_CONFIG SPARSE SCRATCH PEER_COMMAND...

BUSY is a folder of hauls. SPARSE is a video with few fish, beside its truth and its config.yaml. It is looped for
ten minutes, and its longest spell with no fish for an hour. The peer's command is given a video, and prints a JSON
object of frames a second.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.commands import run
from benchmarks.footage import longest_empty_spell, looped
from haulwatch.cli.tables import print_table

TURNS, FPS = 5, 15
COLUMNS = ["Footage", "Decoding alone", "Peer", "Replay", "Ratio", "Least", "Most", "Skimmed", "Fish", "Peak MB"]


def compared(name: str, footage: Path, config: Path, bundle: Path, trip: Path, peer: list[str]) -> list[object]:
    runs = []
    for turn in range(TURNS):
        if turn == TURNS // 2:
            printed = subprocess.run([*peer, min(footage.glob("*.mp4"))], capture_output=True, check=True).stdout
        shutil.rmtree(trip, ignore_errors=True)
        runs.append(run("haulwatch", "replay", footage, "--bundle", bundle, "--config", config, "--out", trip))
    theirs, whole = json.loads(printed.splitlines()[-1]), json.loads((trip / "trip.json").read_text())
    watched_s, skimmed_s = (sum(each[key] for each in whole["cameras"]) for key in ("watched_s", "skimmed_s"))
    decoding, fastest = theirs.pop("decode only"), max(theirs.values())
    ours = [FPS * watched_s / each.seconds for each in runs]
    ratios = [each(ours) / fastest for each in (median, min, max)]
    fish, peak_mb = sum(len(haul["fish"]) for haul in whole["hauls"]), max(each.peak_mb for each in runs)
    return [name, round(decoding), round(fastest), round(median(ours)), *ratios, skimmed_s / watched_s, fish, peak_mb]


def main() -> None:
    (bundle, busy, busy_config, sparse, scratch), peer = map(Path, sys.argv[1:6]), sys.argv[6:]
    named, config = sparse.stem, sparse.with_name("config.yaml")
    if not (scratch / "sparse").exists():
        looped(sparse, scratch / "sparse" / named, 1, 600)
        looped(sparse, scratch / "empty" / named, 1, 3600, longest_empty_spell(sparse))
    footage = [
        ("A busy rail", busy, busy_config),
        ("Ten minutes with few fish", scratch / "sparse" / named, config),
        ("An hour of empty sea", scratch / "empty" / named, config),
    ]
    print_table(COLUMNS, [compared(*each, bundle, scratch / "trip", peer) for each in footage])


if __name__ == "__main__":
    main()
