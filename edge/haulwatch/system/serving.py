"""A page for whoever ran the command, and for nobody else.

It listens on loopback. Every address begins with a secret, so neither another user of the machine nor a page from
another site can reach it.
"""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, request
from werkzeug.serving import WSGIRequestHandler, make_server

from haulwatch.errors import HaulwatchError

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1_000_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Quiet(WSGIRequestHandler):
    def log(self, *_: object) -> None:
        pass


@contextmanager
def served(routes: Blueprint, port: int) -> Iterator[str]:
    """Yields its address. With port 0 it takes any that is free. A HaulwatchError is sent as text, with status 400."""
    app, secret = Flask(__name__, static_folder=None), secrets.token_urlsafe(16)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.register_blueprint(routes, url_prefix=f"/{secret}")
    app.register_error_handler(HaulwatchError, lambda error: Response(str(error), 400, mimetype="text/plain"))

    @app.before_request
    def refuse_other_sites() -> None:
        if request.origin not in (None, request.host_url.rstrip("/")):
            abort(403)

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    try:
        listening = socket.create_server((HOST, port))
    except OSError as error:
        raise HaulwatchError(f"port {port} cannot be used: {error.strerror}. Give another with --port", 1) from error
    server = make_server(HOST, port, app, threaded=True, request_handler=_Quiet, fd=listening.fileno())
    with listening, server:
        threading.Thread(target=server.serve_forever, name="page", daemon=True).start()
        try:
            yield f"http://{HOST}:{listening.getsockname()[1]}/{secret}/"
        finally:
            server.shutdown()


def invite(address: str, how_to_finish: str) -> None:
    """Says where the page is, and opens it where there is a screen."""
    port = urlsplit(address).port
    print(f"Open {address}")
    print(f"From another computer, first run: ssh -L {port}:{HOST}:{port} THIS-COMPUTER")
    print(how_to_finish, flush=True)
    # With no screen, Python would start a text browser in this terminal.
    has_a_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if sys.stdout.isatty() and os.geteuid() and has_a_screen:
        webbrowser.open(address)
