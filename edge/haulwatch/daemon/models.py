"""The installed bundles, with a link to the current one and a link to the one before."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import MANIFEST, Bundle, open_bundle
from haulwatch.formats.config import Config
from haulwatch.inference.model import Model, open_model
from haulwatch.inference.runtimes import Choice
from haulwatch.system.disk import locked, replacing, sync

NAME_LENGTH = 12
INSTALLING = ".installing"
INSTALL_TIMEOUT_S = 3600.0


@dataclass
class ModelStore:
    """The config's `bundle` is the link to the current one, and the store is the folder around it."""

    config: Config
    # The running bundle's files. An open file outlives its name, so they can be put back if they are deleted.
    _held: dict[Path, BinaryIO] = field(default_factory=dict)

    @property
    def current(self) -> Path:
        return self.config.bundle_path

    @property
    def previous(self) -> Path:
        return self.current.with_name("previous")

    def current_bundle(self) -> Bundle:
        if not self.current.exists():
            raise HaulwatchError(f"{self.current}: no model is installed; run `haulwatch model install BUNDLE`")
        return _open_to_count(self.current.resolve())

    def installed(self) -> list[Path]:
        manifests = self.current.parent.glob(f"*/{MANIFEST}")
        return sorted(each.parent for each in manifests if not each.parent.is_symlink() and each.parent.name[0] != ".")

    def install(self, source: Path) -> Path:
        """The copy must pass its self-test on this machine before anything is switched."""
        if self.current.exists() and not self.current.is_symlink():
            raise HaulwatchError(
                f"{self.current}: is a bundle's own folder; take `bundle` out of the config to use the store"
            )
        bundle = _open_to_count(source)
        if failure := bundle.manifest.failure:
            raise HaulwatchError(f"{source} was not installed, since {failure}", exit_status=1)
        target = self.current.with_name(bundle.sha256[:NAME_LENGTH])
        target.parent.mkdir(parents=True, exist_ok=True)
        with locked(target.parent, INSTALL_TIMEOUT_S):
            self._clear_scratch()
            try:
                copy = target.with_name(INSTALLING)
                for name in (*bundle.manifest.files, MANIFEST):
                    with replacing(copy / name) as partial:
                        shutil.copyfile(source / name, partial)
                self._prove(copy, f"{source} was not installed, and the current bundle stays")
                if not target.exists():
                    copy.rename(target)
                # The same bundle again may be the current one, so it is mended a file at a time and is never missing.
                for file in copy.glob("*"):
                    file.replace(target / file.name)
                sync(target)
            finally:
                self._clear_scratch()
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
        """The current bundle, or the one before where the current one is damaged or fails its self-test."""
        with ExitStack() as stack:
            try:
                model = stack.enter_context(open_model(self.current_bundle(), self.config.inference, shunned))
            except HaulwatchError as fault:
                try:
                    target = self.roll_back()
                except HaulwatchError:
                    raise fault from None
                on_rollback(f"went back to {target.name}: {fault}")
                model = stack.enter_context(open_model(open_bundle(target), self.config.inference))
            paths = [model.bundle.folder / name for name in (*model.bundle.manifest.files, MANIFEST)]
            self._held = {path: stack.enter_context(path.open("rb")) for path in paths}
            stack.callback(setattr, self, "_held", {})
            yield model

    def has_replaced(self, bundle: Bundle) -> bool:
        """Whether another is now current. A store that has vanished is no reason to give up the running one."""
        return (self.current / MANIFEST).exists() and self.current.resolve() != bundle.folder

    def put_back(self) -> None:
        """After the data folder was emptied: the running bundle, so that the next start has one."""
        for path, file in self._held.items():
            if not path.exists():
                with replacing(path) as scratch:
                    scratch.write_bytes(os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0))
            if not self.current.exists():
                self._switch_to(path.parent)

    def clear_unfinished(self) -> None:
        """Remove what a killed installation left, unless one is under way."""
        with suppress(OSError):
            if any(self.current.parent.glob(f"{INSTALLING}*")):
                with locked(self.current.parent, timeout_s=0):
                    self._clear_scratch()

    def _clear_scratch(self) -> None:
        for folder in self.current.parent.glob(f"{INSTALLING}*"):
            shutil.rmtree(folder)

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
    sync(link.parent)


def _open_to_count(folder: Path) -> Bundle:
    bundle = open_bundle(folder)
    if bundle.manifest.taxonomy.is_of_proposals:
        raise HaulwatchError(f"{folder}: only proposes fish, and cannot count them; install a trained bundle", 1)
    return bundle
