"""Our frame numbers against DIVE's, which go by time. Its rule is `kwiverSeek`, in its client's videoSeek.ts."""

import math
import re
import shutil

import av
import numpy as np
import pytest

from haulwatch.formats.viame import read_labels
from haulwatch.replay.recordings import Recording
from tests.commands import figures, haulwatch, replay
from tests.videos import numbered_video, pieces, remuxed


def shown_by_dive(video, numbers, rate=None):
    """The position of the picture that it shows under each number."""
    with av.open(str(video)) as file:
        native, times_s = float(file.streams.video[0].average_rate), [frame.time for frame in file.decode(video=0)]
    rate = rate or native
    whole = math.ceil if rate < native else math.floor
    sought_s = [whole(round(number / rate * native, 6)) / native + 1 / 90000 for number in numbers]
    return np.searchsorted(times_s, sought_s, "right") - 1


@pytest.mark.parametrize("rate", [4, 10])
@pytest.mark.parametrize(
    "times_ms",
    [range(0, 3000, 50), range(0, 3300, 33), [*range(0, 1000, 20), *range(1900, 3000, 20)]],
    ids=["even", "no multiple", "with a hole"],
)
def test_a_label_lands_on_the_picture_that_dive_showed(tmp_path, times_ms, rate):
    video, numbers = numbered_video(tmp_path / "clip.mp4", times_ms), range(int(2.8 * rate))
    rows = "".join(f"{number},,{number},1,1,9,9,1,-1,Cod,1\n" for number in numbers)
    (tmp_path / "clip.csv").write_text(f"# metadata,fps: {rate}\n{rows}")
    tracks = Recording(video, track_file=tmp_path / "clip.csv").given_tracks()
    assert [track.frames[0] for track in tracks] == shown_by_dive(video, numbers, rate).tolist()


def test_after_a_hole_dive_shows_our_boxes_on_their_fish(haul, tmp_path):
    [even] = pieces(haul[0], [tmp_path / "even.mp4"], [(0, None)], key_frame_every=1)
    video = remuxed(even, tmp_path / "haul.mp4", restamp=lambda time_s: time_s + 4 * (time_s >= 4))
    replay(video, out=(trip := tmp_path / "trip"))
    ours, true = (read_labels(each).tracks for each in (trip / "tracks/haul.csv", haul[0].with_suffix(".csv")))
    last, fish = (max(each, key=lambda track: track.frames[0]) for each in (ours, true))
    assert shown_by_dive(video, last.frames[:1])[0] == pytest.approx(fish.frames[0], abs=2)
    assert "haulwatch compare" in haulwatch("score", trip, "--truth", trip / "tracks", status=2).stderr
    scores = figures("score", trip, "--truth", shutil.copytree(trip / "tracks", tmp_path / "corrected"))
    assert (scores["matched"], scores["box_recall"]) == (len(ours), 1)


def test_with_no_stated_rate_it_is_taken_from_the_times(haul, trip, tmp_path):
    rows = [line.split(",") for line in haul[0].with_suffix(".csv").read_text().splitlines() if line[0] != "#"]
    fifths = [(row, int(row[2]) // 3) for row in rows if int(row[2]) % 3 == 0]
    text = "".join(",".join([row[0], f"00:00:{n / 5:09.6f}", str(n), *row[3:]]) + "\n" for row, n in fifths)
    (truth := tmp_path / "haul.csv").write_text(text)
    assert figures("score", trip, "--truth", truth)["matched"] == len(haul[1])
    truth.write_text(re.sub(r"(00:00:\d\d)\.\d+", r"\1", text))
    assert "about 5 frames a second" in haulwatch("score", trip, "--truth", truth, status=2).stderr
