"""What the user gave to train on: reviewed trips, labelled videos and folders of crops."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.suffixes import VIDEO_SUFFIXES
from haulwatch.formats.taxonomy import NO_FISH, Label, Taxonomy
from haulwatch.formats.viame import read_labels
from haulwatch.replay.recordings import Recording
from haulwatch.review.footage import VideoFinder
from haulwatch.review.truth import ReviewedTrip, read_reviewed
from haulwatch.species.crops import CropTrack, find_crop_tracks
from haulwatch.species.margins import margin_of
from haulwatch.species.naming import UNKNOWN
from haulwatch.system.disk import files_under, sha256_of
from haulwatch.system.progress import say
from haulwatch.trip.folder import LOG_FILE
from haulwatch.trip.names import SIGHTED
from haulwatch_model.data.footage import LabelledVideo
from haulwatch_model.data.trips import taxonomy_of, videos_of


@dataclass(frozen=True)
class Sources:
    """`labels` maps each label, as it is spelt in the files, to its place in the taxonomy.

    A track in the footage whose label is not there teaches the detector only.
    """

    videos: list[LabelledVideo]
    crop_tracks: list[CropTrack]
    labels: dict[str, Label]
    taxonomy: Taxonomy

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
    def sha256(self) -> str:
        """A trip's videos are known by their content alone, since they may move."""
        labelled = [path for each in self.videos if not each.review for path in (each.path, each.labels.path)]
        paths = labelled + [image for track in self.crop_tracks for image in track.images]
        files = [f"{e.parent.name}/{e.name}:{sha256_of(e) if e.is_file() else 'unreadable'}" for e in paths]
        reviews = [f"{each.mark}:{each.answers}" for each in self.videos if each.review]
        return hashlib.sha256(" ".join(files + reviews).encode()).hexdigest()

    @property
    def marks_of_crops(self) -> set[str]:
        """`haulwatch crops` puts the trip's id and the video's mark in each track's name."""
        pattern = re.compile(r"([0-9a-f]{12})-M?\d+(?:-([0-9a-f]{16}))?")
        named = (pattern.fullmatch(track.images[0].parent.name) for track in self.crop_tracks)
        return {mark for each in named if each for mark in each.groups() if mark}


def find_sources(
    folders: Sequence[Path],
    taxonomy: Taxonomy | None,
    leave_out_others: bool = False,
    footage: Sequence[Path] = (),
    skip: Callable[[HaulwatchError], None] = print,
) -> Sources:
    """Reads few pixels, so that a wrong label stops training at once. A trip's videos may have moved to `footage`."""
    videos: list[LabelledVideo] = []
    crop_tracks: list[CropTrack] = []
    finder, trips = VideoFinder(footage), dict[str, ReviewedTrip]()
    for folder in {folder.resolve(): folder for folder in folders}.values():
        if not folder.is_dir():
            raise HaulwatchError(f"{folder}: no such folder")
        if (folder / LOG_FILE).exists():
            if trips.setdefault((trip := read_reviewed(folder, finder, skip)).id, trip) is not trip:
                raise HaulwatchError(f"{folder}: is a copy of {trips[trip.id].folder}; give only one of them")
        elif paths := files_under(folder, VIDEO_SUFFIXES):
            videos += _with_labels(paths, folder)
        elif tracks := find_crop_tracks(folder):
            crop_tracks += tracks
        else:
            raise HaulwatchError(
                f"{folder}: is no trip, and holds neither labelled videos nor species/track/image crops"
            )
    taxonomy = taxonomy or taxonomy_of(list(trips.values()))
    videos += [video for trip in trips.values() for video in videos_of(trip, taxonomy)]
    if trips and not (videos or crop_tracks):
        raise HaulwatchError("none of the reviewed footage was found. If it has moved, give its folder with --footage")
    if trips:
        _require_each_once(videos)
    sighted = {name for name in SIGHTED if not taxonomy.find(name)}
    crop_tracks = [replace(each, label=NO_FISH) if each.label.casefold() in sighted else each for each in crop_tracks]
    names = [(track.label, video.labels.path) for video in videos for track in video.labels.tracks]
    names += [(track.label, track.label_folder.parent) for track in crop_tracks]
    # A fish of no known species still teaches the detector.
    names = [(name, source) for name, source in names if name.casefold() != UNKNOWN.label or taxonomy.find(name)]
    crop_tracks = [each for each in crop_tracks if each.label.casefold() != UNKNOWN.label or taxonomy.find(each.label)]
    known = taxonomy.with_no_fish()
    known = known if any(known.find(name) and not taxonomy.find(name) for name, _ in names) else taxonomy
    if leave_out_others and (others := sorted({name for name, _ in names if not known.find(name)})):
        say(f"Left out, as they are not in the taxonomy: {', '.join(others)}")
        names = [(name, source) for name, source in names if name not in others]
        crop_tracks = [track for track in crop_tracks if track.label not in others]
    if all((label := known.find(name)) and label.group == known.no_fish for name, _ in names):
        remedy = ". Give some fish a species or a group in `haulwatch review`" if trips else ""
        raise HaulwatchError(
            f"no box or crop is labelled as a fish in the taxonomy, so there is nothing to learn from{remedy}"
        )
    return Sources(videos, crop_tracks, known.require(names, "To train without them, add --leave-out-others."), known)


def _with_labels(paths: Sequence[Path], folder: Path) -> list[LabelledVideo]:
    label_files = {file.with_suffix(""): file for file in files_under(folder, frozenset({".csv"}))}
    if unlabelled := [str(path) for path in paths if path.with_suffix("") not in label_files]:
        raise HaulwatchError(
            f"no VIAME CSV of the same name beside {', '.join(unlabelled)}. "
            "Add one (an empty one for footage with no fish), or move the video away."
        )
    videos = [LabelledVideo(Recording(path), read_labels(label_files[path.with_suffix("")])) for path in paths]
    if ours := [each.labels.path for each in videos if any("level" in e.attributes for e in each.labels.tracks)]:
        say(f"{ours[0]}: replay wrote this, and it is taken to have been corrected. If not, give its trip instead")
    return videos


def _require_each_once(videos: Sequence[LabelledVideo]) -> None:
    """Or a fish could be both held back and trained on."""
    first: dict[str, LabelledVideo] = {}
    for each in videos:
        other = each
        # One that cannot be read is named later.
        with suppress(HaulwatchError):
            other = first.setdefault(each.mark, each)
        if each.review and other.labels.path != each.labels.path:
            raise HaulwatchError(
                f"{each.path}: both {other.labels.path} and {each.labels.path} label it; leave one out"
            )
