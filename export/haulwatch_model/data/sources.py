"""What the user gave to train on: labelled videos and folders of crops."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.suffixes import VIDEO_SUFFIXES
from haulwatch.formats.taxonomy import Label, Taxonomy
from haulwatch.formats.viame import LabelFile, read_labels
from haulwatch.species.crops import CropTrack, find_crop_tracks
from haulwatch.species.margins import margin_of
from haulwatch.system.disk import files_under
from haulwatch.system.progress import say


@dataclass(frozen=True)
class LabelledVideo:
    path: Path
    labels: LabelFile


@dataclass(frozen=True)
class Sources:
    """`labels` maps each label, as it is spelt in the files, to its place in the taxonomy.

    A track in the footage whose label is not there teaches the detector only.
    """

    videos: list[LabelledVideo]
    crop_tracks: list[CropTrack]
    labels: dict[str, Label]

    @cached_property
    def has_tracks(self) -> bool:
        return any(video.labels.has_tracks for video in self.videos)

    @cached_property
    def margins(self) -> dict[Path, float]:
        """Of each folder of crops."""
        folders = groupby(self.crop_tracks, lambda track: track.label_folder.parent)
        return {folder: margin_of(list(tracks)) for folder, tracks in folders}

    @property
    def fish(self) -> int:
        """Boxes with no tracks are taken to show each fish twenty times."""
        labels = [video.labels for video in self.videos]
        return len(self.crop_tracks) + sum(len(each.tracks) // (1 if each.has_tracks else 20) for each in labels)

    @property
    def files(self) -> list[Path]:
        footage = [path for video in self.videos for path in (video.path, video.labels.path)]
        return footage + [image for track in self.crop_tracks for image in track.images]


def find_sources(folders: Sequence[Path], taxonomy: Taxonomy, leave_out_others: bool = False) -> Sources:
    """Reads the labels and no pixels, so that a wrong label stops training at once."""
    videos: list[LabelledVideo] = []
    crop_tracks: list[CropTrack] = []
    for folder in {folder.resolve(): folder for folder in folders}.values():
        if not folder.is_dir():
            raise HaulwatchError(f"{folder}: no such folder")
        if paths := files_under(folder, VIDEO_SUFFIXES):
            label_files = {file.with_suffix(""): file for file in files_under(folder, frozenset({".csv"}))}
            if unlabelled := [str(path) for path in paths if path.with_suffix("") not in label_files]:
                raise HaulwatchError(
                    f"no VIAME CSV of the same name beside {', '.join(unlabelled)}. "
                    "Add one (an empty one for footage with no fish), or move the video away."
                )
            videos += [LabelledVideo(path, read_labels(label_files[path.with_suffix("")])) for path in paths]
        elif tracks := find_crop_tracks(folder):
            crop_tracks += tracks
        else:
            raise HaulwatchError(f"{folder}: holds neither videos with VIAME CSV files nor species/track/image crops")
    names = [(track.label, video.labels.path) for video in videos for track in video.labels.tracks]
    names += [(track.label, track.label_folder.parent) for track in crop_tracks]
    if leave_out_others and (others := sorted({name for name, _ in names if not taxonomy.find(name)})):
        say(f"Left out, as they are not in the taxonomy: {', '.join(others)}")
        names = [(name, source) for name, source in names if name not in others]
        crop_tracks = [track for track in crop_tracks if track.label not in others]
    if not names:
        raise HaulwatchError("no box or crop has a label from the taxonomy, so there is nothing to learn from")
    return Sources(videos, crop_tracks, taxonomy.require(names, "To train without them, add --leave-out-others."))
