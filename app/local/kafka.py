"""A node of Apache Kafka on loopback, which is its own controller."""

import subprocess
import uuid
from base64 import urlsafe_b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from covertrace.local.java import classpath, java
from covertrace.local.ports import HOST, await_listening, free_port
from covertrace.local.processes import Child, stop
from covertrace.schemas.base import InputError

JARS = Path(__file__).with_name("kafka.jars")

_JAVA_OPTIONS = (
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",  # The optimising compiler would take a core from the agents for minutes.
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "-XX:+IgnoreUnrecognizedVMOptions",  # Java 17 lacks the next option, which only silences a warning.
    "--sun-misc-unsafe-memory-access=allow",
    "--enable-native-access=ALL-UNNAMED",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
)
_ALONE = {
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "log.flush.interval.messages": 1,  # With no other copy, a record is confirmed only once it is on the disk.
}
_SMALL = {
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.dedupe.buffer.size": 32 << 20,
    "offsets.retention.minutes": 10 * 365 * 24 * 60,  # So that nothing is done again after a long time away.
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
}


def new_cluster_id() -> str:
    return urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


class KafkaNode:
    """Its data and its log are in `folder`. It can be stopped and started again.

    `properties` override the server's own, and `formatting` goes to Kafka's storage tool when the folder is new.
    """

    child: Child

    def __init__(
        self,
        folder: Path,
        port: int = 0,
        properties: Mapping[str, object] | None = None,
        formatting: Sequence[str] = (),
    ) -> None:
        self._java = [java(), *_JAVA_OPTIONS, "-cp", classpath(JARS)]
        self.folder, self.port = folder.absolute(), free_port(port)
        self.address = f"{HOST}:{self.port}"
        self._formatting = formatting or [f"--cluster-id={new_cluster_id()}"]
        controller = f"{HOST}:{free_port()}"
        own = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": "data",
        }
        self._properties = own | _ALONE | _SMALL | dict(properties or {})

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self.launch()
        try:
            await_listening(self.child, self.port)
        except BaseException:
            self.stop()
            raise

    def launch(self) -> None:
        """Start it without waiting, as the nodes of a cluster must."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lines = [f"{name}={value}\n" for name, value in self._properties.items()]
        (self.folder / "server.properties").write_text("".join(lines), encoding="ascii")
        if not (self.folder / "data/meta.properties").exists():
            self._format()
        command = [*self._java, "kafka.Kafka", "server.properties"]
        self.child = Child("Kafka node", command, log=self.folder / "kafka.log", folder=self.folder)

    def stop(self) -> None:
        stop([self.child], grace=60)

    def _format(self) -> None:
        command = [*self._java, "kafka.tools.StorageTool", "format", "--config=server.properties", *self._formatting]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, errors="replace", umask=0o077)
        if done.returncode:
            raise InputError(f"cannot set up Kafka in {self.folder}: {' '.join(done.stderr.split())[:300]}")
