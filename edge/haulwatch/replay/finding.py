"""Going through the folders that replay is given. All that looks like footage is used, or named with its cause."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from haulwatch.replay.names import chapter_of
from haulwatch.replay.recordings import Recording
from haulwatch.system.disk import files_under, is_left_by_a_system, is_there, walk
from haulwatch.video.images import by_number

# How MP4, Matroska, MPEG, Hikvision's, Dahua's, FLV, ASF and AVI files begin. Pictures and sound use MP4 too.
_A_VIDEO = re.compile(
    rb"....ftyp(?!hei|mif1|avif|M4A|crx)|\x1aE\xdf\xa3|(?:G.{187}){4}|\0\0\x01\xba"
    rb"|IMKH|DHAV|DAHUA|FLV\x01|0&\xb2u|RIFF....AVI",
    re.DOTALL,
)
_CAUSES = {
    **dict.fromkeys((".lrv", ".lrf"), "a camera's small preview of another file"),
    **dict.fromkeys((".zip", ".7z", ".rar", ".tar", ".tgz", ".iso"), "an archive; unpack it if it holds footage"),
}
# Recorders leave a few thumbnails beside their videos.
MANY_IMAGES = 20


@dataclass
class Found:
    """`passed_over` has what was left out on purpose, by cause. `unreadable` has what may have been footage."""

    recordings: list[Recording] = field(default_factory=list)
    passed_over: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    unreadable: list[tuple[Path, str]] = field(default_factory=list)


def find_footage(paths: Iterable[Path], fps: float | None = None, tracks: Path | None = None) -> Found:
    """Images count as frames only in a folder tree with no videos. See `Recording` for `fps`."""
    found = Found()
    for path in paths:
        if not is_there(path):
            raise HaulwatchError(f"{path}: no such file or folder")
        faults, inside = len(found.unreadable), _footage_in(path, found) if path.is_dir() else [path]
        if not inside and len(found.unreadable) == faults:
            others = "".join(f"\n{paths[0]}: {cause}" for cause, paths in found.passed_over.items())
            raise HaulwatchError(f"{path}: no videos or frames in this folder{others}")
        found.recordings += [Recording(e.absolute(), fps, given=path.absolute()) for e in sorted(inside, key=_in_order)]
    if tracks:
        found.recordings = _with_tracks(found.recordings, tracks.absolute())
    return found


def _in_order(path: Path) -> tuple[list[str | int], int]:
    recording, chapter = chapter_of(path) or (path, 0)
    return by_number(recording), chapter


def _footage_in(folder: Path, found: Found) -> list[Path]:
    def cannot_read(error: OSError) -> None:
        found.unreadable.append((Path(error.filename), error.strerror or ""))

    videos, images = [], defaultdict(list)
    for root, names in walk(folder, cannot_read, hidden=True):
        for path in (root / name for name in names if not name.startswith("._")):
            suffix, is_hidden = path.suffix.lower(), any(map(is_left_by_a_system, path.relative_to(folder).parts))
            if is_hidden:
                if suffix in VIDEO_SUFFIXES:
                    found.passed_over["hidden, or in a recycle bin; to count it, give its path"].append(path)
            elif suffix in IMAGE_SUFFIXES:
                images[root].append(path)
            elif suffix in _CAUSES:
                found.passed_over[_CAUSES[suffix]].append(path)
            elif not (path.exists() or suffix):
                found.unreadable.append((path, "a link to nothing"))
            elif suffix in VIDEO_SUFFIXES or _begins_as_a_video(path):
                videos.append(path)
    beside = {video.parent for video in videos}
    for root in images if videos else ():
        if len(images[root]) >= MANY_IMAGES and root not in beside:
            found.passed_over["a folder of images among videos; if they are frames, give its path"].append(root)
    return videos or list(images)


def _begins_as_a_video(path: Path) -> bool:
    """What cannot be read may be one."""
    if not (is_there(path) and path.is_file()):
        return False
    if not os.access(path, os.R_OK):
        return True
    with path.open("rb") as file:
        return bool(_A_VIDEO.match(file.read(1024)))


def _with_tracks(recordings: list[Recording], tracks: Path) -> list[Recording]:
    if not tracks.exists():
        raise HaulwatchError(f"{tracks}: no such file or folder")
    if tracks.is_file() and len(recordings) == 1:
        return [replace(recordings[0], track_file=tracks)]
    files = files_under(tracks, frozenset({".csv"})) if tracks.is_dir() else [tracks]
    return [replace(each, track_file=_track_file_for(each.path, files)) for each in recordings]


def _track_file_for(path: Path, files: list[Path]) -> Path:
    name = path.resolve().name if path.is_dir() else path.stem
    named = [file for file in files if file.stem.casefold() == name.casefold()]
    named = [file for file in named if file.parent.absolute() == path.parent] or named
    if len(named) != 1:
        raise HaulwatchError(f"{path}: --tracks should hold one {name}.csv for it, and holds {len(named)}")
    return named[0]
