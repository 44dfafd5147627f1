"""Fish that give way to footage which is found later: those added by hand, and those seen in too few frames."""

from collections.abc import Collection
from functools import cache, partial

from haulwatch.formats.terms import Cause
from haulwatch.trip.catch import read_catch
from haulwatch.trip.clock import TripClock
from haulwatch.trip.fish import Fish
from haulwatch.trip.lines import lines_of, shift_s
from haulwatch.trip.log import Log
from haulwatch.trip.members import fish_of, observations_of, reviewed_fish
from haulwatch.trip.records import GapEnd, GapStart, Revision, Video
from haulwatch.trip.sightings import sightings_by_fish
from haulwatch.trip.spans import Spans
from haulwatch.video.signature import STEP_S

# A reviewer's time is typed from a player or a logbook.
SLACK_S = 1.5


def remove_those_now_counted(log: Log, videos: Collection[int]) -> list[Revision]:
    """`videos` have just been counted. Each of their fish stands for one missed fish at most."""
    if not log.last(Revision, action="missed"):
        return []
    catch, revisions = read_catch(log), []
    views = sightings_by_fish(log, TripClock(log), catch.revisions)
    lines, shift = lines_of([], views.values()), cache(partial(shift_s, fish=views.values()))

    def was_in_view(counted: Fish, missed: Fish) -> bool:
        """To the same camera, or only to another on its line."""
        if missed.trip_s is None or counted.trip_s is None:
            return False
        after_s, own, camera = missed.trip_s - counted.trip_s, counted.camera or "", missed.camera
        if camera and camera != own:
            if lines.get(camera) != lines.get(own) or any(each.camera == camera for each in views.get(counted.id, ())):
                return False
            after_s += shift(camera, own)
        return -SLACK_S <= after_s <= (counted.end_s or 0) - (counted.start_s or 0) + SLACK_S

    counted = [each for each in catch.fish if each.video in videos and each.id.isdigit()]
    for missed in (each for each in catch.fish if not each.id.isdigit() and (each.utc or each.start_s is not None)):
        if same := [each for each in counted if was_in_view(each, missed)]:
            counted.remove(found := max(same, key=lambda each: each.label == missed.label))
            note = f"counted as fish {found.id} in {found.source}"
            revisions.append(Revision(action="duplicate", reviewer="replay", fish=missed.id, note=note))
            log.add(revisions[-1])
    return revisions


def seen_too_seldom(log: Log, video: Video, now_watched: Spans) -> set[int]:
    """Its observations from when its frames were too few, and that another video now shows. Times are its own."""
    gaps = log.find(GapStart, video=video.id, cause=Cause.SLOW)
    slow = Spans((gap.time_s or 0, end.time_s or 0) for gap in gaps for end in log.find(GapEnd, gap=gap.id))
    query = "SELECT id FROM observations WHERE video = ? AND start_s >= ? AND end_s <= ?"
    spans = ((video.id, first_s - STEP_S, last_s + STEP_S) for first_s, last_s in slow & now_watched)
    return {number for span in spans for (number,) in log.sql.execute(query, span)}


def remove_those_outdone(log: Log, observations: set[int], source: str) -> list[Revision]:
    """The fish that are made of those alone, unless they have been reviewed."""
    fish = {number for each in observations if (number := fish_of(log, each))}
    revisions = [
        Revision(action="duplicate", reviewer="replay", fish=str(number), note=f"seen better in {source}")
        for number in sorted(fish and fish - reviewed_fish(log)[0])
        if observations.issuperset(observations_of(log, number))
    ]
    for revision in revisions:
        log.add(revision)
    return revisions
