import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from haulwatch.formats.config import read_vessel_config

PROJECT = Path(__file__).parents[2]


def installer(*arguments, check=True, **environment):
    command = [PROJECT / "deploy/install.sh", *arguments]
    return subprocess.run(command, check=check, env=os.environ | {"PYTHON": sys.executable} | environment)


def test_the_example_config_is_valid_with_its_comments_switched_on(tmp_path):
    text = (PROJECT / "deploy/config.example.yaml").read_text()
    lines = [
        line.replace("# ", "", 1) if line.strip()[2:3].islower() or "#   " in line else line
        for line in text.splitlines()
    ]
    (tmp_path / "config.yaml").write_text("\n".join(line for line in lines if "://USER" not in line))
    config = read_vessel_config(tmp_path / "config.yaml", needs_sources=True)
    assert (config.status_page.port, len(config.cameras[0].privacy), config.gps.baud) == (8080, 1, 4800)


@pytest.mark.skipif(shutil.which("systemd-analyze") is None, reason="systemd is not installed")
@pytest.mark.parametrize(("key", "status"), [("WatchdogSec", 0), ("WatchdgSec", 1)])
def test_systemd_accepts_the_unit_and_would_catch_a_slip(tmp_path, key, status):
    unit = (PROJECT / "systemd/haulwatch.service").read_text().replace("WatchdogSec", key)
    (tmp_path / "haulwatch.service").write_text(
        unit.replace("/opt/haulwatch/current/bin", str(Path(sys.executable).parent))
    )
    assert (
        subprocess.run(
            ["systemd-analyze", "verify", "--recursive-errors=no", tmp_path / "haulwatch.service"]
        ).returncode
        == status
    )


@pytest.mark.skipif(sys.platform != "linux", reason="the installer is for Linux")
@pytest.mark.thorough
def test_install_offline_upgrade_and_uninstall(tmp_path):
    root, offline = tmp_path / "root", ["--root", tmp_path / "root", "--wheels", tmp_path / "wheels"]
    installer("--make-wheels", tmp_path / "wheels")
    installer(*offline, PIP_NO_INDEX="1")
    current, config = root / "opt/haulwatch/current", root / "etc/haulwatch/config.yaml"
    first = current.resolve()
    demo = subprocess.run(
        [current / "bin/python", current / "bin/haulwatch", "demo"], capture_output=True, text=True, cwd=root
    )
    assert "This footage is drawn" in demo.stdout, demo.stderr
    assert not list(current.glob("lib/*/site-packages/torch"))

    config.write_text("vessel: Ours")
    (root / "var/lib/haulwatch").mkdir(parents=True)
    (root / "var/lib/haulwatch/log.sqlite").write_text("the catch")
    installer(*offline)
    second = current.resolve()
    assert second != first
    next((tmp_path / "wheels").glob("haulwatch-*")).unlink()
    assert installer(*offline, check=False).returncode
    assert current.resolve() == second
    assert {path for path in current.parent.iterdir() if path != current} == {first, second}

    installer("--root", root, "--uninstall")
    left = {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if not path.is_dir()}
    assert left == {"etc/haulwatch/config.yaml": "vessel: Ours", "var/lib/haulwatch/log.sqlite": "the catch"}


@pytest.mark.skipif(os.geteuid() != 0, reason="the wrapper does this only for root")
def test_the_wrapper_gives_check_the_services_settings_and_nothing_that_would_restart_it(tmp_path):
    (drop_in := tmp_path / "drop-in").write_text("[Service]\nReadWritePaths = /mnt/a \\\n /mnt/b\n")
    programs = {"systemctl": f"cat {PROJECT}/systemd/haulwatch.service {drop_in}", "runuser": "echo runuser"}
    for name, script in (programs | {"systemd-run": 'printf "%s\\n" "$@"'}).items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    wrapper = (PROJECT / "deploy/haulwatch.sh").read_text().replace("/run/systemd/system", str(tmp_path))

    def passed_on(*arguments):
        command, path = ["bash", "-c", wrapper, "haulwatch", *arguments], f"{tmp_path}:{os.environ['PATH']}"
        return subprocess.run(command, env={"PATH": path}, capture_output=True, text=True).stdout.splitlines()

    given = passed_on("check", "--json")
    settings = {each.removeprefix("--property=") for each in given}
    assert {"User=haulwatch", "PrivateTmp=yes", "BindPaths=-/tmp/argus_socket"} <= settings
    assert "ReadWritePaths=/mnt/a   /mnt/b" in settings
    assert not [
        each for each in settings if each.startswith(("Exec", "Restart", "Type", "Watchdog", "After", "Wanted"))
    ]
    assert given[-2:] == ["check", "--json"]
    assert passed_on("check", "--config", "trial.yaml") == passed_on("status") == ["runuser"]
