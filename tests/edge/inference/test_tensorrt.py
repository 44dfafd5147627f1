"""The real commands and the real runner, on doubles of TensorRT and pycuda."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from haulwatch.demo.showing import BUNDLE, CONFIG
from tests.commands import figures, haulwatch, read_csv
from tests.videos import pieces


def replay(haul, out, *options, status=0):
    return haulwatch("replay", haul[0], "--bundle", BUNDLE, "--config", CONFIG, "--out", out, *options, status=status)


def fish(trip):
    return [(row["label"], row["outcome"]) for row in read_csv(trip / "catch.csv")]


def recorded_runtime(trip):
    with closing(sqlite3.connect(trip / "log.sqlite")) as connection:
        return connection.execute("SELECT runtime, runtime_reason FROM setups").fetchone()


def assert_clean_shutdown(doubles):
    assert all(note["in_context"] for note in doubles.notes("free"))
    assert {(note["contexts"], note["allocations"]) for note in doubles.notes("exit")} == {(0, 0)}


@pytest.mark.sampled
@pytest.mark.parametrize(("version", "integrated"), [("10.3.0", 1), ("10.13.3.9", 0), ("11.4.0.106", 1)])
def test_replay_chooses_tensorrt_and_counts_as_the_cpu_does(doubles, haul, trip, tmp_path, version, integrated):
    doubles.play(tensorrt=version, integrated=integrated)
    replay(haul, tmp_path / "trip")
    assert fish(tmp_path / "trip") == fish(trip)
    assert recorded_runtime(tmp_path / "trip")[0].count(f"FP16, TensorRT {version} on Orin") == 2
    assert_clean_shutdown(doubles)
    assert (
        len({note["thread"] for event in ("push", "build", "allocate", "copy") for note in doubles.notes(event)}) == 1
    )
    # Two sets of 5 and of 7 tensors, and on a separate GPU their twins on the device.
    assert len(doubles.notes("allocate")) == 24 * (2 - integrated)
    assert bool(doubles.notes("copy")) == (not integrated)
    classifier = doubles.notes("build")[0]
    if version == "10.3.0":
        assert (classifier["strong"], classifier["halves"], "FP16" in classifier["flags"]) == (False, False, True)
        assert any("Softmax" in name for name in classifier["pinned"])
        assert not any("/trunk/" in name for name in classifier["pinned"])
    else:
        assert (classifier["strong"], classifier["halves"], classifier["flags"]) == (True, True, [])


@pytest.mark.thorough
def test_engines_are_cached_and_rebuilt_when_damaged_or_stale(doubles):
    def builds_after_engine_command():
        before = len(doubles.notes("build")) if doubles.engines.exists() else 0
        assert "passes its self-test" in haulwatch("engine", BUNDLE).stdout
        return [note["timed"] for note in doubles.notes("build")[before:]]

    assert builds_after_engine_command() == [False, True]
    assert builds_after_engine_command() == []
    engine = next(doubles.engines.glob("detector*"))
    engine.write_bytes(engine.read_bytes()[:-1])
    assert builds_after_engine_command() == [True]
    engine.write_bytes(next(doubles.engines.glob("classifier*")).read_bytes())
    assert builds_after_engine_command() == [True]
    doubles.play(tensorrt="11.4.0.106")
    assert builds_after_engine_command() == [False, True]
    doubles.play(gpu="Thor")
    assert builds_after_engine_command() == [False, True]
    assert_clean_shutdown(doubles)


@pytest.mark.thorough
def test_fp16_that_is_wrong_only_in_large_batches_is_not_trusted(doubles, haul, trip, tmp_path):
    doubles.play(fault="fp16 wrong at 8")
    replay(haul, tmp_path / "trip")
    runtime, reason = recorded_runtime(tmp_path / "trip")
    assert runtime.count("FP32, TensorRT") == 2
    assert "at batch size 8" in reason
    assert fish(tmp_path / "trip") == fish(trip)
    assert (
        "at batch size 8"
        in replay(haul, tmp_path / "named", "--runtime", "tensorrt", "--precision", "fp16", status=1).stderr
    )


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("nan later", "not finite"),
        ("silent later", "not finite"),
        ("zeros later", "empty heat map"),
        ("refuses later", "could not start"),
    ],
)
@pytest.mark.parametrize("integrated", [0, 1])
@pytest.mark.sampled
def test_a_gpu_that_fails_at_work_logs_nothing(doubles, haul, tmp_path, fault, message, integrated):
    doubles.play(fault=fault, integrated=integrated)
    assert message in replay(haul, tmp_path / "trip", status=1).stderr
    assert fish(tmp_path / "trip") == []
    assert_clean_shutdown(doubles)


def test_the_parsers_errors_are_readable(doubles):
    doubles.play(fault="parse")
    assert "Odd /trunk/odd: No importer registered" in haulwatch("engine", BUNDLE, status=1).stderr


def test_with_no_gpu_the_reason_is_recorded_but_a_named_runtime_is_not_replaced(doubles, haul, tmp_path):
    doubles.play(fault="no device")
    replay(haul, tmp_path / "trip")
    runtime, reason = recorded_runtime(tmp_path / "trip")
    assert "ONNX Runtime" in runtime
    assert "tensorrt: CUDA: cuInit failed" in reason
    assert "cuInit failed" in replay(haul, tmp_path / "named", "--runtime", "tensorrt", status=1).stderr
    assert (
        "no int8 classifier"
        in replay(haul, tmp_path / "named", "--runtime", "cuda", "--precision", "int8", status=2).stderr
    )


@pytest.mark.thorough
def test_bench_compares_every_runtime_by_batch_size(doubles, haul):
    report = figures("bench", haul[0], "--bundle", BUNDLE)
    assert {"classifier tensorrt fp16", "detector tensorrt fp32", "classifier cpu fp32"} <= set(
        report["images_a_second"]
    )
    assert list(report["images_a_second"]["classifier tensorrt fp16"]) == [f"batch_{n}" for n in (1, 2, 4, 8, 16)]
    assert report["cameras"] == pytest.approx(0.7 * report["fps"] / 15, abs=1.01)


@pytest.mark.parametrize(("fault", "cause"), [("cannot start", "returned nullptr"), ("wrong numpy", "_driver raised")])
def test_however_tensorrt_fails_to_start_the_cpu_takes_over(doubles, haul, trip, tmp_path, fault, cause):
    doubles.play(fault=fault)
    replay(haul, tmp_path / "trip")
    assert fish(tmp_path / "trip") == fish(trip)
    assert cause in recorded_runtime(tmp_path / "trip")[1]


@pytest.mark.thorough
def test_workers_leave_no_context_to_abort_on(doubles, haul, tmp_path):
    files = pieces(haul[0], [tmp_path / f"20270301_{hour}0000.mp4" for hour in (12, 13)], [(0, 60), (120, 180)])
    said = replay(files, tmp_path / "trip", files[1], "--jobs", "2").stderr
    assert "PyCUDA ERROR" not in said
    assert len(doubles.notes("exit")) == 3
    assert_clean_shutdown(doubles)


@pytest.mark.thorough
def test_a_thread_that_closes_its_model_does_not_stop_another(doubles):
    script = f"""
from contextlib import ExitStack
from pathlib import Path
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import InferenceSettings
from haulwatch.inference.model import open_model
from haulwatch.inference.trials import prove
bundle, settings, first = open_bundle(Path({str(BUNDLE)!r})), InferenceSettings(runtime="tensorrt"), ExitStack()
first.enter_context(open_model(bundle, settings))
with open_model(bundle, settings) as second:
    first.close()
    prove(second.classifier, bundle)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert_clean_shutdown(doubles)
