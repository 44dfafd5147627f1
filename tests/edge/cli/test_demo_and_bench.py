import re
import subprocess
import sys

import pytest

from haulwatch.demo.showing import BUNDLE
from haulwatch.formats.bundle import PROPOSER
from tests.commands import figures, haulwatch, read_csv


@pytest.mark.thorough
def test_the_demo_counts_what_it_drew_and_says_that_it_is_drawn(tmp_path):
    printed = haulwatch("demo", "--out", tmp_path).stdout
    *counts, (true_cm, cm) = [line.split()[-2:] for line in printed.splitlines() if re.search(r"\d +\d+ *$", line)]
    assert len(counts) > 5
    assert all(drawn == logged for drawn, logged in counts)
    assert int(cm) == pytest.approx(int(true_cm), rel=0.06)
    *others, gaffed, thrown_back = read_csv(tmp_path / "catch.csv")
    assert (gaffed["outcome"], thrown_back["outcome"], len(others) + 2) == ("aboard", "discarded", int(counts[-4][0]))
    assert printed.rstrip().endswith(f"haulwatch review {tmp_path}")
    assert "This footage is drawn" in printed


@pytest.mark.parametrize("bundle", [BUNDLE, PROPOSER])
def test_the_bundles_that_are_shipped_are_small(bundle):
    assert sum(path.stat().st_size for path in bundle.iterdir()) <= 5_000_000


def test_help_loads_no_heavy_library():
    script = "import sys, haulwatch.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "av", "cv2", "onnxruntime", "pydantic"} & set(loaded)


@pytest.mark.thorough
def test_bench_reports_each_stage_and_names_the_machine(haul):
    report = figures("bench", haul[0], "--bundle", BUNDLE)
    assert report["frames"] == 240
    assert list(report["stage_ms_a_frame"]) == ["decode", "scale", "detector", "track", "classifier", "log"]
    assert min(report["fps"], report["decode_only_fps"], report["peak_memory_mb"]) > 0
    assert 0 < report["latency_ms"]["p50"] <= report["latency_ms"]["p95"] <= report["latency_ms"]["p99"]
    assert "cores" in report["hardware"]
    assert "ONNX Runtime" in report["runtime"]
