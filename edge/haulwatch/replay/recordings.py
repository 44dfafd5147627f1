"""What replay is given: videos or folders of frames, perhaps with ready-made tracks."""

from dataclasses import dataclass
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.tracker_csv import is_tracker_csv, read_tracker_csv
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.video.files import VideoFile
from haulwatch.video.images import FrameFolder
from haulwatch.video.numbering import Numbering

FOLDER_FPS = 15
Footage = VideoFile | FrameFolder


@dataclass(frozen=True)
class Recording:
    """`fps` applies to a folder of frames and to a bare stream. `given` is the user's path that led to it.

    If it `closes_jumps`, no time was lost where its timestamps jump.
    """

    path: Path
    fps: float | None = None
    track_file: Path | None = None
    given: Path | None = None
    closes_jumps: bool = False

    def open(self) -> Footage:
        if self.path.is_dir():
            return FrameFolder(self.path, self.fps or FOLDER_FPS)
        return VideoFile(self.path, raw_fps=self.fps, closes_jumps=self.closes_jumps)

    def given_tracks(self) -> list[LabelledTrack] | None:
        """In the footage's own frame numbers."""
        if self.track_file is None:
            return None
        with self.open() as footage:
            if is_tracker_csv(self.track_file):
                if not isinstance(footage, FrameFolder):
                    raise HaulwatchError(f"{self.track_file}: names image files, so give their folder and not a video")
                return read_tracker_csv(self.track_file, footage.images)
            labels = read_labels(self.track_file)
            if isinstance(footage, FrameFolder):
                return labels.tracks
            return Numbering.of(labels, footage.fps).in_pictures(labels.tracks, footage.frames())
