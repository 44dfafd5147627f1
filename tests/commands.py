"""Running the installed commands as a user does."""

import csv
import json
import subprocess
import sys
from pathlib import Path


def command_line(program, *arguments):
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def run(program, *arguments, status=0):
    done = subprocess.run(command_line(program, *arguments), capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def haulwatch(*arguments, status=0):
    return run("haulwatch", *arguments, status=status)


def haulwatch_model(*arguments, status=0):
    return run("haulwatch-model", *arguments, status=status)


def figures(*arguments, status=0):
    return json.loads(haulwatch(*arguments, "--json", status=status).stdout)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
