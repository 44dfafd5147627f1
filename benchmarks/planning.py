"""Time `replay --plan` on a thousand small files and on ten thousand, in a recorder's tree with holes and overlaps.

python -m benchmarks.planning
"""

import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

import av
import numpy as np

from benchmarks.commands import run

FRAMES, FPS = 50, 5


def record(folder: Path, count: int) -> None:
    rng, starts_s = np.random.default_rng(0), [0, 0]
    for number in range(count):
        camera = number % 2
        starts_s[camera] += FRAMES // FPS + int(rng.choice([0, -4, 60], p=[0.9, 0.05, 0.05]))
        start = datetime(2027, 3, 1, tzinfo=timezone.utc) + timedelta(seconds=starts_s[camera])
        path = folder / f"{start:%Y-%m-%d/%H}/cam{camera}/{start:%M.%S}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        image = av.VideoFrame.from_ndarray(rng.integers(0, 256, (48, 32), np.uint8), format="yuv420p")
        with av.open(str(path), "w") as file:
            stream = file.add_stream("libx264", FPS, options={"preset": "ultrafast", "threads": "1"})
            stream.codec_context.width = stream.codec_context.height = 32
            for image.pts in range(FRAMES):
                file.mux(stream.encode(image))
            file.mux(stream.encode())


def main() -> None:
    for count in (1000, 10_000):
        with tempfile.TemporaryDirectory() as scratch:
            record(Path(scratch), count)
            done = run("haulwatch", "replay", scratch, "--plan")
        cameras = [line for line in done.printed.splitlines() if "timed by" in line]
        print(f"{count} files: {done.seconds:.1f} s, {done.peak_mb} MB", *cameras, sep="\n  ")


if __name__ == "__main__":
    main()
