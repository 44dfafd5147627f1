"""A season's worth of records, for timing what comes after replay."""

import shutil
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import numpy as np

from haulwatch.formats.times import utc_text
from haulwatch.position.track import Place
from haulwatch.trip.footage import add_fixes
from haulwatch.trip.records import Count, LoggedObservation, StoredFile, Video
from haulwatch.trip.writing import write_log

FILE_S, FILES_A_HAUL, HAULS_A_DAY = 300, 24, 3
START_S = datetime(2027, 3, 1, 6, tzinfo=timezone.utc).timestamp()


def enlarge(trip: Path, out: Path, fish: int, fish_a_file: int = 60) -> None:
    """A copy of an undated trip with its fish logged over and over, in five-minute files along a made-up course."""
    shutil.copytree(trip, out)
    rng = np.random.default_rng(0)
    with write_log(out) as log:
        videos, counts = log.find(Video), log.find(Count)
        observations = {each.id: each for each in log.find(LoggedObservation)}
        files = {count.id: log.find(StoredFile, fish=count.id) for count in counts}
        for number in range(-(-fish // fish_a_file)):
            unix_s = START_S + number // FILES_A_HAUL * 86400 / HAULS_A_DAY + number % FILES_A_HAUL * FILE_S
            stem, mark = utc_text(unix_s)[:19].replace(":", "-"), rng.bytes(8)
            video = replace(videos[0], head=mark, fingerprint=mark, source=f"{stem}.mp4", stem=stem, seconds=FILE_S)
            video = replace(
                video, unix_s=unix_s, utc_trust="file name", replaces=number + 1 if videos[number:] else None
            )
            video_id, in_file = log.add(video), min(fish_a_file, fish - number * fish_a_file)
            for time_s in np.sort(rng.uniform(0, FILE_S, in_file)).round(3).tolist():
                count = counts[rng.integers(len(counts))]
                seen = replace(
                    observations[count.observation], video=video_id, camera=video.camera, source=video.source
                )
                seen = replace(seen, start_s=time_s, end_s=time_s + 3, utc=utc_text(unix_s + time_s))
                added = log.add(replace(count, observation=(observation := log.add(seen))))
                for file in files[count.id]:
                    path = f"{file.kind}s/{added // 1000:03}/{added:06}{Path(file.path).name[6:]}"
                    (out / path).parent.mkdir(exist_ok=True)
                    (out / path).hardlink_to(out / file.path)
                    log.add(replace(file, fish=added, path=path, observation=observation))
        times_s = np.arange(START_S, unix_s + FILE_S, 60)
        heading = np.cumsum(rng.normal(0, 0.08, len(times_s)))
        places = map(Place, 57 + np.cumsum(np.sin(heading)) / 2000, -151 + np.cumsum(np.cos(heading)) / 1000)
        add_fixes(log, dict(zip(times_s.tolist(), places, strict=True)))
