"""Whether a camera is being watched at this moment and, if not, why and since when."""

from dataclasses import dataclass

from haulwatch.daemon.verdict import STARTING
from haulwatch.formats.terms import Cause
from haulwatch.video.feed import Feed
from haulwatch.video.inbox import OVERLOAD_ENDS_AFTER_S, Overload

# A shorter silence is bridged by the tracker, as when the crew hides a fish.
LOST_AFTER_S = 1.6
FIRST_FRAME_S = 5.0


@dataclass(frozen=True)
class CameraState:
    """`cause` is None while the camera is watched."""

    cause: Cause | None
    since_s: float
    detail: str = ""


def coverage_of(
    feed: Feed, overload: Overload | None, idle_since_s: float | None, began_s: float, now_s: float
) -> CameraState:
    """Where several causes hold, the one that hides the most. `began_s` is when the cameras were first tried."""
    if feed.arrived_s is None:
        starting = now_s - began_s < FIRST_FRAME_S
        return (
            CameraState(Cause.SERVICE_DOWN, began_s, STARTING)
            if starting
            else CameraState(Cause.CAMERA_LOST, began_s, feed.fault)
        )
    if feed.has_ended:
        return CameraState(Cause.VIDEO_ENDED, feed.arrived_s)
    if now_s - feed.arrived_s > LOST_AFTER_S:
        return CameraState(Cause.CAMERA_LOST, feed.arrived_s, feed.fault)
    if idle_since_s is not None:
        return CameraState(Cause.NO_MODEL, idle_since_s)
    if fault := feed.chain.health.fault:
        return CameraState(fault.cause, fault.start_s)
    if overload and now_s - overload.last_skipped_s <= OVERLOAD_ENDS_AFTER_S:
        return CameraState(Cause.OVERLOAD, overload.since_s, f"{overload.skipped} frames skipped")
    return CameraState(None, feed.arrived_s)
