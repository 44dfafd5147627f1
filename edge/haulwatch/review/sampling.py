"""Drawing the stretches of an audit."""

import math
import random
from collections import defaultdict
from dataclasses import asdict
from itertools import pairwise

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.review.footage import JOIN_S, Footage
from haulwatch.trip.audit import Audit, Stretch
from haulwatch.trip.fish import by_haul
from haulwatch.trip.gaps import cameras_of
from haulwatch.trip.lines import lines_of
from haulwatch.trip.records import Deletion, Reel, Revision
from haulwatch.trip.sightings import Sighting, sightings_by_fish
from haulwatch.trip.spans import Spans
from haulwatch.trip.standing import Standing

STRETCH_S, AROUND_S = 30.0, 5.0
USUAL_STRETCHES, MAX_STRETCHES = 20, 1000
# A haul's first fish may have been missed, and so may its last.
BEYOND_THE_FISH_S = 60.0
# A fish that a reviewer added has one moment, and was in view for about this long on either side.
IN_VIEW_S = 2.0


def draw(standing: Standing, footage: Footage, count: int, reviewer: str, seed: str) -> Revision:
    """Inside the caller's transaction."""
    audit, clock = Audit(standing.revisions), standing.clock
    if standing.catch.is_of_proposals:
        raise HaulwatchError("this trip holds proposals, so it has no counts to audit")
    if audit.waiting:
        raise HaulwatchError(f"{len(audit.waiting)} stretches of the last draw have not been tallied yet")
    if not 0 < count <= MAX_STRETCHES:
        raise HaulwatchError(f"an audit draws from 1 to {MAX_STRETCHES} stretches at a time")
    seen = _caught(standing)
    cameras, hauling = cameras_of(standing.log), _hauling(standing)
    lines = lines_of(cameras, seen.values(), [each for each in cameras if footage.spans(each).seconds])
    frames = {camera: hauling & footage.spans(camera) for camera in dict.fromkeys(lines.values())}
    drawn = defaultdict(list)
    for each in audit.stretches:
        drawn[each.camera].append((start_s := clock.at(each.source, each.start_s).seconds, start_s + each.seconds))
    cells = [(camera, *cell) for camera, frame in frames.items() for cell in _cells(frame - Spans(drawn[camera]))]
    if not cells:
        cause = "all of it has been audited" if audit.draws else "it has no haul with footage"
        raise HaulwatchError(f"nothing can be drawn from this trip, as {cause}")
    stretches = []
    for camera, start_s, end_s in random.Random(f"{seed} {len(audit.draws)}").sample(cells, min(count, len(cells))):
        around = Spans([(start_s - AROUND_S, end_s + AROUND_S)]) & footage.spans(camera)
        [(first_s, last_s)] = (span for span in around if span[0] < (start_s + end_s) / 2 < span[1])
        footage.require(camera, first_s, last_s)
        ours = {
            fish: [[round(time_s - start_s, 2) for time_s in (each.start_s, each.end_s)] for each in own]
            for fish, views in seen.items()
            if lines.get(views[0].camera) == camera
            for own in [[each for each in views if each.camera == camera] or views]
            if any(each.start_s < last_s and each.end_s > first_s for each in own)
        }
        seconds, first_s, last_s = (round(each - start_s, 3) for each in (end_s, first_s, last_s))
        stretches.append(Stretch(camera, *clock.anchor(start_s), seconds, first_s, last_s, ours))
    hauling_s = round(sum(frame.seconds for frame in frames.values()), 1)
    details = {"stretches": list(map(asdict, stretches)), "hauling_s": hauling_s, "fish": len(seen)}
    return standing.add(Revision(action="audit", reviewer=reviewer, details=details))


def lost_stretches(standing: Standing) -> list[Revision]:
    """A tally that voids each stretch whose footage the disk budget took before anyone had tallied it."""
    audit, log, clock = Audit(standing.revisions), standing.log, standing.clock
    if not audit.waiting:
        return []
    deleted, lost = {each.file for each in log.find(Deletion, kind="footage")}, defaultdict(list)
    for reel in (each for each in log.find(Reel) if each.file in deleted):
        lost[reel.camera].append(
            (clock.at(reel.boot_id, reel.start_s).seconds, clock.at(reel.boot_id, reel.end_s).seconds)
        )
    return [
        Revision(action="tally", reviewer="review", note="its footage was deleted", details={"stretch": place})
        for place in audit.waiting
        for each in [audit.stretches[place]]
        for start_s in [clock.at(each.source, each.start_s).seconds]
        if (Spans(lost[each.camera]) & Spans([(start_s + each.first_s, start_s + each.last_s)])).seconds > JOIN_S
    ]


def _caught(standing: Standing) -> dict[str, list[Sighting]]:
    """When and where each fish of the catch was in view, if that is known."""
    views, found = sightings_by_fish(standing.log, standing.clock, standing.revisions), {}
    for fish in (each for each in standing.catch.fish if each.catch):
        if fish.id in views:
            found[fish.id] = views[fish.id]
        elif fish.camera and fish.trip_s is not None:
            found[fish.id] = [Sighting(0, fish.camera, fish.trip_s - IN_VIEW_S, fish.trip_s + IN_VIEW_S, 0, 0)]
    return found


def _hauling(standing: Standing) -> Spans:
    catch, spans = standing.catch, []
    for haul, _ in by_haul(catch.fish, catch.bounds):
        if haul.haul and haul.start_trip_s is not None and haul.end_trip_s is not None:
            beyond_s = 0 if haul.haul in catch.bounds else BEYOND_THE_FISH_S
            spans.append((haul.start_trip_s - beyond_s, haul.end_trip_s + beyond_s))
    return Spans(spans)


def _cells(frame: Spans) -> list[tuple[float, float]]:
    """Less what rounding leaves between two that were drawn."""
    edges = (np.linspace(*span, math.ceil((span[1] - span[0]) / STRETCH_S - 1e-3) + 1).tolist() for span in frame)
    return [cell for each in edges for cell in pairwise(each) if cell[1] - cell[0] > 0.1]
