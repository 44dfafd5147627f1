"""status.json and status.html, and the page over HTTP where the config asks for that."""

import base64
import json
import shutil
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import cv2
import jinja2

from haulwatch.daemon.status import STATUS_FILE
from haulwatch.daemon.verdict import is_starting, verdict_on
from haulwatch.formats.config import Config, Polygon
from haulwatch.system.progress import say
from haulwatch.video.frames import Frame
from haulwatch.video.pictures import as_jpeg, blank, corners_in

PICTURE_PX, PICTURE_QUALITY = 480, 70
# Shrinking smears what is private a little way past its polygon, so the mask's edge is drawn this thick.
MASK_EDGE_PX = 5
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("haulwatch.daemon", "page_files"), autoescape=True)


def masked_jpeg(frame: Frame, privacy: Sequence[Polygon]) -> bytes:
    scale = PICTURE_PX / max(frame.size)
    # A frame caches its shrunken pictures for the pipeline's thread alone, so this works on a twin.
    picture = replace(frame).thumbnail(*(max(round(scale * side), 1) for side in frame.size)).copy()
    blank(picture, privacy)
    cv2.polylines(picture, [corners_in(picture, polygon) for polygon in privacy], True, (0, 0, 0), MASK_EDGE_PX)
    return as_jpeg(picture, PICTURE_QUALITY)


@dataclass(frozen=True)
class _Snapshot:
    config: Config
    status: dict[str, Any]
    frames: Mapping[str, Frame]

    @cached_property
    def _pictures(self) -> dict[str, str]:
        return {
            camera.name: base64.b64encode(masked_jpeg(self.frames[camera.name], camera.privacy)).decode()
            for camera in self.config.cameras
            if camera.name in self.frames
        }

    def page(self, free_gb: float | None) -> bytes:
        verdict, faults = verdict_on(self.status)
        age_s = time.monotonic() - self.status["time_s"]
        values = {"verdict": verdict, "faults": faults, "pictures": self._pictures, "is_starting": is_starting}
        values |= {"free_gb": free_gb, "age_s": age_s, "unix_s": time.time() - age_s}
        return _TEMPLATES.get_template("status.html").render(self.status | values).encode()


class StatusPublisher:
    """Writes on a thread of its own, and skips to the newest status if the disk is slow."""

    def __init__(self, config: Config, first: dict[str, Any]) -> None:
        self._config = config
        self._free_gb: float | None = None
        self._changed = threading.Event()
        self.publish(first, {})
        self._thread = threading.Thread(target=self._run, name="status", daemon=True)
        self._thread.start()
        if config.status_page.port:
            self._serve(config.status_page.host, config.status_page.port)

    def publish(self, status: dict[str, Any], frames: Mapping[str, Frame]) -> None:
        """`frames` are by camera, and unmasked."""
        self._latest = _Snapshot(self._config, status, frames)
        self._changed.set()

    def finish(self, status: dict[str, Any]) -> None:
        self.publish(status, {})
        self._thread.join(2)

    def _run(self) -> None:
        running, data_dir = True, self._config.data_dir
        while running and self._changed.wait():
            self._changed.clear()
            latest = self._latest
            running = latest.status["running"]
            # The recorder reports a failing disk, and these files are worth no fsync.
            with suppress(OSError):
                self._free_gb = round(shutil.disk_usage(data_dir).free / 1e9, 2)
                status = json.dumps(latest.status | {"free_gb": self._free_gb}).encode()
                for name, content in ((STATUS_FILE, status), ("status.html", latest.page(self._free_gb))):
                    (data_dir / f".{name}").write_bytes(content)
                    (data_dir / f".{name}").replace(data_dir / name)

    def _serve(self, host: str, port: int) -> None:
        publisher = self

        class Handler(BaseHTTPRequestHandler):
            """Every path gives the page, so no file can be asked for."""

            timeout = 10

            def do_GET(self) -> None:
                page = publisher._latest.page(publisher._free_gb)
                # A browser that gives up half way is no fault.
                with suppress(ConnectionError):
                    self.send_response(200)
                    self.send_header("Content-Type", "text/html; charset=utf-8")
                    self.send_header("Cache-Control", "no-store")
                    self.end_headers()
                    self.wfile.write(page)

            def log_message(self, *_: object) -> None:
                pass

        try:
            server = ThreadingHTTPServer((host, port), Handler)
        except OSError as error:
            say(f"The status page is not served on {host}:{port}: {error.strerror}. Counting goes on.")
        else:
            threading.Thread(target=server.serve_forever, name="status page", daemon=True).start()
