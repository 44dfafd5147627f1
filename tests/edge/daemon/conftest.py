import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest

from benchmarks.commands import as_last_announced
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE
from haulwatch.video.files import VideoFile
from tests.commands import command_line, haulwatch, read_csv
from tests.rtsp import PASSWORD, RtspCamera, wait_until
from tests.videos import drawn, remuxed

SIZE = (480, 270)
DECK = [[0, 0], [1, 0], [1, 0.25], [0, 0.25]]


class Vessel:
    """A config, a data folder, and the real daemon on them."""

    def __init__(self, folder):
        self.folder, self.data, self.config = folder, folder / "data", folder / "config.yaml"
        self.faults, self.process = folder / "faults", None
        self.faults.mkdir()

    def configure(self, *sources, camera=None, **settings):
        cameras = [
            {"name": f"cam{n}", "line": n, "source": str(each), "deck": DECK, **(camera or {})}
            for n, each in enumerate(sources, 1)
        ]
        defaults = {"data_dir": "data", "bundle": str(BUNDLE), "cameras": cameras, "inference": {"runtime": "cpu"}}
        self.config.write_text(json.dumps(defaults | settings))

    def start(self, wait=True, **environment):
        """As a service, which stays up when a video ends."""
        environment.setdefault("NOTIFY_SOCKET", str(self.folder / "no systemd"))
        paths = [str(Path(__file__).parents[2] / "faults"), *os.environ.get("PYTHONPATH", "").split()]
        environment |= {"PYTHONPATH": os.pathsep.join(paths), "FAULTS": str(self.faults)}
        with (self.folder / "out").open("a") as out, (self.folder / "err").open("a") as err:
            command = command_line("haulwatch", "run", "--config", self.config)
            loads = self.said.count("model: ")
            self.process = subprocess.Popen(command, stdout=out, stderr=err, env=os.environ | environment)
        if wait:
            self.wait_until(lambda: self.said.count("model: ") > loads)

    def stop(self, status=0):
        """Every run must leave an intact log and no password."""
        self.process.terminate()
        assert self.process.wait(60) == status, self.said
        assert "Traceback" not in self.said
        haulwatch("verify", self.data)
        written = b"".join(path.read_bytes() for path in self.data.rglob("*") if path.is_file())
        assert PASSWORD.encode() not in written + self.said.encode()

    def wait_until(self, condition, timeout_s=60):
        def holds():
            assert self.process.poll() is None, self.said
            return condition()

        try:
            return wait_until(holds, timeout_s)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.said}\n{self.announced}") from None

    def wait_for(self, state, camera="cam1"):
        self.wait_until(lambda: self.states(camera)[-1:] == [state])

    def states(self, camera="cam1"):
        return [line.split(": ")[1].split(" (")[0] for line in self.said.splitlines() if line.startswith(f"{camera}: ")]

    def command(self, *arguments, status=0):
        return haulwatch(*arguments, "--config", self.config, status=status)

    def query(self, sql):
        with closing(sqlite3.connect(self.data / "log.sqlite")) as connection:
            return connection.execute(sql).fetchall()

    @property
    def said(self):
        return (self.folder / "err").read_text()

    @property
    def announced(self):
        return as_last_announced(self.printed)

    @property
    def printed(self):
        return (self.folder / "out").read_text().splitlines()

    @property
    def fish(self):
        return read_csv(self.data / "catch.csv")

    def catch(self, camera="cam1"):
        return [(row["best_species"], row["outcome"]) for row in self.fish if row["camera"] == camera]

    def gaps(self, camera="cam1"):
        """Those between the first start and the last stop."""
        gaps = [gap for gap in read_csv(self.data / "gaps.csv") if gap["camera"] == camera]
        assert (gaps[0]["cause"], gaps[-1]["cause"], gaps[-1]["end_s"]) == ("service down", "service down", "")
        return gaps[1:-1]


@pytest.fixture
def vessel(tmp_path):
    vessel = Vessel(tmp_path)
    yield vessel
    if vessel.process:
        vessel.process.kill()
        vessel.process.wait()


@pytest.fixture
def camera(tmp_path):
    if shutil.which("mediamtx") is None:
        pytest.skip("the RTSP server mediamtx is not installed; .ci/run shows how to get it")
    camera = RtspCamera(tmp_path)
    yield camera
    camera.close()


def still_video(path, picture, seconds):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10, options={"preset": "veryfast", "g": "20"})
        stream.codec_context.width, stream.codec_context.height = SIZE
        for _ in range(10 * seconds):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


class Footage:
    """`haul` and `apart` have the fish of `catch`. `sea` is the same vessel with none, and `growing` changes size."""

    def __init__(self, folder):
        self.haul, self.sea, self.apart, large = (folder / f"{name}.mp4" for name in ("haul", "sea", "apart", "large"))
        self.catch = [(fish.species, fish.outcome) for fish in draw_haul(self.haul, 2, 10, SIZE, fps=10)]
        draw_haul(self.sea, 2, 4, SIZE, fps=10, fish=[])
        # The same catch, with no fish crossing another: the toy model parts those only on some frames.
        heights = {"aboard": (0.85, 0.42, -0.1), "dropped": (0.85, 0.42, 0.95)}
        apart = [drawn(*each, 3.5 * n + np.array([1, 2.4, 3.4]), heights[each[1]]) for n, each in enumerate(self.catch)]
        draw_haul(self.apart, 2, 12, SIZE, fps=10, fish=apart)
        draw_haul(large, 2, 12, (640, 360), fps=10, fish=apart)
        draw_haul(folder / "large-sea.mp4", 2, 6, (640, 360), fps=10, fish=[])
        draw_haul(squarer := folder / "squarer-sea.mp4", 2, 2, (640, 480), fps=10, fish=[])
        growing = (self.sea, squarer, folder / "large-sea.mp4", large, folder / "large-sea.mp4")
        self.growing = [remuxed(each, each.with_suffix(".ts")) for each in growing]
        with VideoFile(self.sea) as video:
            self.frozen = still_video(folder / "frozen.mp4", next(video.frames()).picture, 6)
        self.black = still_video(folder / "black.mp4", np.full((*SIZE[::-1], 3), 4, np.uint8), 6)
        self.blocked = still_video(folder / "blocked.mp4", np.full((*SIZE[::-1], 3), 150, np.uint8), 6)


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    return Footage(tmp_path_factory.mktemp("live"))
