"""Whether a camera is being watched at this moment and, if not, why and since when."""

from dataclasses import dataclass

from haulwatch.trip.health import SERVICE_DOWN
from haulwatch.video.batches import OVERLOAD_ENDS_AFTER_S, Overload
from haulwatch.video.feed import Feed

# A shorter silence is bridged by the tracker, as when the crew hides a fish.
LOST_AFTER_S = 1.6
FIRST_FRAME_S = 5.0
CAMERA_LOST, NO_MODEL, OVERLOAD = "camera lost", "model not running", "overload"


@dataclass(frozen=True)
class Coverage:
    """`cause` is None while the camera is watched."""

    cause: str | None
    since_s: float
    detail: str = ""


def coverage_of(
    feed: Feed, overload: Overload | None, idle_since_s: float | None, began_s: float, now_s: float
) -> Coverage:
    """Where several causes hold, the one that hides the most. `began_s` is when the cameras were first tried."""
    if feed.arrived_s is None:
        starting = now_s - began_s < FIRST_FRAME_S
        return Coverage(SERVICE_DOWN, began_s, "starting") if starting else Coverage(CAMERA_LOST, began_s, feed.fault)
    if now_s - feed.arrived_s > LOST_AFTER_S:
        return Coverage(CAMERA_LOST, feed.arrived_s, feed.fault)
    if idle_since_s is not None:
        return Coverage(NO_MODEL, idle_since_s)
    if fault := feed.picture.fault:
        return Coverage(fault.cause, fault.since_s)
    if overload and now_s - overload.last_shed_s <= OVERLOAD_ENDS_AFTER_S:
        return Coverage(OVERLOAD, overload.since_s, f"{overload.shed} frames shed")
    return Coverage(None, feed.arrived_s)
