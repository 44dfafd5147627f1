"""One camera, kept connected by deadlines of our own: libraries' time-outs do not always fire."""

import threading
import time
from collections import deque
from collections.abc import Callable

import av

from haulwatch.formats.config import Camera
from haulwatch.formats.terms import Cause, Decoder
from haulwatch.video.chain import Chain
from haulwatch.video.clips import Piece
from haulwatch.video.connection import OPEN_TIMEOUT_S, Connection
from haulwatch.video.decoder_choice import DecoderChoice
from haulwatch.video.frames import Frame
from haulwatch.video.recent import RecentFootage
from haulwatch.video.timing import CameraClock, stamp_of

RETRY_S = 0.5
# While an attempt is unanswered, another starts this often, so one that hangs does not delay the camera's return.
OVERLAP_S = 2.0
SILENCE_S = 2.5
# Packets may arrive for NO_PICTURE_S before a key frame lets them be decoded. After KEY_FRAME_S, that is the fault.
KEY_FRAME_S, NO_PICTURE_S = 3.0, 20.0
NO_KEY_FRAME = "it sends no key frame to begin at; set it to send one every 2 s"
MAX_STUCK_THREADS = 40


class Feed:
    """Call `tend` a few times a second. `on_frame` is called from the camera's thread, and must not block."""

    def __init__(self, camera: Camera, on_frame: Callable[[Frame], None]) -> None:
        self.camera = camera
        self.chain = Chain(camera, camera.address)
        self.frames = 0
        self.latest: Frame | None = None
        self.arrived_s: float | None = None
        self.fault = "no answer"
        self._on_frame = on_frame
        self._clock = CameraClock()
        self._arrivals_s: deque[float] = deque(maxlen=60)
        self._lock = threading.Lock()
        self._attempts: list[Connection] = []
        self._abandoned: list[Connection] = []
        self._delivering: Connection | None = None
        self._attempted_s = -OVERLAP_S
        self._fallback: DecoderChoice | None = None
        self._successor: Connection | None = None
        self._was_cut_short = False

    @property
    def decoding(self) -> DecoderChoice | None:
        """That of its last picture."""
        return self._delivering.decoding if self._delivering else None

    @property
    def fps(self) -> float:
        recent = [each for each in self._arrivals_s.copy() if each > time.monotonic() - 10]
        return (len(recent) - 1) / (recent[-1] - recent[0]) if len(set(recent)) > 1 else 0

    @property
    def is_stuck(self) -> bool:
        """So many threads are blocked in a library that only a restart will free them."""
        return len(self._abandoned) > MAX_STUCK_THREADS

    @property
    def has_ended(self) -> bool:
        """A file is played once: a second time would count its fish again."""
        return self.camera.kind == "file" and self.frames > 0 and not (self._attempts or self._was_cut_short)

    @property
    def is_silent(self) -> bool:
        """The connection that gave its last picture has ended."""
        return self._delivering not in self._attempts

    @property
    def recent(self) -> RecentFootage | None:
        return self._delivering.recent if self._delivering else None

    @property
    def kept_bytes(self) -> int:
        return self._delivering.recent.size_bytes if self._delivering else 0

    def footage(self, start_s: float, end_s: float) -> Piece | None:
        return self._delivering.recent.around(start_s, end_s) if self._delivering else None

    def tend(self) -> None:
        now_s = time.monotonic()
        with self._lock:
            for attempt in list(self._attempts):
                if self._is_superseded(attempt) or not attempt.running or self._is_overdue(attempt, now_s):
                    self._give_up(attempt)
                elif attempt is not self._delivering and (attempt.heard_s or 0) - attempt.started_s > KEY_FRAME_S:
                    self.fault = self._silence_of(attempt)
            self._abandoned = [attempt for attempt in self._abandoned if attempt.running]
            may_overlap = self.camera.kind == "network" and all(each.heard_s is None for each in self._attempts)
            wait_s = OVERLAP_S if self._attempts else RETRY_S
            if not self.has_ended and (may_overlap or not self._attempts) and now_s - self._attempted_s >= wait_s:
                played = self.frames if self.camera.kind == "file" else 0
                self._attempts.append(Connection(self.camera, self._receive, self._fallback, played))
                self._attempted_s = now_s

    def try_the_hardware_again(self) -> None:
        """On a second connection, which takes over at its first picture. So a failure costs no footage."""
        with self._lock:
            self._fallback = None
            is_slow = self._attempts == [self._delivering] and self._attempts[0].decoding.is_a_fallback
            if is_slow and self.camera.kind == "network":
                self._successor = Connection(self.camera, self._receive, None)
                self._attempts.append(self._successor)

    def stop(self) -> None:
        with self._lock:
            for attempt in list(self._attempts):
                self._give_up(attempt)

    def wait_until_stopped(self, timeout_s: float) -> bool:
        deadline_s = time.monotonic() + timeout_s
        for attempt in self._abandoned:
            attempt.join(max(0, deadline_s - time.monotonic()))
        return not any(attempt.running for attempt in self._abandoned)

    def _is_superseded(self, attempt: Connection) -> bool:
        is_hopeful = attempt is self._successor and not attempt.decoding.is_a_fallback
        return self._delivering in self._attempts and attempt is not self._delivering and not is_hopeful

    def _is_overdue(self, attempt: Connection, now_s: float) -> bool:
        if attempt.heard_s is None:
            return now_s - attempt.started_s > OPEN_TIMEOUT_S
        if self.camera.kind == "file":
            return False
        if attempt is self._successor:
            return now_s - attempt.started_s > NO_PICTURE_S
        # A frozen picture can be a decoder that has lost step with the camera, which a new connection mends.
        fault = self.chain.health.fault
        pictured_s = fault.start_s if fault and fault.cause == Cause.FROZEN else self.arrived_s or 0
        return now_s - attempt.heard_s > SILENCE_S or now_s - max(attempt.started_s, pictured_s) > NO_PICTURE_S

    def _give_up(self, attempt: Connection) -> None:
        self._attempts.remove(attempt)
        self._abandoned.append(attempt)
        attempt.abandon()
        self.fault, self._was_cut_short = attempt.fault or self._silence_of(attempt), attempt.has_a_bad_decoder
        # Software is slower but sure, so it takes over once another decoder has failed or given nothing.
        decoder, has_failed = attempt.decoding.decoder, attempt.has_a_bad_decoder or attempt is not self._delivering
        if decoder != Decoder.SOFTWARE and has_failed and self._delivering not in self._attempts:
            self._fallback = DecoderChoice.after(decoder, attempt.fault or "it gave no picture")

    def _silence_of(self, attempt: Connection) -> str:
        if attempt.heard_s is None:
            return "no answer"
        if time.monotonic() - attempt.heard_s > SILENCE_S:
            return "the camera fell silent"
        return "its picture is frozen" if attempt is self._delivering and self.chain.health.fault else NO_KEY_FRAME

    def _receive(self, attempt: Connection, image: av.VideoFrame) -> None:
        with self._lock:
            if attempt not in self._attempts or self._is_superseded(attempt):
                return
            if attempt is not self._delivering:
                self.chain.health.begin_again()
                self._successor, self._fallback = None, attempt.decoding if attempt.decoding.is_a_fallback else None
            self._delivering, self.arrived_s = attempt, time.monotonic()
            time_s = self._clock.place(stamp_of(image), self.arrived_s)
            frame = self.chain.frame(image, self.frames, time_s, attempt.aspect)
            # GStreamer gives its pictures timestamps of its own.
            if image.key_frame and attempt.decoding.decoder in (Decoder.SOFTWARE, Decoder.NVDEC):
                attempt.recent.time_run(image, time_s)
            self.frames, self.latest = self.frames + 1, frame
            self._arrivals_s.append(self.arrived_s)
        self._on_frame(frame)
