"""A run folder: what `train` leaves for `export`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import ClassifierEntry, DetectorEntry, Net, rename_following_to_tracking
from haulwatch.formats.documents import VersionedDocument, read_document, write_document
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.system.disk import replacing
from haulwatch_model.nets.likeness import Likeness
from haulwatch_model.settings import Settings

RECORD, HEADS, LIKENESS = "run.yaml", "heads.pt", "likeness.pt"


class RunRecord(VersionedDocument):
    """`data` is a hash of the training files. `classifier` is there once the run has finished.

    `trained_on` is as in a bundle.
    """

    NOUN = "run"
    UPGRADES = {1: rename_following_to_tracking}

    version: int = 2
    settings: Settings
    data: str
    taxonomy: Taxonomy
    trained_on: tuple[str, ...] | None = None
    classifier: ClassifierEntry | None = None
    detector: DetectorEntry | None = None


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def checkpoint(self, net: Net) -> Path:
        return self.path / f"{net}.pt"

    @property
    def first_detector(self) -> Path:
        return self.path / "first-detector.pt"

    def held_back(self, net: Net) -> Path:
        return self.path / f"{net}.validation.npz"

    def read(self) -> RunRecord:
        if not (self.path / RECORD).is_file():
            raise HaulwatchError(f"{self.path}: not a run, as it has no {RECORD}; `haulwatch-model train` makes one")
        return read_document(self.path / RECORD, RunRecord)

    def write(self, record: RunRecord) -> None:
        with replacing(self.path / RECORD) as scratch:
            write_document(scratch, record)

    def begin(self, record: RunRecord) -> None:
        """Claim the folder, or confirm that it holds this same run."""
        if not self.path.is_dir() or not any(self.path.iterdir()):
            self.write(record)
            return
        if not (self.path / RECORD).is_file():
            raise HaulwatchError(f"{self.path}: holds other files; give --out a new or empty folder")
        # The accuracy only sets the thresholds, so a finished run can be repeated with another in seconds.
        earlier = self.read()
        settings = earlier.settings.model_copy(update={"accuracy": record.settings.accuracy})
        earlier = earlier.model_copy(update={"settings": settings})
        changed = [part for part in ("settings", "data", "taxonomy") if getattr(earlier, part) != getattr(record, part)]
        if changed:
            raise HaulwatchError(
                f"{self.path}: holds a run with different {' and '.join(changed)}. "
                "Repeat the first command to resume it, or give --out a new folder."
            )

    def save_heads(self, heads: Sequence[nn.Module]) -> None:
        """The checkpoint keeps them as training left them, so that a run can be repeated."""
        with replacing(self.path / HEADS) as scratch:
            torch.save(nn.ModuleList(heads).state_dict(), scratch)

    def load_heads(self, heads: Sequence[nn.Module]) -> None:
        """A run of the first release has none but those of its checkpoint."""
        if (self.path / HEADS).exists():
            with _loading(self.path / HEADS) as stored:
                nn.ModuleList(heads).load_state_dict(stored)

    def save_likeness(self, likeness: Likeness) -> None:
        with replacing(self.path / LIKENESS) as scratch:
            torch.save(likeness.state_dict(), scratch)

    def load_likeness(self) -> Likeness:
        with _loading(self.path / LIKENESS) as stored:
            return Likeness(**stored)

    def load_weights(self, net: Net, module: nn.Module) -> None:
        with _loading(self.checkpoint(net)) as stored:
            module.load_state_dict(stored["net"])
        module.eval()


@contextmanager
def _loading(path: Path) -> Iterator[dict[str, Any]]:
    try:
        yield torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged archive fails with the errors of zip, pickle or PyTorch.
        raise HaulwatchError(f"{path}: missing or damaged; train again") from error
