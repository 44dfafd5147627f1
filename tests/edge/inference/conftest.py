import json
from pathlib import Path

import pytest

DOUBLES = Path(__file__).parents[2] / "doubles"


class Doubles:
    """Makes the commands that a test starts find the doubles of TensorRT and pycuda."""

    def __init__(self, monkeypatch, folder):
        self._monkeypatch, self._notes = monkeypatch, folder / "notes.jsonl"
        self.engines = folder / ".cache/haulwatch"
        monkeypatch.setenv("PYTHONPATH", str(DOUBLES))
        monkeypatch.setenv("HOME", str(folder))
        self.play(notes=self._notes)

    def play(self, **settings):
        for name, value in settings.items():
            self._monkeypatch.setenv(f"DOUBLE_{name.upper()}", str(value))

    def notes(self, event):
        return [note for note in map(json.loads, self._notes.read_text().splitlines()) if note["event"] == event]


@pytest.fixture
def doubles(monkeypatch, tmp_path):
    return Doubles(monkeypatch, tmp_path)
