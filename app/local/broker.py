"""A Kafka-protocol broker on loopback, for trials and tests. It is never for a deployment."""

import socket
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from covertrace.local.pacer import Pacer
from covertrace.local.processes import Child, stop
from covertrace.schemas.base import InputError

HOST = "127.0.0.1"
_START_SECONDS = 60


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


class LocalBroker:
    """noida-db, with its data in `folder`. It can be stopped and started again.

    Clients reach it through a Pacer, unless `paced` is off.
    """

    child: Child

    def __init__(self, folder: Path, port: int = 0, *, paced: bool = True) -> None:
        package = find_spec("noida_db")
        if package is None or package.origin is None:
            raise InputError("the local broker is not installed: pip install 'covertrace[local]'")
        self._binary = Path(package.origin).with_name("noida-db")  # Its console script would not pass on signals.
        self._folder, self.port = folder, free_port(port)
        self.address = f"{HOST}:{self.port}"
        self._paced, self._own_port = paced, self.port
        self._pacer: Pacer | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        while self._paced and self._own_port == self.port:
            self._own_port = free_port()
        where = ["--host", HOST, "--kafka-port", str(self._own_port), "--data-dir", str(self._folder / "data")]
        command = [str(self._binary), "start", "--only", "kafka", *where]
        self.child = Child("local broker", command, log=self._folder / "broker.log")
        try:
            self._await_listening()
            if self._paced:
                self._pacer = Pacer((HOST, self.port), (HOST, self._own_port))
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """It writes its data out as it stops."""
        if self._pacer:
            self._pacer.close()
            self._pacer = None
        stop([self.child], grace=30)

    def _await_listening(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            self.child.check()
            with socket.socket() as probe:
                if probe.connect_ex((HOST, self._own_port)) == 0:
                    return
            time.sleep(0.02)
        raise InputError(f"the local broker did not start in {_START_SECONDS} s")
