"""A camera on loopback: a real RTSP server, behind a relay that can misbehave as cameras and cables do."""

import json
import socket
import subprocess
import threading
import time
from contextlib import suppress
from fractions import Fraction

import av

PASSWORD = "hunter2"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def _accepts(port):
    with socket.socket() as link:
        return link.connect_ex(("127.0.0.1", port)) == 0


class RtspCamera:
    """`silent` makes the relay accept connections and send nothing. `shift_s` is added to RTP timestamps."""

    def __init__(self, folder):
        self.silent, self.shift_s = False, 0
        self._folder, self._port, self._server, self._showing = folder, free_port(), None, None
        self._relay, self._links = socket.create_server(("127.0.0.1", 0)), []
        self.url = f"rtsp://viewer:{PASSWORD}@127.0.0.1:{self._relay.getsockname()[1]}/rail"
        threading.Thread(target=self._accept, daemon=True).start()

    def power_on(self):
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        settings = {"rtspAddress": f"127.0.0.1:{self._port}", "rtspTransports": ["tcp"], "authInternalUsers": users}
        settings |= dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {"paths": {"rail": {}}}
        (self._folder / "mediamtx.yml").write_text(json.dumps(settings))
        with (self._folder / "mediamtx.log").open("a") as log:
            self._server = subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=self._folder, stdout=log)
        wait_until(lambda: _accepts(self._port), 20)

    def show(self, *videos, speed=1):
        """Play them in turn, in real time, and then the last for ever."""
        self._stop_showing()
        if self._server is None:
            self.power_on()
        stop = threading.Event()
        self._showing = stop, threading.Thread(target=self._publish, args=(videos, speed, stop), daemon=True)
        self._showing[1].start()

    def power_off(self):
        self._stop_showing()
        if self._server:
            self._server.kill()
            self._server.wait()
            self._server = None

    def close(self):
        self.power_off()
        for link in (self._relay, *self._links):
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)
            link.close()

    def _stop_showing(self):
        if self._showing:
            self._showing[0].set()
            self._showing[1].join()

    def _publish(self, videos, speed, stop):
        address, stream, videos = f"rtsp://127.0.0.1:{self._port}/rail", None, list(videos)
        started, offset_s = time.monotonic(), 1
        with av.open(address, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as target:
            while True:
                with av.open(str(videos.pop(0) if len(videos) > 1 else videos[0])) as source:
                    stream = stream or target.add_stream_from_template(source.streams.video[0])
                    for packet in source.demux(video=0):
                        if packet.dts is None:
                            continue
                        dts_s, pts_s = (
                            offset_s + stamp * packet.time_base / speed for stamp in (packet.dts, packet.pts)
                        )
                        if stop.wait(max(0, started + float(dts_s) - 1 - time.monotonic())):
                            return
                        packet.stream, packet.time_base = stream, Fraction(1, 90_000)
                        packet.dts, packet.pts = round(dts_s * 90_000), round(pts_s * 90_000)
                        target.mux(packet)
                    offset_s += Fraction(source.duration, av.time_base) / speed

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._relay.accept()[0]
                self._links.append(client)
                if self.silent:
                    continue
                try:
                    server = socket.create_connection(("127.0.0.1", self._port))
                except OSError:
                    client.close()
                    continue
                self._links.append(server)
                for pair in ((client, server), (server, client)):
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _pass_on(self, source, target):
        with suppress(OSError, ValueError), source.makefile("rb") as stream:
            while first := stream.peek(1)[:1]:
                message = bytearray(stream.read(4) if first == b"$" else stream.readline())
                if first == b"$":
                    message += stream.read(int.from_bytes(message[2:4], "big"))
                    if message[1] == 0:
                        stamp = int.from_bytes(message[8:12], "big") + 90_000 * self.shift_s
                        message[8:12] = (stamp % 2**32).to_bytes(4, "big")
                if self.silent:
                    return
                target.sendall(message)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
