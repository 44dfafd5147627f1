import re
import sys
from pathlib import Path

import pytest

from haulwatch.cli.tables import print_table
from haulwatch.formats.bundle import open_bundle
from haulwatch_model.cli import print_validation


@pytest.mark.parametrize("terminal", [False, True])
def test_validation_figures_fit_80_columns_with_no_split_number(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("COLUMNS", "80")
    print_validation(open_bundle(Path(__file__).parents[1] / "version_1/bundle").manifest.nets)
    lines = re.sub(r"\x1b\[\d+m", "", capsys.readouterr().out).splitlines()
    assert max(map(len, lines)) <= 80
    assert [line.split()[-3:] for line in lines if "largest" in line] == [
        ["1.8e-07", "0.00077", "0.025"],
        ["1.2e-06", "0.0019", "0.12"],
    ]


def test_a_narrow_terminal_splits_no_number(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    print_table(["name", *"abcdef"], [["a long name", *[0.0001234] * 6]])
    assert capsys.readouterr().out.count("0.0001234") == 6
