import io

import av
import pytest

from haulwatch.video.clips import ClipCutter, Piece
from tests.videos import pieces


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".mpg"])
@pytest.mark.parametrize(("start_s", "end_s"), [(2.9, 3.6), (3.5, 7)])
@pytest.mark.sampled
def test_a_clip_starts_just_before_its_fish_and_runs_on_into_the_next_file(haul, tmp_path, suffix, start_s, end_s):
    files = pieces(haul[0], [tmp_path / f"{n}{suffix}" for n in (1, 2)], [(0, 75), (75, 150)])
    with ClipCutter() as cutter:
        clip, _ = cutter.cut(list(map(Piece, files, (0, 5)))[: 1 + (end_s > 5)], start_s, end_s)
    with av.open(io.BytesIO(clip)) as played:
        times_s = [frame.time for frame in played.decode(video=0)]
    assert times_s[0] == pytest.approx(0, abs=0.07)
    assert len(times_s) / 15 == pytest.approx(end_s - start_s + 1.1, abs=0.2)


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_clip_is_cut_from_a_stream_with_no_index_and_few_key_frames(haul, tmp_path, in_memory):
    [path] = pieces(haul[0], [tmp_path / "rail.ts"], [(0, 240)], key_frame_every=150)
    with ClipCutter() as cutter:
        clip, _ = cutter.cut([Piece(path.read_bytes() if in_memory else path, 100)], 108, 109)
    with av.open(io.BytesIO(clip)) as played:
        assert len(list(played.decode(video=0))) / 15 == pytest.approx(2.1, abs=0.2)
