"""A Kafka-protocol broker in memory, which needs no Java. It is for demos and tests: it loses what it has confirmed."""

from importlib.util import find_spec
from pathlib import Path
from typing import Self

from covertrace.local.pacer import Pacer
from covertrace.local.ports import HOST, await_listening, free_port
from covertrace.local.processes import Child, stop
from covertrace.schemas.base import InputError

# Its clients need this, since it ignores their limit on a fetch and sends all that it has.
CLIENT_PROPERTIES = {"receive.message.max.bytes": str(1 << 30)}


class LocalBroker:
    """noida-db, with its data in `folder`. It can be stopped and started again.

    Clients reach it through a Pacer.
    """

    child: Child

    def __init__(self, folder: Path, port: int = 0) -> None:
        package = find_spec("noida_db")
        if package is None or package.origin is None:
            raise InputError("the local broker is not installed: pip install 'covertrace[local]'")
        self._binary = Path(package.origin).with_name("noida-db")  # Its console script would not pass on signals.
        self._folder, self.port = folder, free_port(port)
        self.address = f"{HOST}:{self.port}"
        self._own_port = self.port
        self._pacer: Pacer | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        while self._own_port == self.port:
            self._own_port = free_port()
        where = ["--host", HOST, "--kafka-port", str(self._own_port), "--data-dir", str(self._folder / "data")]
        command = [str(self._binary), "start", "--only", "kafka", *where]
        self.child = Child("local broker", command, log=self._folder / "broker.log")
        try:
            await_listening(self.child, self._own_port)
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
