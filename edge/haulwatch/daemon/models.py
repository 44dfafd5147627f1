"""The installed bundles, with a link to the current one and a link to the one before."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import MANIFEST, open_bundle
from haulwatch.formats.config import Config
from haulwatch.inference.model import Model, open_model
from haulwatch.inference.runtimes import Choice
from haulwatch.system.disk import replacing, sync_folder

NAME_LENGTH = 12


@dataclass(frozen=True)
class ModelStore:
    """The config's `bundle` is the link to the current one, and the store is the folder around it."""

    config: Config

    @property
    def current(self) -> Path:
        return self.config.bundle_path

    @property
    def previous(self) -> Path:
        return self.current.with_name("previous")

    def installed(self) -> list[Path]:
        manifests = self.current.parent.glob(f"*/{MANIFEST}")
        return sorted(each.parent for each in manifests if not each.parent.is_symlink() and each.parent.name[0] != ".")

    def install(self, source: Path) -> Path:
        """The copy must give its known answers on this machine before anything is switched."""
        if self.current.exists() and not self.current.is_symlink():
            raise HaulwatchError(
                f"{self.current}: is a bundle's own folder; take `bundle` out of the config to use the store"
            )
        bundle = open_bundle(source)
        target = self.current.with_name(bundle.sha256[:NAME_LENGTH])
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".installing-", dir=target.parent) as scratch:
            copy = Path(scratch, "new")
            for name in (*bundle.manifest.files, MANIFEST):
                with replacing(copy / name) as partial:
                    shutil.copyfile(source / name, partial)
            self._prove(copy, f"{source} was not installed, and the current bundle stays")
            if target.exists():
                target.rename(Path(scratch, "old"))
            copy.rename(target)
        self._switch_to(target)
        return target

    def roll_back(self) -> Path:
        if not (self.previous.is_symlink() and self.current.is_symlink()):
            raise HaulwatchError(f"{self.current.parent}: there is no earlier bundle to go back to")
        target = self.previous.resolve()
        self._prove(target, "the earlier bundle cannot be used, so the current one stays")
        self._switch_to(target)
        return target

    @contextmanager
    def open(self, shunned: frozenset[Choice], on_rollback: Callable[[str], None]) -> Iterator[Model]:
        """The current bundle, or the one before where the current one is damaged or fails its known answers."""
        with ExitStack() as stack:
            try:
                model = stack.enter_context(
                    open_model(open_bundle(self.current.resolve()), self.config.inference, shunned)
                )
            except HaulwatchError as fault:
                try:
                    target = self.roll_back()
                except HaulwatchError:
                    raise fault from None
                on_rollback(f"went back to {target.name}: {fault}")
                model = stack.enter_context(open_model(open_bundle(target), self.config.inference))
            yield model

    def _prove(self, folder: Path, consequence: str) -> None:
        try:
            with open_model(open_bundle(folder), self.config.inference):
                pass
        except HaulwatchError as error:
            raise HaulwatchError(f"{consequence}: {error}", exit_status=1) from error

    def _switch_to(self, target: Path) -> None:
        if self.current.is_symlink() and self.current.resolve() != target.resolve():
            _point(self.previous, self.current.readlink())
        _point(self.current, Path(os.path.relpath(target.resolve(), self.current.parent.resolve())))


def _point(link: Path, target: Path) -> None:
    """A rename is atomic, so the link is never missing."""
    scratch = link.with_name(f".{link.name}")
    scratch.unlink(missing_ok=True)
    scratch.symlink_to(target)
    scratch.replace(link)
    sync_folder(link.parent)
