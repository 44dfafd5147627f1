"""The daemon: it starts the parts, looks after them, and stops them in order.

    cameras (a thread each) -> inbox -> watcher (the pipeline) -> recorder (the log)
    cameras -> reeler (their footage) -> recorder

This thread touches neither a camera, a runner nor the disk, so none of them can block it.
"""

import threading
import time
from dataclasses import asdict
from functools import partial
from typing import Any

from haulwatch.counting.counter import Counter
from haulwatch.counting.observations import Finding
from haulwatch.daemon.coverage import LOST_AFTER_S, CameraState, coverage_of
from haulwatch.daemon.live_trip import LiveFinding
from haulwatch.daemon.models import ModelStore
from haulwatch.daemon.recorder import BACKLOG_WITH_MEDIA, Recorder
from haulwatch.daemon.reeler import Reeler
from haulwatch.daemon.retrial import Backoff
from haulwatch.daemon.status_page import StatusPublisher
from haulwatch.daemon.verdict import STARTING
from haulwatch.daemon.watcher import Watcher
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.formats.terms import Cause
from haulwatch.inference.runner import MAX_BATCH
from haulwatch.position.clock import Clock, this_boot
from haulwatch.position.receiver import Receiver
from haulwatch.system.hardware import is_a_jetson
from haulwatch.system.progress import say
from haulwatch.system.systemd import is_a_service, notify
from haulwatch.trip.computing import note_computing
from haulwatch.trip.coverage import record_start, record_stop, set_gap
from haulwatch.trip.log import Log
from haulwatch.trip.records import Computing, Position, Setup
from haulwatch.video.decoder_choice import DecoderChoice
from haulwatch.video.feed import Feed
from haulwatch.video.frames import Break
from haulwatch.video.inbox import Inbox

TICK_S = 0.1
PULSE_INTERVAL_S = 1.0
POSITION_INTERVAL_S = 60.0
# A pipeline that takes no batch for HANG_S has hung. Building engines may take up to MAX_LOADING_S.
HANG_S, MAX_LOADING_S = 15.0, 3600.0
STALL_S = 5.0
FINISH_S, LAST_REEL_S = 20.0, 5.0


