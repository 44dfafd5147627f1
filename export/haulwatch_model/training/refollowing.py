"""Better boxes for the proposals that were named.

The proposer loses a fish for about a third of the time, and that would be learnt as empty sea. A detector that has
been trained briefly on the named proposals follows the same fish much further.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from haulwatch.counting.observations import Observation
from haulwatch.counting.passages import PLAIN_STRENGTH
from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import PROPOSER, open_bundle
from haulwatch.formats.config import Camera, InferenceSettings
from haulwatch.formats.viame import LabelledTrack
from haulwatch.inference.model import open_model
from haulwatch.species.naming import UNKNOWN
from haulwatch.system.progress import progress
from haulwatch.video.numbering import Numbering
from haulwatch_model.data.footage import LabelledVideo
from haulwatch_model.data.trips import as_loose_boxes, in_runs
from haulwatch_model.nets.detector import DetectorNet
from haulwatch_model.training.counting import hits_on
from haulwatch_model.training.detector import entry_for
from haulwatch_model.training.watching import TorchRunner, observations_in

# A new track is of a named fish if they share this many boxes, and if it lies on what was rejected less often.
LEAST_HITS = 4
# A third of its fish had no box, so this detector's scores are low.
THRESHOLD, SMOOTHED_TICKS = 0.33, 9


def refollowed(videos: Sequence[LabelledVideo], net: DetectorNet, size: tuple[int, int]) -> list[LabelledVideo]:
    """Those that are not of proposals stay as they are. A video that cannot be read has been named already."""
    proposer, done = open_bundle(PROPOSER), list(videos)
    bundle = replace(
        proposer, manifest=proposer.manifest.model_copy(update={"detector": entry_for(net, size, THRESHOLD)})
    )
    with (
        open_model(proposer, InferenceSettings(runtime="cpu")) as model,
        TorchRunner(bundle, "detector", net) as detector,
        progress("Following the named fish", len(videos)) as advance,
    ):
        for place, video in enumerate(videos):
            if video.is_of_proposals and video.labels.tracks:
                with suppress(HaulwatchError), video.recording.open() as file:
                    seen = observations_in(file.frames(Camera()), replace(model, bundle=bundle, detector=detector))
                    done[place] = with_tracks(video, seen, file.fps)
            advance(1)
    return done


def with_tracks(video: LabelledVideo, seen: Sequence[Observation], fps: float) -> LabelledVideo:
    """A new track takes the place of the named ones that it lies on. What else may be a fish is unanswered."""
    assert video.review
    named, review, numbering = video.labels.tracks, video.review, Numbering(fps)
    fish, unanswered, covered = list[LabelledTrack](), list(review.unanswered), np.zeros(len(named))
    plain = (each for each in seen if (each.strength or 0) >= PLAIN_STRENGTH)
    for number, each in enumerate(plain, max(track.id for track in named) + 1):
        rows = numbering.at_every_tick(each.boxes)
        hits, rejected = hits_on(rows, named), hits_on(rows, review.rejected).sum()
        # Where it is faint for long, it has mostly strayed to the crew's arm.
        is_plain = median_filter(rows[:, 6], SMOOTHED_TICKS, mode="nearest") >= THRESHOLD
        if hits.sum() >= max(LEAST_HITS, 2 * rejected) and is_plain.any():
            fish.append(replace(_name_for(hits, named), id=number, **_path_of(rows[is_plain])))
            covered += hits
            rows = rows[~is_plain]
        elif 2 * rejected >= len(rows):
            continue
        unanswered.append(LabelledTrack(number, "", **_path_of(rows)))
    fish += [track for track, hits in zip(named, covered, strict=True) if 2 * hits < len(track.frames)]
    fish = in_runs(fish, fps) if video.labels.has_tracks else as_loose_boxes(fish)
    return replace(video, labels=replace(video.labels, tracks=fish), review=replace(review, unanswered=unanswered))


def _path_of(rows: np.ndarray) -> dict[str, Any]:
    return {"frames": rows[:, 0].astype(int), "boxes": rows[:, 2:6]}


def _name_for(hits: np.ndarray, named: Sequence[LabelledTrack]) -> LabelledTrack:
    """One that has passed from one species to another has no name, but still teaches the detector."""
    nearest = named[int(hits.argmax())]
    is_mixed = hits[[each.label != nearest.label for each in named]].sum() >= LEAST_HITS
    return replace(nearest, label=UNKNOWN.label) if is_mixed else nearest
