"""status.json and status.html, and the page over HTTP where the config asks for that."""

import json
import shutil
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import jinja2

from haulwatch.daemon.status import STALE_S, STATUS_FILE
from haulwatch.formats.config import Config
from haulwatch.system.progress import say

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("haulwatch.daemon", "."), autoescape=True)


class StatusPublisher:
    """Writes on a thread of its own, and skips to the newest status if the disk is slow."""

    def __init__(self, config: Config) -> None:
        self.page = b""
        self._data_dir = config.data_dir
        self._latest: dict[str, Any] = {}
        self._changed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="status", daemon=True)
        self._thread.start()
        if config.status_page.port:
            self._serve(config.status_page.host, config.status_page.port)

    def publish(self, status: dict[str, Any]) -> None:
        self._latest = status
        self._changed.set()

    def finish(self, status: dict[str, Any]) -> None:
        self.publish(status)
        self._thread.join(2)

    def _run(self) -> None:
        running = True
        while running and self._changed.wait():
            self._changed.clear()
            status, running = self._latest, self._latest["running"]
            # The recorder reports a failing disk, and these files are worth no fsync.
            with suppress(OSError):
                status = status | {"free_gb": round(shutil.disk_usage(self._data_dir).free / 1e9, 2)}
                self.page = _TEMPLATES.get_template("status.html").render(status, stale_s=STALE_S).encode()
                for name, content in ((STATUS_FILE, json.dumps(status).encode()), ("status.html", self.page)):
                    (self._data_dir / f".{name}").write_bytes(content)
                    (self._data_dir / f".{name}").replace(self._data_dir / name)

    def _serve(self, host: str, port: int) -> None:
        publisher = self

        class Handler(BaseHTTPRequestHandler):
            """Every path gives the page, so no file can be asked for."""

            timeout = 10

            def do_GET(self) -> None:
                self.send_response(200)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(publisher.page)

            def log_message(self, *_: object) -> None:
                pass

        try:
            server = ThreadingHTTPServer((host, port), Handler)
        except OSError as error:
            say(f"The status page is not served on {host}:{port}: {error.strerror}. Counting goes on.")
        else:
            threading.Thread(target=server.serve_forever, name="status page", daemon=True).start()
