"""Reviewed fish as a folder of crops to train on."""

import re
from pathlib import Path

import cv2
import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.taxonomy import NO_FISH
from haulwatch.trip.catch import read_catch
from haulwatch.trip.members import holders, owners
from haulwatch.trip.privacy import showable_files
from haulwatch.trip.reading import read_log
from haulwatch.trip.records import StoredFile, Video
from haulwatch.video.images import read_image


def export_crops(trip: Path, out: Path) -> int:
    """Writes label/track/image, and returns the number of fish. A fish that was relabelled since moves folder.

    A track is named by its trip, its fish and the mark of its video, so that a bundle can say what it was trained on.
    """
    with read_log(trip) as log:
        catch = read_catch(log)
        name, by_id = log.trip_id, {each.id: each for each in catch.with_removed}
        marks = {each.id: f"-{each.head.hex()}" for each in log.find(Video)}
        shown, held = {path: str(fish) for fish, _, path in showable_files(log)}, holders(owners(log), catch.revisions)
        stills = [each for each in log.find(StoredFile, kind="still") if each.path in shown]
    for stale in out.glob(f"*/{name}-*/*.png"):
        stale.unlink()
    exported = set()
    for file in stills:
        fish = by_id.get(held.get(file.observation or 0, shown[file.path]))
        if fish and fish.review == "not a fish":
            label = NO_FISH
        elif fish and fish.is_named_by_reviewer and not fish.is_removed and fish.level != "unknown":
            label = fish.label
        else:
            continue
        still = read_image(trip / file.path)
        left, top, right, bottom = (np.array(file.box) * (still.shape[1::-1] * 2)).round().astype(int)
        # Labels match regardless of underscores and slashes, so the folder's name still means the same.
        track = f"{name}-{fish.id}{marks.get(fish.video or 0, '')}"
        target = out / re.sub(r"[/\\]|^\.", "_", label) / track / f"{Path(file.path).stem}.png"
        target.parent.mkdir(parents=True, exist_ok=True)
        cv2.imencode(".png", still[top : bottom + 1, left : right + 1, ::-1])[1].tofile(target)
        exported.add(fish.id)
    if not exported:
        raise HaulwatchError(f"{trip}: no fish with a still has been reviewed; see `haulwatch review`")
    return len(exported)
