"""Looking less often, and classifying fewer views, must change no answer."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from haulwatch.demo.showing import BUNDLE
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config, InferenceSettings
from haulwatch.formats.tuning import Thresholds
from haulwatch.inference.model import open_model
from haulwatch.pipeline import Pipeline
from haulwatch.species.decision import is_settled
from haulwatch.video.files import VideoFile
from tests.scenes import config_of, count


def test_a_quiet_sea_gets_only_glances_and_fish_are_seen_from_their_start(haul):
    with VideoFile(haul[0]) as video:
        frames = list(video.frames())
    frames = [replace(frame, index=n, time_s=n / 15) for n, frame in enumerate([frames[0]] * 151 + frames)]
    with open_model(open_bundle(BUNDLE), InferenceSettings()) as model:

        def pipeline(every_frame=False):
            return Pipeline(model, Config(inference={"every_frame": every_frame}))

        looked_at = [
            each.event.index
            for batch in pipeline().scanner.scan([frame] for frame in frames)
            for each in batch
            if each.found
        ]
        paced, thorough = (
            count([finding.observation for finding in pipeline(each).watch([frames])], config_of(deck=None))
            for each in (False, True)
        )
    assert [index for index in looked_at if index < 150] == list(range(0, 150, 6))
    assert [fish.label for fish in paced] == [fish.label for fish in thorough]
    assert len(paced) == len(haul[1])
    assert np.median([a.start_s - b.start_s for a, b in zip(paced, thorough, strict=True)]) <= 1.1 / 15


@given(st.integers(0, 999))
def test_a_settled_sample_is_on_the_same_side_of_the_threshold_as_its_whole_track(seed):
    rng, verdicts = np.random.default_rng(seed), []
    for level in rng.uniform(0.55, 1, 200):
        best = (level + rng.normal(0, 0.05, 20)).clip(0, 1)
        species = np.column_stack([best, 1 - best])
        if is_settled(np.ones((5, 1)), species[2::4], 15, None, Thresholds(species=0.8, group=0.5)):
            verdicts.append((best[2::4].mean() > 0.8) == (best.mean() > 0.8))
    assert len(verdicts) > 100
    assert np.mean(verdicts) > 0.97
