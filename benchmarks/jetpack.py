"""JetPack 6, as nearly as it can be had on an x86-64 computer with no GPU.

usage: python -m benchmarks.jetpack SCRATCH [wheels] [arm] [installer] [demo]

  wheels     every dependency has an Arm wheel for the Pythons of JetPack 6 and 7
  arm        on those wheels under qemu, with cores switched off, the demo's bundle passes its self-test
  installer  the real installer, on Python 3.10 with pip 22.0.2 and a system numpy 1, builds a pycuda that loads
  demo       as `arm`, but the whole demo

With none named, it runs all four. It needs micromamba, g++, GStreamer and qemu-user-static. What it fetches is kept in
SCRATCH. Each part first shows the fault that it guards against, so that it cannot pass for want of one.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = Path(__file__).resolve().parents[1]
# By Python's version, the C library of the Ubuntu that comes with it.
GLIBC = {"3.10": 35, "3.12": 39}
OLD_PIP, OLD_NUMPY, CUDA = "22.0.2", "1.21.5", "12.4"
# An AGX Orin in its default power mode.
CORES, ONLINE = 12, 8
CORE = """processor\t: {}
model name\t: ARMv8 Processor rev 1 (v8l)
Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd42
CPU revision\t: 1

"""
SELF_TEST = """
import haulwatch.daemon.daemon
from haulwatch.demo.showing import BUNDLE
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import InferenceSettings
from haulwatch.inference.model import open_model
with open_model(open_bundle(BUNDLE), InferenceSettings()) as model:
    print(model.description)
"""


def run(*command: object, status: int = 0, **environment: object) -> str:
    """What it printed. Any other exit status ends the rehearsal."""
    more = {name: str(value) for name, value in environment.items()}
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, env=os.environ | more)
    if done.returncode != status:
        sys.exit(f"{command} ended with {done.returncode}, not {status}:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr * bool(status)


def expect(wanted: str, said: str) -> None:
    if not re.search(wanted, said):
        sys.exit(f"Expected {wanted!r} in:\n{said}")


def conda(prefix: Path, *packages: str, platform: str = "linux-64") -> Path:
    if not prefix.exists():
        run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "--platform", platform, *packages)
    return prefix


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def for_arm(python: str) -> list[str]:
    """pip's options for such wheels, and then our requirements, whose markers it would read as for this machine."""
    machine = {"platform_machine": "aarch64", "python_version": python, "extra": ""}
    wanted = (Requirement(each) for each in requires("haulwatch") or ())
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, GLIBC[python] + 1))]
    return [
        *(f"--platform={tag}_aarch64" for tag in tags),
        f"--python-version={python}",
        "--only-binary=:all:",
        *(f"{each.name}{each.specifier}" for each in wanted if not each.marker or each.marker.evaluate(machine)),
    ]


def pip(*arguments: object) -> str:
    return run(sys.executable, "-m", "pip", *arguments)


def wheels(scratch: Path) -> str:
    found = []
    for python, build in (("3.10", "onnxruntime"), ("3.12", "onnxruntime-gpu")):
        report = scratch / "report.json"
        pip("install", "--dry-run", "--report", report, "--target", scratch / "nowhere", *for_arm(python))
        chosen = {each["metadata"]["name"]: each["metadata"] for each in json.loads(report.read_text())["install"]}
        expect(f"^{build}$", " ".join(name for name in chosen if name.startswith("onnxruntime")))
        found.append(f"Python {python} gets {len(chosen)} wheels, with {build} {chosen[build]['version']}")
    return "; ".join(found)


def on_arm(scratch: Path, code: str, *arguments: object, online: int = ONLINE, status: int = 0) -> str:
    prefix = conda(scratch / "arm", "python=3.10", "sysroot_linux-aarch64=2.34", "libstdcxx", platform="linux-aarch64")
    if not (packages := scratch / "arm-packages").exists():
        pip("install", "--no-compile", "--target", packages, *for_arm("3.10"))
    pip("install", "--no-compile", "--no-deps", "--upgrade", "--target", scratch / "ours", PROJECT)
    root = prefix / "aarch64-conda-linux-gnu/sysroot"
    cpus = root / "sys/devices/system/cpu"
    for name, count in (("possible", CORES), ("present", CORES), ("online", online)):
        write(cpus / name, f"0-{count - 1}\n")
    write(cpus / "kernel_max", "255\n")
    for core in range(CORES):
        write(cpus / f"cpu{core}/cpufreq/cpuinfo_max_freq", "2201600\n")
    write(root / "proc/cpuinfo", "".join(map(CORE.format, range(online))))
    emulator = "qemu-aarch64-static", "-cpu", "neoverse-n1", "-L", root, "-E", f"LD_LIBRARY_PATH={prefix / 'lib'}"
    path = f"{packages}:{scratch / 'ours'}"
    return run(*emulator, prefix / "bin/python3.10", "-c", code, *arguments, status=status, PYTHONPATH=path)


