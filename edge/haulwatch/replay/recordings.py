"""What replay is given: videos or folders of frames, perhaps with ready-made tracks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.tracker_csv import is_tracker_csv, read_tracker_csv
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.system.disk import files_under
from haulwatch.video.files import VIDEO_SUFFIXES, VideoFile
from haulwatch.video.images import IMAGE_SUFFIXES, FrameFolder, by_number

Footage = VideoFile | FrameFolder


@dataclass(frozen=True)
class Recording:
    """`folder_fps` applies where `path` is a folder of frames."""

    path: Path
    folder_fps: float = 15
    track_file: Path | None = None

    def open(self) -> Footage:
        return FrameFolder(self.path, self.folder_fps) if self.path.is_dir() else VideoFile(self.path)

    def given_tracks(self) -> list[LabelledTrack] | None:
        """In the footage's own frame numbers."""
        if self.track_file is None:
            return None
        with self.open() as footage:
            pass
        if is_tracker_csv(self.track_file):
            if not isinstance(footage, FrameFolder):
                raise HaulwatchError(f"{self.track_file}: names image files, so give their folder and not a video")
            return read_tracker_csv(self.track_file, footage.images)
        labels = read_labels(self.track_file)
        if isinstance(footage, FrameFolder):
            return labels.tracks
        return [replace(track, frames=labels.video_frames(track.frames, footage.fps)) for track in labels.tracks]


def find_recordings(paths: Iterable[Path], folder_fps: float = 15, tracks: Path | None = None) -> list[Recording]:
    """Images count as frames only in a folder tree with no videos, as recorders leave thumbnails beside theirs."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise HaulwatchError(f"{path}: no such file or folder")
        inside = [path]
        if path.is_dir():
            inside = files_under(path, VIDEO_SUFFIXES) or [
                *{image.parent for image in files_under(path, IMAGE_SUFFIXES)}
            ]
        if not inside:
            raise HaulwatchError(f"{path}: no videos or frames in this folder")
        found += [each.absolute() for each in sorted(inside, key=by_number)]
    if tracks is None:
        return [Recording(path, folder_fps) for path in found]
    tracks = tracks.absolute()
    if not tracks.exists():
        raise HaulwatchError(f"{tracks}: no such file or folder")
    if tracks.is_file() and len(found) == 1:
        return [Recording(found[0], folder_fps, tracks)]
    files = files_under(tracks, frozenset({".csv"})) if tracks.is_dir() else [tracks]
    return [Recording(path, folder_fps, _track_file_for(path, files)) for path in found]


def _track_file_for(path: Path, files: list[Path]) -> Path:
    name = path.resolve().name if path.is_dir() else path.stem
    named = [file for file in files if file.stem.casefold() == name.casefold()]
    named = [file for file in named if file.parent.absolute() == path.parent] or named
    if len(named) != 1:
        raise HaulwatchError(f"{path}: --tracks should hold one {name}.csv for it, and holds {len(named)}")
    return named[0]
