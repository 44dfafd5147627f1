import shutil
from pathlib import Path

import pytest
import yaml

from haulwatch.errors import HaulwatchError
from haulwatch.formats.weights import ClueWeights
from haulwatch_model.run_folder import RunFolder

RELEASED = Path(__file__).parents[1] / "version_1/run"


def test_the_released_run_opens_whole():
    stored = yaml.safe_load((RELEASED / "run.yaml").read_text())
    rules = stored["detector"]["tracking"] = stored["detector"].pop("following")
    rules["detection_interval_s"] = rules.pop("look_interval_s")
    # The tracker's patience has given way to the counting, which starts from its defaults.
    rules["max_hidden_s"], stored["detector"]["counting"] = 30, ClueWeights().model_dump()
    stored["detector"]["steps_back"], rules["briefest_s"] = False, 0
    stored["classifier"] |= {"grey_thresholds": None, "gives_markings": False}
    for taxon in (taxon for group in stored["taxonomy"]["groups"] for taxon in (group, *group["species"])):
        taxon |= dict.fromkeys(("weight", "mean_kg", "min_cm", "max_cm", "protected"))
    assert RunFolder(RELEASED).read().model_dump(mode="json") == stored | {"version": 2, "trained_on": None}


def test_the_released_run_can_be_resumed(tmp_path):
    run = RunFolder(shutil.copytree(RELEASED, tmp_path / "run"))
    run.begin(run.read().model_copy(update={"classifier": None, "detector": None}))
    assert (run.path / "run.yaml").read_bytes() == (RELEASED / "run.yaml").read_bytes()


def test_a_later_run_is_refused(tmp_path):
    (tmp_path / "run.yaml").write_text("version: 3\nnovelty: 1")
    with pytest.raises(HaulwatchError, match="run is from a later release"):
        RunFolder(tmp_path).read()
