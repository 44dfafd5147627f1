"""A season's worth of records, for timing what comes after replay."""

import shutil
from datetime import datetime, timezone
from pathlib import Path

import numpy as np

from haulwatch.formats.times import utc_text
from haulwatch.position.nmea import Fix
from haulwatch.trip.chain import append
from haulwatch.trip.database import connect, transaction
from haulwatch.trip.positions import add_fixes
from haulwatch.trip.videos import add_video
from haulwatch.video.fingerprint import Fingerprint

FILE_S, FILES_A_HAUL, HAULS_A_DAY = 300, 24, 3
START_S = datetime(2027, 3, 1, 6, tzinfo=timezone.utc).timestamp()


def enlarge(trip: Path, out: Path, fish: int, fish_a_file: int = 60) -> None:
    """A copy of an undated trip with its fish logged over and over, in five-minute files along a made-up course."""
    shutil.copytree(trip, out)
    rng = np.random.default_rng(0)
    with connect(out, write=True) as log:
        with transaction(log):
            originals = [dict(row) for row in log.execute("SELECT * FROM fish")]
            files = [dict(row) for row in log.execute("SELECT * FROM files")]
            for number in range(-(-fish // fish_a_file)):
                start_s = START_S + number // FILES_A_HAUL * 86400 / HAULS_A_DAY + number % FILES_A_HAUL * FILE_S
                facts = {"camera": "rail", "fps": 15, "seconds": FILE_S, "start_s": start_s, "utc_trust": "file name"}
                path = Path(f"{utc_text(start_s)[:19].replace(':', '-')}.mp4")
                replaced = number + 1 if any(each["video"] == number + 1 for each in originals) else None
                video = add_video(log, path, Fingerprint(rng.bytes(8)), replaced, setup=1, **facts)
                for time_s in (
                    np.sort(rng.uniform(0, FILE_S, min(fish_a_file, fish - number * fish_a_file))).round(3).tolist()
                ):
                    original = originals[rng.integers(len(originals))]
                    placing = {
                        "source": path.name,
                        "start_s": time_s,
                        "end_s": time_s + 3,
                        "utc": utc_text(start_s + time_s),
                    }
                    added = append(log, "fish", **original | placing | {"id": None, "video": video})
                    for file in (each for each in files if each["fish"] == original["id"]):
                        append(log, "files", **file | {"id": None, "fish": added})
        times_s = np.arange(START_S, start_s + FILE_S, 60)
        heading = np.cumsum(rng.normal(0, 0.08, len(times_s)))
        course = zip(
            times_s.tolist(),
            57 + np.cumsum(np.sin(heading)) / 2000,
            -151 + np.cumsum(np.cos(heading)) / 1000,
            strict=True,
        )
        add_fixes(log, {at: Fix(north, east, None, None) for at, north, east in course})
