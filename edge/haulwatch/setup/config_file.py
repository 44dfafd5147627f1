"""Putting the drawn areas into a config, and leaving the rest of it as its owner wrote it."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from yaml import YAMLError

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Camera, Config, read_config
from haulwatch.formats.documents import read_document, write_document
from haulwatch.setup.yaml_draft import Draft
from haulwatch.system.disk import replacing

_AREAS = ("deck", "privacy")


def save_areas(cameras: Sequence[Camera], start: Path | None, out: Path) -> None:
    """`start` is read only now, so edits made meanwhile are kept. It is not replaced unless it reads back right."""
    before, drawn = (
        read_config(start),
        {each.name: {key: getattr(each, key) for key in (*_AREAS, "calibration")} for each in cameras},
    )
    if gone := drawn.keys() - {each.name for each in before.cameras}:
        raise HaulwatchError(f"{start}: no longer has a camera named {min(gone)!r}")
    after = tuple(each.model_copy(update=drawn.get(each.name, {})) for each in before.cameras)
    # The config's own relative paths go on counting from where it was.
    folder, saved = (start or out).parent, _save_calibrations(cameras, before.cameras, out.absolute())
    files = {name: path.name if path.parent.samefile(folder) else str(path) for name, path in saved.items()}
    with replacing(out.resolve()) as scratch:
        # It may hold a password, so it is never open to more people than it was.
        scratch.touch(0o600 if start else 0o666)
        try:
            scratch.write_bytes(_edited(start.read_bytes() if start else b"", before.cameras, after, files))
            is_right = read_document(scratch, Config, folder) == before.model_copy(update={"cameras": after})
        except (YAMLError, LookupError, HaulwatchError):  # Their messages quote the file.
            is_right = False
        if not is_right:
            for path in saved.values():
                path.unlink()
            raise HaulwatchError(f"{start}: its layout cannot be edited safely. Write each camera out in full")
        if start:
            shutil.copymode(start, scratch)
            if os.geteuid() == 0:
                os.chown(scratch, start.stat().st_uid, start.stat().st_gid)


def _save_calibrations(drawn: Sequence[Camera], before: Sequence[Camera], config: Path) -> dict[str, Path]:
    """The new ones, beside the config, and never over another. Returns each camera's file."""
    files, had = {}, {each.name: each.calibration for each in before}
    for camera in drawn:
        if camera.calibration and camera.calibration != had[camera.name]:
            path = next(each for n in count(1) if not (each := config.with_name(f"calibration-{n}.yaml")).exists())
            with replacing(path) as scratch:
                write_document(scratch, camera.calibration)
            files[camera.name] = path
    return files


def _edited(
    content: bytes, before: Sequence[Camera], after: Sequence[Camera], calibrations: Mapping[str, str]
) -> bytes:
    draft = Draft(content)
    if not draft.has("cameras"):
        draft.append(f"cameras:\n  - name: {json.dumps(before[0].name)}\n")
    # One camera may have its areas from another.
    is_shared = draft.has_aliases
    for number, (old, new) in enumerate(zip(before, after, strict=True)):
        for key in _AREAS:
            if is_shared or getattr(old, key) != getattr(new, key):
                draft.set(("cameras", number), key, json.dumps(getattr(new, key)))
        if new.name in calibrations:
            draft.set(("cameras", number), "calibration", json.dumps(calibrations[new.name]))
    return draft.content
