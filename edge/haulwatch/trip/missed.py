"""Fish that a reviewer added by hand, and that footage which was found later shows after all."""

from collections.abc import Collection

from haulwatch.trip.catch import read_catch
from haulwatch.trip.fish import Fish
from haulwatch.trip.log import Log
from haulwatch.trip.records import Revision

# A reviewer's time is typed from a player or a logbook.
SLACK_S = 1.5


def remove_those_now_counted(log: Log, videos: Collection[int]) -> list[Revision]:
    """`videos` have just been counted. Each of their fish stands for one missed fish at most."""
    if not log.last(Revision, action="missed"):
        return []
    fish, revisions = read_catch(log).fish, []
    counted = [each for each in fish if each.video in videos and each.id.isdigit()]
    for missed in (each for each in fish if not each.id.isdigit() and (each.utc or each.start_s is not None)):
        if same := [each for each in counted if _was_in_view(each, missed)]:
            counted.remove(found := max(same, key=lambda each: each.label == missed.label))
            note = f"counted as fish {found.id} in {found.source}"
            revisions.append(Revision(action="duplicate", reviewer="replay", fish=missed.id, note=note))
            log.add(revisions[-1])
    return revisions


def _was_in_view(counted: Fish, missed: Fish) -> bool:
    if missed.trip_s is None or counted.trip_s is None or missed.camera not in (None, counted.camera):
        return False
    return -SLACK_S <= missed.trip_s - counted.trip_s <= (counted.end_s or 0) - (counted.start_s or 0) + SLACK_S
