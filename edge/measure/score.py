"""A replayed trip against labelled truth."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edge.boxes import match_boxes
from edge.capture.files import files_under
from edge.errors import HaulwatchError
from edge.labels.viame import LabelFile, LabelledTrack, read_labels
from edge.log.database import connect
from edge.measure.counts import match_tracks
from edge.measure.crop_accuracy import is_right, share
from edge.progress import say
from edge.reports.track_files import every_frame
from edge.taxonomy import Label, Taxonomy

BOX_IOU = 0.5
Scores = dict[str, float | None]


@dataclass(frozen=True)
class Comparison:
    """One video's fish, in the frames that the labeller saw, and its truth, both in the video's numbering."""

    logged: list[LabelledTrack]
    true: list[LabelledTrack]
    taxonomy: Taxonomy

    def species_agree(self, logged: LabelledTrack, true: LabelledTrack) -> bool:
        truth = self.taxonomy.find(true.label)
        return truth is not None and is_right(self.taxonomy.find(logged.attributes["best_species"]), truth)


def score(trip: Path, truth: Path) -> Scores:
    """Counts where the truth has tracks, and boxes in any case. A measure with nothing to go on is None."""
    if not truth.exists():
        raise HaulwatchError(f"{truth}: no such file or folder")
    paths = files_under(truth, frozenset({".csv"})) if truth.is_dir() else [truth]
    if not paths:
        raise HaulwatchError(f"{truth}: no VIAME CSV files in this folder")
    if len({path.stem.casefold() for path in paths}) < len(paths):
        raise HaulwatchError(f"{truth}: two truth files have the same name; score their folders one at a time")
    label_files = [read_labels(path) for path in paths]
    with connect(trip, write=False) as connection:
        compared = [_compare(connection, labels) for labels in label_files]
        stems = {path.stem.casefold() for path in paths}
        unscored = [
            row["source"]
            for row in connection.execute("SELECT * FROM current_videos")
            if row["stem"].casefold() not in stems
        ]
    comparisons = [comparison for comparison in compared if comparison]
    if not comparisons:
        raise HaulwatchError(f"{truth}: no file here has the stem of a video in {trip}")
    if unscored:
        say(f"No truth, so not scored: {', '.join(unscored)}")
    for labels, comparison in zip(label_files, compared, strict=True):
        if not comparison:
            say(f"{labels.path}: its video is not in the trip, so its fish count as missed")
            comparisons.append(Comparison([], labels.tracks, comparisons[0].taxonomy))
    counts = count_scores(comparisons) if any(labels.has_tracks for labels in label_files) else {}
    return {"videos": len(comparisons), **counts, **box_scores(comparisons)}


def _compare(connection: sqlite3.Connection, labels: LabelFile) -> Comparison | None:
    query = (
        "SELECT videos.id, fps, taxonomy FROM current_videos AS videos JOIN setups ON setups.id = setup WHERE stem = ?"
    )
    video = connection.execute(query, (labels.path.stem,)).fetchone()
    if video is None:
        return None
    taxonomy, logged = Taxonomy.model_validate_json(video["taxonomy"]), []
    for fish in connection.execute("SELECT * FROM fish WHERE video = ? AND catch", (video["id"],)):
        rows = every_frame(fish["boxes"])
        rows = rows[labels.covers(rows[:, 0].astype(int), video["fps"])]
        attributes = {name: fish[name] for name in ("level", "best_species", "outcome")}
        logged.append(LabelledTrack(fish["id"], fish["label"], rows[:, 0].astype(int), rows[:, 2:6], attributes))
    true = [
        replace(track, frames=labels.video_frames(track.frames, video["fps"]))
        for track in labels.tracks
        if not (label := taxonomy.find(track.label)) or taxonomy.groups[label.group].catch
    ]
    return Comparison(logged, true, taxonomy)


def count_scores(comparisons: list[Comparison]) -> Scores:
    true, logged = sum(len(each.true) for each in comparisons), sum(len(each.logged) for each in comparisons)
    hits: dict[str, list[bool]] = defaultdict(list)
    for each in comparisons:
        for row, column in match_tracks(each.logged, each.true):
            fish, truth = each.logged[row], each.true[column]
            label: Label | None = each.taxonomy.find(truth.label)
            named = fish.attributes["level"] != "unknown"
            if label is None or label.species is not None:
                hits["species_accuracy"].append(each.species_agree(fish, truth))
            hits["decision_accuracy"].append(
                named and label is not None and is_right(each.taxonomy.find(fish.label), label)
            )
            hits["coverage"].append(fish.attributes["level"] == "species")
            if "outcome" in truth.attributes:
                hits["outcome_accuracy"].append(fish.attributes["outcome"] == truth.attributes["outcome"].casefold())
    matched = len(hits["coverage"])
    return {
        "true": true,
        "logged": logged,
        "matched": matched,
        "recall": _ratio(matched, true),
        "precision": _ratio(matched, logged),
        "count_error": _ratio(sum(abs(len(each.logged) - len(each.true)) for each in comparisons), true),
        **{
            name: share(hits[name])
            for name in ("species_accuracy", "decision_accuracy", "coverage", "outcome_accuracy")
        },
    }


def box_scores(comparisons: list[Comparison]) -> Scores:
    right = logged = true = 0
    for each in comparisons:
        ours, theirs = _by_frame(each.logged), _by_frame(each.true)
        logged += sum(len(track.frames) for track in each.logged)
        true += sum(len(track.frames) for track in each.true if each.taxonomy.find(track.label))
        for frame in ours.keys() & theirs.keys():
            boxes = (np.array([box for _, box in side[frame]]) for side in (ours, theirs))
            for row, column in match_boxes(next(boxes), next(boxes), BOX_IOU):
                fish, truth = ours[frame][row][0], theirs[frame][column][0]
                logged -= each.taxonomy.find(truth.label) is None
                right += each.species_agree(fish, truth)
    return {
        "true_boxes": true,
        "logged_boxes": logged,
        "box_precision": _ratio(right, logged),
        "box_recall": _ratio(right, true),
        "box_f1": _ratio(2 * right, logged + true),
    }


def _by_frame(tracks: list[LabelledTrack]) -> dict[int, list[tuple[LabelledTrack, np.ndarray]]]:
    frames = defaultdict(list)
    for track in tracks:
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            frames[frame].append((track, box))
    return frames


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
