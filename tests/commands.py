"""Running the installed commands as a user does."""

import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from haulwatch.demo.showing import BUNDLE, CONFIG
from tests.forking import run_forked, surroundings

# What every command is run through.
PREFIX = []
# With --quick, the environment in which `haulwatch` may be forked. In any other it starts afresh.
FORKED_IN = {}
TIMEOUT_S = 1500


def command_line(program, *arguments):
    return [*PREFIX, str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def run(program, *arguments, status=0):
    line = command_line(program, *arguments)
    if program == "haulwatch" and surroundings() == FORKED_IN:
        done = run_forked(line, TIMEOUT_S)
    else:
        done = subprocess.run(line, capture_output=True, text=True, timeout=TIMEOUT_S)
    assert status in (None, done.returncode), done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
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


def write_csv(path, rows, **dialect):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def replay(*arguments, out, config=CONFIG, bundle=BUNDLE, status=0):
    return haulwatch("replay", *arguments, "--bundle", bundle, "--config", config, "--out", out, status=status)


def catch(trip):
    return Counter((row["label"], row["outcome"]) for row in read_csv(trip / "catch.csv"))


def as_drawn(fish):
    return Counter((each.species, each.outcome) for each in fish)