class Daemon:
    def __init__(self, config: Config, stopping: threading.Event) -> None:
        self._config = config
        self._stopping = stopping
        self._clock = Clock(this_boot())
        self._receiver = Receiver(config.gps, self._clock)
        self._inbox = Inbox(MAX_BATCH["detector"])
        self._feeds = {camera.name: Feed(camera, self._inbox.put) for camera in config.cameras}
        self._coverage = dict.fromkeys(self._feeds, CameraState(Cause.SERVICE_DOWN, time.monotonic(), STARTING))
        self._computing: dict[str, tuple[str, DecoderChoice]] = {}
        self._decoder_backoff = Backoff(config.hardware_retry_s)
        self._has_a_gpu = is_a_jetson()
        models = ModelStore(config)
        self._recorder = Recorder(config, self._clock, models, self._resume)
        self._recorder.write(partial(record_start, cameras=config.cameras, now=self._clock.now()))
        self._reeler = Reeler(config, self._clock.boot_id, self._feeds, self._recorder)
        self._watcher = Watcher(config, models, self._inbox, self._recorder, self._log_finding)
        self._publisher = StatusPublisher(config, self._status(running=True))
        self._began_s: float | None = None
        self._positioned_s = -POSITION_INTERVAL_S

    def run(self) -> None:
        """Until `stopping` is set or a trial ends. Raises HaulwatchError where only a fresh process can help."""
        why, pulsed_s = "stopped", 0.0
        try:
            with self._receiver:
                while not (self._stopping.wait(TICK_S) or self._trial_is_over):
                    self._check_threads()
                    if self._watcher.setup:
                        self._tend_cameras()
                    if time.monotonic() - pulsed_s >= PULSE_INTERVAL_S:
                        pulsed_s = time.monotonic()
                        self._pulse()
        except BaseException as error:
            why = str(error) or type(error).__name__
            raise
        finally:
            self._stop(why)

    @property
    def _trial_is_over(self) -> bool:
        """A service stays up, since systemd would start it again and the video's fish would be counted again."""
        return all(each.cause == Cause.VIDEO_ENDED for each in self._coverage.values()) and not is_a_service()

    def _log_finding(self, finding: Finding, setup: Setup, counter: Counter) -> None:
        seen = finding.observation
        footage = self._feeds[seen.camera].footage(seen.start_s, seen.end_s)
        start, place = self._clock.at(seen.start_s), self._receiver.place_at(seen.start_s)
        self._recorder.add(LiveFinding(finding, setup, counter, start, place, footage))

    def _resume(self, log: Log) -> None:
        now = self._clock.now()
        record_start(log, self._config.cameras, now)
        for name, coverage in self._coverage.copy().items():
            set_gap(log, self._feeds[name].camera, coverage.cause, now, coverage.detail)
        self._computing = {}

    def _check_threads(self) -> None:
        if crash := self._watcher.crash or self._recorder.crash:
            raise crash
        if time.monotonic() - self._watcher.progress_s > (MAX_LOADING_S if self._watcher.loading_since_s else HANG_S):
            raise HaulwatchError("the pipeline has hung, so the service must restart", exit_status=1)
        if any(feed.is_stuck for feed in self._feeds.values()):
            raise HaulwatchError("too many camera connections have hung, so the service must restart", exit_status=1)

    def _tend_cameras(self) -> None:
        if self._began_s is None:
            self._began_s = time.monotonic()
            notify("READY=1")
        stalled = time.monotonic() - self._watcher.progress_s > STALL_S
        idle_since_s = self._watcher.loading_since_s or (self._watcher.progress_s if stalled else None)
        for name, feed in self._feeds.items():
            feed.tend()
            before, overload = self._coverage[name], self._inbox.overloads.get(name)
            now = coverage_of(feed, overload, idle_since_s, self._began_s, time.monotonic())
            self._coverage[name] = now
            if now.cause == before.cause:
                continue
            if now.cause in (Cause.CAMERA_LOST, Cause.VIDEO_ENDED):
                self._inbox.put(Break(name))
            say(f"{name}: {now.cause or 'watching'}{now.detail and f' ({now.detail})'}")
            # A camera's fault is known in full only by the end, and so is the number of frames skipped.
            ending = before.detail if before.cause in (Cause.OVERLOAD, Cause.CAMERA_LOST) else ""
            moment = self._clock.at(now.since_s)
            self._recorder.write(
                partial(set_gap, camera=feed.camera, cause=now.cause, moment=moment, detail=now.detail, ending=ending)
            )

    def _tend_the_hardware(self) -> None:
        """Logs what works on each camera's pictures, and gives a decoder that has failed another chance."""
        model, noted = self._watcher.model, self._computing
        for name, feed in self._feeds.items():
            if model and (decoding := feed.decoding) and noted.get(name) != (model.runtime, decoding):
                noted[name] = model.runtime, decoding
                say(f"decoder of {name}: {decoding}")
                now = Computing(
                    camera=name,
                    runtime=model.runtime,
                    decoder=decoding.decoder,
                    reason=decoding.reason,
                    **vars(self._clock.now()),
                )
                self._recorder.write(partial(note_computing, now=now))
        is_wanted = any(feed.decoding and feed.decoding.is_a_fallback for feed in self._feeds.values())
        if is_wanted and self._recorder.is_quiet and self._decoder_backoff.is_due():
            for feed in self._feeds.values():
                feed.try_the_hardware_again()

    def _pulse(self) -> None:
        self._tend_the_hardware()
        now_s, loading = time.monotonic(), self._watcher.loading_since_s is not None
        if self._recorder.backlog < BACKLOG_WITH_MEDIA:
            self._recorder.write(partial(Log.set_pulse, settled=self._clock.at(self._watcher.settled_s)))
        if now_s - self._positioned_s >= POSITION_INTERVAL_S and (place := self._receiver.place_at(now_s)):
            self._positioned_s = now_s
            self._recorder.write(partial(Log.add, record=Position(**place._asdict(), **vars(self._clock.now()))))
        watched = sum(each.cause is None for each in self._coverage.values())
        notify(f"STATUS={'Loading the model' if loading else f'Watching {watched} of {len(self._feeds)} cameras'}")
        if self._began_s is None:
            notify("EXTEND_TIMEOUT_USEC=30000000")
        elif loading or now_s - self._watcher.progress_s < 2 * PULSE_INTERVAL_S:
            notify("WATCHDOG=1")
        fresh = (feed.latest for feed in self._feeds.values() if now_s - (feed.arrived_s or 0) <= LOST_AFTER_S)
        self._publisher.publish(self._status(running=True), {frame.camera: frame for frame in fresh if frame})

    def _stop(self, why: str) -> None:
        notify("STOPPING=1")
        for feed in self._feeds.values():
            feed.stop()
        last_watched_s, hung = time.monotonic(), time.monotonic() - self._watcher.progress_s > HANG_S
        decided = self._watcher.finish(0 if hung or self._watcher.setup is None else FINISH_S)
        settled = self._clock.at(last_watched_s if decided else self._watcher.settled_s)
        self._recorder.write(
            partial(record_stop, cameras=self._config.cameras, settled=settled, now=self._clock.now(), why=why)
        )
        self._reeler.finish(LAST_REEL_S)
        saved = self._recorder.finish(FINISH_S)
        self._publisher.finish(self._status(running=False))
        if not saved and not self._recorder.crash:
            raise HaulwatchError(f"{self._recorder.backlog} records could not be written: {self._recorder.fault}", 1)

    def _status(self, running: bool) -> dict[str, Any]:
        now, trip, setup = self._clock.now(), self._recorder.trip, self._watcher.setup
        place, catch = self._receiver.place_at(now.time_s), trip.totals.by_label if trip else {}
        model = self._watcher.model
        cameras = {
            name: {
                "state": (self._coverage[name].cause or "watching") if running else Cause.SERVICE_DOWN,
                "detail": self._coverage[name].detail,
                "fps": round(feed.fps, 1) if running else 0,
                "frames": feed.frames,
                "shed": self._inbox.skipped[name],
                "decoder": feed.decoding and feed.decoding.decoder,
                "decoder_fault": feed.decoding.reason if feed.decoding and feed.decoding.is_a_fallback else None,
                "no_footage": self._reeler.why_none_is_kept(name),
                "unfamiliar": bool(trip and trip.unfamiliar.get(name)),
                "moved": bool(trip and trip.moved.get(name)),
            }
            for name, feed in self._feeds.items()
        }
        return {
            "running": running,
            "vessel": self._config.vessel,
            **asdict(now),
            "position": f"{place.latitude:.5f}, {place.longitude:.5f}" if place else None,
            "gps_fault": None if place else self._receiver.fault,
            "bundle": setup and setup.bundle_sha256[:12],
            "runtime": setup and setup.runtime,
            "gpu_fault": model.reason if model and self._has_a_gpu and not model.is_on_the_gpu else None,
            "disk_fault": self._recorder.fault or None,
            "disk_short_of": trip and trip.budget.short_of,
            "log_fault": self._recorder.loss or None,
            "backlog": self._recorder.backlog,
            "fish": sum(catch.values()),
            "last_fish": (trip and trip.last_fish) or None,
            "catch": catch,
            "flagged": trip.totals.flagged if trip else {},
            "haul": trip and trip.totals.latest_haul(now, self._config.haul_pause_s),
            "cameras": cameras,
        }
