"""The systemd that may have started this process."""

import os
import socket
from contextlib import suppress


def is_a_service() -> bool:
    return "NOTIFY_SOCKET" in os.environ


def notify(*assignments: str) -> None:
    """Tell systemd how the service is doing, by the protocol of sd_notify(3). Does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.setblocking(False)
            # An address that starts with @ is in the abstract namespace.
            link.sendto("\n".join(assignments).encode(), "\0" + address[1:] if address[0] == "@" else address)
