from pathlib import Path

import numpy as np
import pytest

from haulwatch.formats.viame import read_labels
from haulwatch.replay.recordings import Recording
from haulwatch_model.data.footage import LabelledVideo
from haulwatch_model.data.scenes import Probe
from haulwatch_model.training.tracking import briefest_passage_s


@pytest.mark.parametrize(
    ("seconds", "wanted_s"),
    [([1.5] * 5 + [4] * 95, 1.5), ([0.2] + [2.2] * 99, 2.2), ([9] * 100, 2.5), ([3] * 29, 0)],
    ids=["some quick fish", "one scrap", "a slow crew", "too few"],
)
def test_footage_may_be_skimmed_only_as_far_as_its_briefest_fish_allow(tmp_path, seconds, wanted_s):
    rows = (
        f"{fish},,{100 * fish + frame},0,0,9,9,1,-1,Cod,1"
        for fish, frames in enumerate(np.multiply(seconds, 10).round().astype(int))
        for frame in range(frames)
    )
    (tmp_path / "haul.csv").write_text("\n".join(rows))
    video = LabelledVideo(Recording(Path("haul.mp4")), read_labels(tmp_path / "haul.csv"))
    assert briefest_passage_s([video], {0: Probe((640, 360), 10_000, 10_000, fps=10)}) == wanted_s
