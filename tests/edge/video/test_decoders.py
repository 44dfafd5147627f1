"""Replay and `bench` through the hardware decoders' doubles, beside the software decoder."""

import json
import shutil
import subprocess
import sys
from contextlib import closing

import av
import numpy as np
import pytest

from benchmarks.footage import Variant, remake
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE
from haulwatch.formats.terms import Decoder
from haulwatch.video.decoders import OtherDecoding
from haulwatch.video.files import VideoFile
from tests.commands import figures, haulwatch, read_csv, replay
from tests.tampering import run_sql
from tests.videos import needs_gstreamer, remuxed


def outcome(trip):
    tracks = [path.read_text().splitlines()[2:] for path in sorted(trip.glob("tracks/*.csv"))]
    return read_csv(trip / "catch.csv"), read_csv(trip / "gaps.csv"), tracks


def all_of(path, decoder):
    with VideoFile(path) as file:
        frames = [
            (each.index, round(each.time_s, 4), each.thumbnail(64, 36).tobytes())
            for each in file.frames(decoder=decoder)
        ]
    return frames, file.gaps, file.decoding.decoder


@needs_gstreamer
@pytest.mark.parametrize("size", [(640, 360), (854, 480), (852, 478), (330, 186)])
def test_gstreamer_gives_the_software_decoders_picture_at_any_width(tmp_path, size):
    draw_haul(video := tmp_path / "haul.mp4", 2, 1, size)
    with av.open(str(video)) as ours, av.open(str(video)) as theirs:
        with closing(OtherDecoding(Decoder.GSTREAMER).images(theirs.streams.video[0], theirs.demux())) as images:
            given = list(images)
        assert len(given) == 15
        for wanted, got in zip(ours.decode(video=0), given, strict=True):
            assert np.array_equal(got.to_ndarray(format="rgb24"), wanted.to_ndarray(format="rgb24"))


@needs_gstreamer
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.sampled
def test_however_a_file_is_damaged_its_frames_and_gaps_are_those_of_software(haul, tmp_path, suffix):
    sound = remuxed(haul[0], tmp_path / f"sound{suffix}")
    assert all_of(sound, "gstreamer") == (*all_of(sound, "software")[:2], "gstreamer")
    content, rng = sound.read_bytes(), np.random.default_rng(0)
    paths = [remuxed(haul[0], tmp_path / f"hole{suffix}", restamp=lambda at_s: None if 4.5 < at_s < 7 else at_s)]
    for number, start in enumerate(rng.integers(len(content) // 10, len(content) // 2, 3)):
        paths.append(tmp_path / f"{number}{suffix}")
        paths[-1].write_bytes(content[:start] + bytes(len(content) // 8) + content[start + len(content) // 8 :])
    for path in paths:
        (frames, gaps, _), (wanted, wanted_gaps, _) = all_of(path, "gstreamer"), all_of(path, "software")
        assert gaps == wanted_gaps != []
        assert [each[:2] for each in frames] == [each[:2] for each in wanted]


@needs_gstreamer
def test_software_judges_a_short_hole_that_ends_at_a_key_frame(haul, tmp_path):
    with av.open(str(haul[0])) as file:
        key_s = [each.dts * each.time_base for each in file.demux(video=0) if each.is_keyframe][1]
    holed = remuxed(haul[0], tmp_path / "a.mkv", restamp=lambda at_s: at_s + 0.4 * (at_s >= key_s))
    assert all_of(holed, "gstreamer") == all_of(holed, "software")


@needs_gstreamer
def test_real_files_of_every_kind_give_the_same_frames(shared):
    used = set()
    for path in sorted((shared / "formats/video").glob("*.*")):
        if path.suffix not in (".md", ".txt"):
            *given, decoder = all_of(path, "gstreamer")
            assert given == list(all_of(path, "software")[:2]), path
            used.add(decoder)
    assert used == {"gstreamer", "software"}


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("absent", "apt install nvidia-l4t-gstreamer"),
        ("scrambles", "not the software decoder's"),
        ("shifts-colours", "not the software decoder's"),
        ("drops-pictures", "of a known clip's 8 pictures"),
        ("stops-midway", "jetson: it"),
        ("hangs", "gave no pictures"),
    ],
)
@pytest.mark.sampled
def test_a_decoder_that_fails_costs_no_fish_and_is_named(haul, trip, jetson, tmp_path, fault, reason):
    jetson.decoder(fault)
    assert reason in replay(haul[0], out=tmp_path / "trip").stderr
    assert outcome(tmp_path / "trip") == outcome(trip)
    [(decoder, logged)] = run_sql(tmp_path / "trip", "SELECT decoder, reason FROM computing")
    assert decoder == "software" and reason in logged


@pytest.mark.thorough
def test_replay_bench_and_the_summary_name_the_jetsons_decoder(haul, trip, jetson, tmp_path):
    replay(haul[0], out=tmp_path / "trip")
    assert outcome(tmp_path / "trip") == outcome(trip)
    summary = json.loads(haulwatch("summary", tmp_path / "trip").stdout)
    assert (summary["runtimes"], summary["decoders"]) == (["cpu int8"], {"jetson": ["rail"]})
    remake(haul[0], Variant(height_px=270, codec="libx265"), tmp_path / "h265", seconds=4)
    report = figures("bench", tmp_path / "h265/haul.mp4", "--bundle", BUNDLE, "--precision", "int8")
    assert (report["decoder"], report["frames"]) == ("jetson", 60)
    assert report["software_decode_fps"] > 0


NVDEC = """
import ctypes, sys, types
import av, av.codec.hwaccel
real_context, real_library, works = av.CodecContext, ctypes.CDLL, sys.argv[2] == "works"
ctypes.CDLL = lambda name, *rest, **more: name == "libnvcuvid.so.1" or real_library(name, *rest, **more)

class InNv12:
    is_hwaccel = True
    def __init__(self, name):
        vars(self)["context"] = real_context.create(name, "r")
    def __setattr__(self, name, value):
        setattr(self.context, name, value)
    def decode(self, packet):
        return [each.reformat(format="nv12") for each in self.context.decode(packet)]

if works:
    av.VideoCodecContext, av.CodecContext = InNv12, types.SimpleNamespace(create=lambda name, *_, **__: InNv12(name))
from pathlib import Path
from haulwatch.video.files import VideoFile
with VideoFile(Path(sys.argv[1])) as file:
    frames = list(file.frames(decoder="auto"))
print(len(frames), round(frames[-1].time_s, 2), frames[-1].image.format.name, file.decoding)
"""


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="the `gpu` tests try the real one")
@pytest.mark.parametrize(
    ("gpu", "said"), [("works", "nv12 nvdec"), ("absent", "yuv420p software (nvdec: it cannot start")]
)
def test_nvdec_is_used_only_where_it_works(haul, gpu, said):
    done = subprocess.run([sys.executable, "-c", NVDEC, haul[0], gpu], capture_output=True, text=True)
    assert done.stdout.startswith(f"240 15.93 {said}"), done.stderr
