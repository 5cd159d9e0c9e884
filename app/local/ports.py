"""Ports on loopback."""

import socket
import time

from covertrace.local.processes import Child
from covertrace.schemas.base import InputError

HOST = "127.0.0.1"
_START_SECONDS = 180


def free_port(wanted: int = 0) -> int:
    """`wanted` if nothing listens there, or with 0 any port on which nothing does."""
    try:
        with socket.create_server((HOST, wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise InputError(
            f"port {wanted} is taken; choose another with --broker-port, or use the broker that is there with "
            f"--bootstrap-servers {HOST}:{wanted}"
        ) from error


def await_listening(server: Child, port: int) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        server.check()
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.02)
    raise InputError(f"the {server.name} did not start in {_START_SECONDS} s")
