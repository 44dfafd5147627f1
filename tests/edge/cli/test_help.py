"""The help of both commands, as a newcomer meets it."""

import re
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from haulwatch.cli import main
from haulwatch_model import cli
from tests.commands import run

APPS = {"haulwatch": main.app, "haulwatch-model": cli.app}
PRIVATE_TERMS = r"known answers|level 2|empty counting|window chain|(?<!--)strangers|way of following"


def commands_in(command, words):
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands_in(inner, (*words, name))


COMMANDS = {words: each for program, app in APPS.items() for words, each in commands_in(get_command(app), (program,))}


def help_of(program, *words):
    done = CliRunner().invoke(APPS[program], [*words, "-h"], prog_name=program, terminal_width=78)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.mark.parametrize("program", APPS)
def test_version_and_short_help(program):
    assert run(program, "--version").stdout == f"{program} {version('haulwatch')}\n"
    assert run(program, "-h").stdout == run(program, "--help").stdout


def test_commands_are_grouped_by_job_and_described_in_full():
    text = help_of("haulwatch")
    assert [title for title in re.findall(r"^(\S.*):$", text, re.MULTILINE) if title != "Options"] == list(main.JOBS)
    assert not re.search(r"\w\.\.\.$", text, re.MULTILINE)
    assert all(f"\n  {words[1]} " in text for words in COMMANDS if words[0] == "haulwatch" and words[1:])


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_help_is_plain_and_fits_the_screen(words):
    text = help_of(*words)
    assert not re.search(r"[{}]|\[\[|<(list|path|str|int|float)", text)
    assert not re.search(PRIVATE_TERMS, " ".join(text.split()), re.IGNORECASE)
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("words", [key for key in COMMANDS if not hasattr(COMMANDS[key], "commands")], ids=" ".join)
def test_each_command_has_examples_that_it_accepts(words):
    examples = re.split(r"\nExamples?:\n", help_of(*words))[1].replace("\\\n", "").splitlines()
    assert examples
    for example in examples:
        typed = shlex.split(example.partition(" > ")[0])
        assert tuple(typed[: len(words)]) == words
        COMMANDS[words].make_context(words[-1], typed[len(words) :])


@pytest.mark.parametrize(
    "usage",
    [
        "haulwatch replay [OPTIONS] PATH...",
        "haulwatch bench [OPTIONS] [VIDEO]",
        "haulwatch model install [OPTIONS] BUNDLE",
        "haulwatch-model train [OPTIONS] DATA...",
    ],
)
def test_a_usage_error_shows_a_plain_usage_line(usage):
    assert run(*usage.partition(" [")[0].split(), status=2).stderr.startswith(f"Usage: {usage}\n")


@pytest.mark.parametrize("module", ["haulwatch.cli.main", "haulwatch_model.cli"])
def test_help_loads_no_heavy_library(module):
    command = [sys.executable, "-X", "importtime", "-c", f"from {module} import main; main()", "--help"]
    loaded = set(re.findall(r"\| +(\w+)", subprocess.run(command, capture_output=True, text=True, check=True).stderr))
    assert "typer" in loaded
    assert not loaded & {"av", "cv2", "jinja2", "numpy", "onnx", "onnxruntime", "PIL", "rich", "timm", "torch"}
