"""A replayed trip against labelled truth."""

import re
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from haulwatch.errors import HaulwatchError
from haulwatch.evaluation.boxes import box_scores
from haulwatch.evaluation.counts import ScoredVideo, count_scores
from haulwatch.evaluation.lengths import length_scores
from haulwatch.evaluation.wrong_fish import wrong_fish
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.viame import LabelFile, LabelledTrack, read_labels
from haulwatch.system.disk import files_under
from haulwatch.system.progress import say
from haulwatch.trip.catch import read_catch
from haulwatch.trip.folder import LOG_FILE
from haulwatch.trip.footage import current_videos
from haulwatch.trip.paths import FishInVideo, fish_by_video
from haulwatch.trip.reading import read_counts
from haulwatch.trip.records import Video
from haulwatch.video.numbering import BY_PICTURE, Numbering


def score(trip: Path, truth: Path) -> dict[str, Any]:
    """Box scores, and where the truth has tracks, counts and wrong fish. A measure with nothing to go on is None."""
    if not truth.exists():
        raise HaulwatchError(f"{truth}: no such file or folder")
    if (truth / LOG_FILE).exists() or any(
        e.name == "tracks" and e.with_name(LOG_FILE).exists() for e in (truth.resolve(), truth.resolve().parent)
    ):
        raise HaulwatchError(
            f"{truth}: is a trip's own, so it has answers that nobody has checked and lacks the missed fish. "
            "To measure a bundle on what was reviewed, run `haulwatch compare TRIP --bundle BUNDLE`"
        )
    paths = files_under(truth, frozenset({".csv"})) if truth.is_dir() else [truth]
    if not paths:
        raise HaulwatchError(f"{truth}: no VIAME CSV files in this folder")
    label_files = [read_labels(path) for path in paths]
    with read_counts(trip) as log:
        # It is the model that is scored, so the catch is taken as it stood before any review.
        catch, found, unscored = read_catch(log, revision=0), {}, []
        truth_of = _paired(current_videos(log), label_files)
        for video, passages in fish_by_video(log, catch):
            if labels := truth_of.get(video.id):
                found[labels.path] = compare(passages, labels, video, catch.taxonomies[video.setup])
            else:
                unscored.append(video.source)
    compared = [found.get(path) for path in paths]
    comparisons = [comparison for comparison in compared if comparison]
    if not comparisons:
        raise HaulwatchError(f"{truth}: no file here has the stem of a video in {trip}")
    if unscored:
        say(f"No truth, so not scored: {', '.join(unscored)}")
    for labels, comparison in zip(label_files, compared, strict=True):
        if not comparison:
            say(f"{labels.path}: its video is not in the trip, so its fish count as missed")
            taxonomy = comparisons[0].taxonomy
            comparisons.append(ScoredVideo([], _catch_in(labels, taxonomy), taxonomy, labels.path.stem, labels.fps))
    if not any(labels.has_tracks for labels in label_files):
        return {"videos": len(comparisons), **box_scores(comparisons)}
    wrong = [asdict(fish) for comparison in comparisons for fish in wrong_fish(comparison)]
    counts = count_scores(comparisons) | length_scores(comparisons)
    tables: dict[str, Any] = {name: counts.pop(name) for name in ("by_event", "lengths_by_video") if name in counts}
    return {"videos": len(comparisons), **counts, **box_scores(comparisons), **tables, "wrong_fish": wrong}


def _paired(videos: list[Video], label_files: list[LabelFile]) -> dict[int, LabelFile]:
    """By the video's id. Where cameras give their files the same names, the folders' names tell them apart."""
    named, alike = defaultdict(list), defaultdict(list)
    for each in label_files:
        named[each.path.stem.casefold()].append(each)
    for video in videos:
        stem = video.stem if video.stem.casefold() in named else re.sub(r"~\d+$", "", video.stem)
        alike[stem.casefold()].append(video)
    pairs = {}
    for stem in named.keys() & alike.keys():
        is_plain = len(named[stem]) == len(alike[stem]) == 1
        for labels in named[stem]:
            folder = labels.path.resolve().parent.name.casefold()
            own = [each for each in alike[stem] if is_plain or Path(each.path).parent.name.casefold() == folder]
            if len(own) != 1 or own[0].id in pairs:
                raise HaulwatchError(
                    f"{labels.path}: several videos or truth files have this name. "
                    "Put each truth file in a folder with the name of its video's"
                )
            pairs[own[0].id] = labels
    return pairs


def compare(passages: list[FishInVideo], labels: LabelFile, video: Video, taxonomy: Taxonomy) -> ScoredVideo:
    logged, numbering = [], BY_PICTURE if video.is_a_folder else Numbering.of(labels, video.fps)
    for passage in passages:
        fish, rows = passage.fish, passage.rows(numbering)
        rows = rows[numbering.covers(rows[:, 0])]
        attributes = {"level": fish.level, "best_species": fish.best_species or "", "outcome": fish.outcome}
        attributes |= {name: str(cm) for name in ("length_cm", "length_error_cm") if (cm := getattr(fish, name))}
        logged.append(LabelledTrack(int(fish.id), fish.label, rows[:, 0].astype(int), rows[:, 2:6], attributes))
    true = numbering.in_ticks(_catch_in(labels, taxonomy))
    return ScoredVideo(logged, true, taxonomy, video.stem, numbering.rate or video.fps)


def _catch_in(labels: LabelFile, taxonomy: Taxonomy) -> list[LabelledTrack]:
    return [
        track
        for track in labels.tracks
        if not (label := taxonomy.find(track.label)) or taxonomy.groups[label.group].catch
    ]
