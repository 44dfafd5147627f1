import av
import cv2
import numpy as np
import pytest

from haulwatch.replay.finding import find_footage
from haulwatch.video.batches import read_ahead
from haulwatch.video.files import UnreadableVideo, VideoFile
from haulwatch.video.frames import Frame
from tests.videos import number_of, numbered_video


def test_frames_keep_their_order_and_their_own_times(tmp_path):
    times_ms = [5000, 5100, 5150, 5400, 5500, 6500]
    with VideoFile(numbered_video(tmp_path / "08:15 #1.mkv", times_ms)) as video:
        frames = list(video.frames())
    assert [(frame.index, number_of(frame)) for frame in frames] == [(n, n) for n in range(6)]
    assert [frame.time_s for frame in frames] == pytest.approx([0, 0.1, 0.15, 0.4, 0.5, 1.5])
    assert video.gaps == []


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_file_cut_short_gives_what_it_has_and_reports_the_rest(tmp_path, name, options):
    path = numbered_video(tmp_path / name, range(0, 6000, 100), options=options)
    path.write_bytes(path.read_bytes()[:-900])
    with VideoFile(path) as video:
        numbers = [number_of(frame) for frame in video.frames()]
    assert 5 < len(numbers) < 55
    assert numbers[:5] == [0, 1, 2, 3, 4]
    assert (video.gaps[-1].start_s, video.gaps[-1].end_s) == pytest.approx((len(numbers) / 10, 6), abs=0.11)


@pytest.mark.parametrize("content", [b"", b"not a video" * 100])
def test_an_unreadable_file_is_named(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(UnreadableVideo, match=r"a\.mp4: cannot be read"):
        VideoFile(tmp_path / "a.mp4")


def test_stray_files_are_passed_over(tmp_path):
    for name in (
        "b/2.MP4",
        "a.ts",
        "._a.ts",
        ".Trashes/3.mp4",
        "$RECYCLE.BIN/4.mp4",
        "notes.txt",
        "out/log.sqlite",
        "out/clips/1.mp4",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [each.path for each in find_footage([tmp_path]).recordings] == [tmp_path / "a.ts", tmp_path / "b/2.MP4"]


def test_files_from_other_recorders_play_whole_and_upright(shared):
    for path in sorted((shared / "formats/video").iterdir()):
        with VideoFile(path) as video:
            frames = list(video.frames())
        assert "damaged file" not in [gap.cause for gap in video.gaps], path
        assert frames[-1].picture.shape == (*frames[-1].size[::-1], 3)
        assert frames[-1].thumbnail(48, 32).shape == (32, 48, 3)
        assert frames[0].quarter_turns % 2 == (path.name == "video_90.mov")


def test_reading_ahead_is_bounded_and_passes_errors_on():
    taken = []

    def items():
        for number in range(100):
            taken.append(number)
            yield [number]
        raise OSError("disk gone")

    batches = read_ahead(items())
    assert next(batches) == [0]
    assert len(taken) <= 5
    with pytest.raises(OSError, match="disk gone"):
        list(batches)


@pytest.mark.parametrize("size", [(288, 160), (160, 90), (704, 400)])
def test_a_thumbnail_is_the_picture_made_smaller(haul, size):
    with VideoFile(haul[0]) as video:
        frame = next(video.frames())
    expected = cv2.resize(frame.picture, size, interpolation=cv2.INTER_AREA)
    # FFmpeg's own conversion is a level or two darker than the standard's.
    assert np.abs(frame.thumbnail(*size) - (expected + 1.0)).mean() < 1.5


@pytest.mark.parametrize("colour_range", [1, 2])
@pytest.mark.parametrize("colour_space", ["ITU601", "ITU709"])
def test_a_window_has_the_colours_that_were_encoded(colour_space, colour_range):
    picture = np.full((64, 64, 3), (200, 40, 90), np.uint8)
    picture[32:] = 20, 180, 240
    image = av.VideoFrame.from_ndarray(picture, format="rgb24")
    frame = Frame(
        image.reformat(format="yuv420p", dst_colorspace=colour_space, dst_color_range=colour_range), "", "", 0, 0
    )
    assert np.abs(frame.window(np.array([3, 5, 30, 21]), 99).rgb() - picture[5:21, 3:30].astype(int)).max() <= 2
    assert np.abs(frame.window(np.array([-9, 41, 99, 99]), 16).rgb() - picture[58:, :16].astype(int)).max() <= 2
