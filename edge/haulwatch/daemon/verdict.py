"""What a status means to the skipper: one headline, and each fault with what to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from haulwatch.formats.terms import Cause

STARTING = "starting"
_CLEAN = "Clean its glass, and see that nothing is in front of it."
_ADVICE = {
    Cause.CAMERA_LOST: "Check its power and its cable.",
    Cause.BLACK: "Is the deck light on?",
    Cause.BLOCKED: _CLEAN,
    Cause.BLURRED: _CLEAN,
}
# Fish are still counted through these, though some may be missed.
_PARTLY_WATCHED = (Cause.BLURRED, Cause.SLOW, Cause.OVERLOAD)
_MAKE_ROOM = "Move the trip to a drive with “haulwatch trip end”."


@dataclass(frozen=True)
class Verdict:
    level: Literal["good", "waiting", "warning", "bad"]
    headline: str
    detail: str = ""


def is_starting(camera: dict[str, Any]) -> bool:
    return camera["state"] == Cause.SERVICE_DOWN and camera["detail"] == STARTING


def verdict_on(status: dict[str, Any]) -> tuple[Verdict, list[Verdict]]:
    """With every fault, worst first."""
    if not status["running"]:
        return Verdict("bad", "Stopped: not counting"), []
    faults = sorted(_faults(status), key=lambda fault: fault.level != "bad")
    if faults and faults[0].level == "bad":
        return faults[0], faults
    if any(map(is_starting, status["cameras"].values())):
        return Verdict("waiting", "Starting"), faults
    return faults[0] if faults else Verdict("good", "Counting"), faults


def _faults(status: dict[str, Any]) -> Iterator[Verdict]:
    cameras = status["cameras"]
    unwatched = {name: each for name, each in cameras.items() if each["state"] != "watching" and not is_starting(each)}
    is_blind = len(unwatched) == len(cameras) and all(e["state"] not in _PARTLY_WATCHED for e in unwatched.values())
    for name, camera in unwatched.items():
        headline = "Not counting" if is_blind else f"{len(unwatched)} of {len(cameras)} cameras not watched"
        cause = camera["state"] + (f" ({camera['detail']})" if camera["detail"] else "")
        detail = f"{name}: {cause}. {_ADVICE.get(camera['state'], '')}".strip()
        if camera["state"] in _PARTLY_WATCHED:
            yield Verdict("warning", "Counting, but fish may be missed", detail)
        else:
            yield Verdict("bad", headline, detail)
    if status["disk_fault"]:
        yield Verdict("bad", "Counting, but the disk is failing", f"The disk: {status['disk_fault']}")
    if deleted := status["disk_short_of"]:
        detail = f"The disk is full, so {deleted} are being deleted. {_MAKE_ROOM}"
        yield Verdict("bad" if deleted == "stills" else "warning", "Counting, but the disk is full", detail)
    if status["log_fault"]:
        yield Verdict("bad", "Counting, but the log needs attention", status["log_fault"])
    if status["gpu_fault"]:
        yield Verdict("bad", "Counting, but slowly, without the GPU", f"The GPU is not in use: {status['gpu_fault']}")
    for name, camera in cameras.items():
        if camera["unfamiliar"]:
            detail = f"{name}: its picture is unfamiliar, so no species is named. {_CLEAN}"
            yield Verdict("warning", "Counting, but fish may be missed", detail)
        if camera["moved"]:
            detail = f"{name}: its view is not the calibrated one. Clean it. If it has moved, calibrate it again."
            yield Verdict("warning", "Counting, but not measuring", detail)
        if camera["decoder_fault"]:
            detail = f"{name}: the hardware decoder is not in use: {camera['decoder_fault']}"
            yield Verdict("warning", "Counting, but without the hardware decoder", detail)
