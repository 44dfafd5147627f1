"""Named proposals, followed again by a better detector."""

from pathlib import Path

import numpy as np

from haulwatch.formats.config import Camera
from haulwatch.formats.viame import LabelFile, LabelledTrack
from haulwatch.replay.recordings import Recording
from haulwatch_model.data.footage import LabelledVideo, PartlyReviewed
from haulwatch_model.training.refollowing import with_tracks
from tests.scenes import LANDED, Thing, observe

FPS = 15


def proposal(thing, label, first_s, last_s):
    frames = np.arange(round(FPS * (thing.start_s + first_s)), round(FPS * (thing.start_s + last_s)))
    boxes = np.array([thing.box_at(frame / FPS) for frame in frames])
    return LabelledTrack(int(frames[0]), label, frames, boxes, {"fish": str(frames[0])})


def test_a_longer_track_takes_only_a_name_that_a_reviewer_gave_it():
    cod, gull, unanswered, mixed, lost = (Thing(LANDED, start_s) for start_s in (1, 7, 13, 19, 25))
    named = [
        proposal(cod, "Drawn cod", 0.5, 1.2),
        proposal(mixed, "Drawn cod", 0.2, 1),
        proposal(mixed, "Drawn halibut", 1.5, 2.5),
        proposal(lost, "Drawn flounder", 0.5, 1.5),
    ]
    review = PartlyReviewed(np.empty(0), [proposal(gull, "", 0.1, 2.9)], [], Camera(), True)
    video = LabelledVideo(Recording(Path("haul.mp4")), LabelFile(Path("haul.csv"), FPS, named), review)
    now = with_tracks(video, list(observe([cod, gull, unanswered, mixed], span_s=(0, 30))), FPS)
    assert [(each.label, round(len(each.frames) / FPS)) for each in now.labels.tracks] == [
        ("Drawn cod", 3),
        ("unknown", 3),
        ("Drawn flounder", 1),
    ]
    assert [round(each.frames[0] / FPS) for each in now.review.unanswered if len(each.frames)] == [13]
