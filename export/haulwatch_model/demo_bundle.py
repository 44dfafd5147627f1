"""Rebuilds the demo's bundle from drawings alone: `make demo-bundle`."""

import tempfile
from pathlib import Path

from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, TAXONOMY
from haulwatch.errors import HaulwatchError
from haulwatch.formats.taxonomy import read_taxonomy
from haulwatch.system.process_wide import tune_for_training
from haulwatch_model.data.sources import find_sources
from haulwatch_model.exporting import export_run
from haulwatch_model.run_folder import RunFolder, RunRecord
from haulwatch_model.settings import Settings
from haulwatch_model.train import train

SETTINGS = Settings(
    backbone="test_efficientnet", pretrained=False, crop_px=64, detector_steps=1500, classifier_steps=2000
)
SEEDS = range(100, 124)
# Drawn fish of one species are too alike for their markings to tell one that fell off from the next.
FELL_OFF = -5.0


def _stop(error: HaulwatchError) -> None:
    raise error


def rebuild() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        hauls, run = Path(scratch, "hauls"), Path(scratch, "run")
        for seed in SEEDS:
            draw_haul(hauls / f"haul-{seed}.mp4", seed, seconds=20, fps=10)
        taxonomy = read_taxonomy(TAXONOMY)
        record = train(find_sources([hauls], taxonomy), SETTINGS, run, _stop).model_dump()
        record["detector"]["counting"]["link"]["fell_off"] = FELL_OFF
        RunFolder(run).write(RunRecord.model_validate(record))
        export_run(run, BUNDLE)


if __name__ == "__main__":
    tune_for_training()
    rebuild()
