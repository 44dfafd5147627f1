"""For --quick: `haulwatch` forked from a process that has made the imports, which take most of a second."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["__main__", "tests.preloaded"])


def surroundings():
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}


def _command(line, streams):
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = line
    import_module("haulwatch.cli.main").main()


def run_forked(line, timeout):
    """As `subprocess.run`, with its output captured as text."""
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, "out"), Path(folder, "error")]
        process = CONTEXT.Process(target=_command, args=(line, streams))
        process.start()
        process.join(timeout)
        process.kill()
        return subprocess.CompletedProcess(line, process.exitcode, *(path.read_text() for path in streams))