def arm(scratch: Path) -> str:
    expect("Assertion", on_arm(scratch, "import onnxruntime", status=-signal.SIGABRT))
    expect("FP32, OpenCV", some_off := on_arm(scratch, SELF_TEST).strip())
    expect("INT8, ONNX Runtime", all_on := on_arm(scratch, SELF_TEST, online=CORES).strip())
    return f"with cores off, {some_off}. With all on, {all_on}"


def demo(scratch: Path) -> str:
    said = on_arm(scratch, "from haulwatch.cli.main import main; main()", "demo")
    expect(r"All fish +(\d+) +\1\s+aboard +(\d+) +\2\s+dropped +(\d+) +\3\b", said)
    return " ".join(said[said.index("All fish") : said.index("This footage")].split())


def _system_python(scratch: Path) -> Path:
    """As Ubuntu 22.04's. JetPack adds TensorRT, for which an empty module stands."""
    is_new = not (prefix := scratch / "system").exists()
    python = conda(prefix, "python=3.10", "pip") / "bin/python3.10"
    if is_new:
        library = prefix / "lib/python3.10"
        run(python, "-m", "pip", "install", f"numpy=={OLD_NUMPY}")
        pip("download", f"pip=={OLD_PIP}", "--dest", library / "ensurepip/_bundled")
        source = (ensurepip := library / "ensurepip/__init__.py").read_text()
        # Its files are hard links into micromamba's cache.
        ensurepip.unlink()
        write(ensurepip, re.sub(r'_PIP_VERSION = ".*"', f'_PIP_VERSION = "{OLD_PIP}"', source))
        write(library / "site-packages/tensorrt.py", "")
    return python


def _cuda_toolkit(scratch: Path) -> Path:
    """The real headers and cuRAND, and the driver's stub. pycuda only looks where nvcc is, and never runs it."""
    parts = "cuda-cudart-dev", "cuda-driver-dev", "cuda-profiler-api", "libcurand-dev", "cuda-crt"
    cuda = conda(scratch / "cuda", f"cuda-version={CUDA}", *parts) / "targets/x86_64-linux"
    write(cuda / "bin/nvcc", "").chmod(0o755)
    shutil.copyfile(cuda / "lib/stubs/libcuda.so", cuda / "lib/stubs/libcuda.so.1")
    return cuda


def installer(scratch: Path) -> str:
    python, cuda, root = _system_python(scratch), _cuda_toolkit(scratch), scratch / "root"
    jetson = {
        "PYTHON": python,
        "CUDA_ROOT": cuda,
        "LD_LIBRARY_PATH": f"{cuda / 'lib'}:{cuda / 'lib/stubs'}",
        "PATH": f"{PROJECT / 'tests/doubles/jetson'}:{cuda / 'bin'}:{os.environ['PATH']}",
    }
    if not (spoilt := python.parents[1] / "lib/python3.10/site-packages/pycuda").exists():
        # This is how it goes wrong. The result is left among the system's packages, to tempt the installer.
        run(python, "-m", "venv", "--clear", "--system-site-packages", naive := scratch / "naive")
        expect(OLD_PIP, run(naive / "bin/pip", "--version"))
        run(naive / "bin/pip", "install", "--no-cache-dir", "numpy>=2", "pycuda", status=0, **jetson)
        expect("SystemError|numpy", run(naive / "bin/python", "-c", "import pycuda.driver", status=1, **jetson))
        for each in naive.glob("lib/*/site-packages/pycuda*"):
            shutil.copytree(each, spoilt.with_name(each.name))
    write(root / "etc/nv_tegra_release", "# R36 (release), REVISION: 4.3\n")
    install = PROJECT / "deploy/install.sh", "--root", root
    lacking = jetson | {"DOUBLE_DECODER": write(scratch / "decoder", "absent")}
    expect("apt install nvidia-l4t-gstreamer", run(*install, status=1, **lacking))
    run(*install, status=0, **jetson)
    current = root / "opt/haulwatch/current"
    code = "import numpy, pycuda.driver; print('pycuda', pycuda.VERSION_TEXT, 'loads beside numpy', numpy.__version__)"
    expect(r"numpy 2\.", said := run(current / "bin/python", "-c", code, status=0, **jetson).strip())
    expect("All fish +11 +11", run(current / "bin/python", current / "bin/haulwatch", "demo"))
    return said


PARTS: dict[str, Callable[[Path], str]] = {each.__name__: each for each in (wheels, arm, installer, demo)}


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= PARTS.keys():
        sys.exit(__doc__)
    (scratch := Path(sys.argv[1]).resolve()).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or PARTS:
        started_s = time.monotonic()
        result = PARTS[name](scratch)
        print(f"{name}, in {time.monotonic() - started_s:.0f} s: {result}", flush=True)


if __name__ == "__main__":
    main()
