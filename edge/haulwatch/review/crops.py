"""Reviewed fish as a folder of crops to train on."""

import json
import re
from pathlib import Path

import cv2
import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.taxonomy import NO_FISH
from haulwatch.review.catch import read_catch
from haulwatch.trip.chain import trip_id
from haulwatch.trip.database import connect
from haulwatch.video.images import read_image


def export_crops(trip: Path, out: Path) -> int:
    """Writes label/track/image, and returns the number of fish. A fish that was relabelled since moves folder."""
    with connect(trip, write=False) as connection:
        name, records = trip_id(connection), {each.id: each for each in read_catch(connection).records}
        query = "SELECT fish, path, box FROM files WHERE kind = 'still' AND id NOT IN (SELECT file FROM deletions)"
        stills = connection.execute(query).fetchall()
    for stale in out.glob(f"*/{name}-*/*.png"):
        stale.unlink()
    exported = set()
    for fish, path, box in stills:
        record = records.get(str(fish))
        if record and record.review == "not a fish":
            label = NO_FISH
        elif record and record.is_named_by_reviewer and not record.is_removed and record.naming.level != "unknown":
            label = record.naming.label
        else:
            continue
        still = read_image(trip / path)
        left, top, right, bottom = (np.array(json.loads(box)) * (still.shape[1::-1] * 2)).round().astype(int)
        # Labels match regardless of underscores and slashes, so the folder's name still means the same.
        target = out / re.sub(r"[/\\]|^\.", "_", label) / f"{name}-{fish}" / f"{Path(path).stem}.png"
        target.parent.mkdir(parents=True, exist_ok=True)
        cv2.imencode(".png", still[top : bottom + 1, left : right + 1, ::-1])[1].tofile(target)
        exported.add(fish)
    if not exported:
        raise HaulwatchError(f"{trip}: no fish with a still has been reviewed; see `haulwatch correct`")
    return len(exported)
