"""Better boxes for the proposals that were named.

The proposer loses a fish for about a third of the time, and that would be learnt as empty sea. A detector that has
been trained briefly on the named proposals follows the same fish much further.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from torch import nn

from haulwatch.counting.observations import Observation
from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import PROPOSER, DetectorEntry, open_bundle
from haulwatch.formats.config import Camera, InferenceSettings
from haulwatch.formats.viame import LabelledTrack
from haulwatch.inference.model import open_model
from haulwatch.species.decision import UNKNOWN
from haulwatch.system.progress import progress
from haulwatch.video.numbering import Numbering
from haulwatch_model.data.footage import LabelledVideo
from haulwatch_model.data.trips import as_loose_boxes, in_runs
from haulwatch_model.training.counting import hits_on
from haulwatch_model.training.watching import TorchRunner, observations_in

# A new track is of a named fish if they share this many boxes, and if it lies on what was rejected less often.
LEAST_HITS = 4
LEAST_STRENGTH = 0.9


def refollowed(videos: Sequence[LabelledVideo], net: nn.Module, entry: DetectorEntry) -> list[LabelledVideo]:
    """Those that are not of proposals stay as they are. A video that cannot be read has been named already."""
    proposer, done = open_bundle(PROPOSER), list(videos)
    bundle = replace(proposer, manifest=proposer.manifest.model_copy(update={"detector": entry}))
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
    """A new track takes the place of the named ones that it lies on. Any other that may be a fish is unanswered."""
    assert video.review
    named, review, numbering = video.labels.tracks, video.review, Numbering(fps)
    fish, unanswered, covered = list[LabelledTrack](), list(review.unanswered), np.zeros(len(named))
    for number, each in enumerate(seen, max(track.id for track in named) + 1):
        rows = numbering.at_every_tick(each.boxes)
        track, hits = LabelledTrack(number, "", rows[:, 0].astype(int), rows[:, 2:6]), hits_on(rows, named)
        rejected = hits_on(rows, review.rejected).sum()
        if hits.sum() >= max(LEAST_HITS, 2 * rejected):
            nearest, labels = named[hits.argmax()], np.array([each.label for each in named])
            # It has passed from one fish to another, which still teaches the detector.
            is_mixed = hits[labels != nearest.label].sum() >= LEAST_HITS
            fish.append(
                replace(track, label=UNKNOWN.label if is_mixed else nearest.label, attributes=nearest.attributes)
            )
            covered += hits
        elif (each.strength or 0) >= LEAST_STRENGTH and 2 * rejected < len(rows):
            unanswered.append(track)
    fish += [track for track, hits in zip(named, covered, strict=True) if 2 * hits < len(track.frames)]
    fish = in_runs(fish, fps) if video.labels.has_tracks else as_loose_boxes(fish)
    return replace(video, labels=replace(video.labels, tracks=fish), review=replace(review, unanswered=unanswered))
