"""The whole pipeline on one machine: a broker if one is needed, the topics, and the services as processes."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import SecretStr

from covertrace.local import processes
from covertrace.local.broker import CLIENT_PROPERTIES, LocalBroker
from covertrace.local.kafka import KafkaNode
from covertrace.local.migration import migrate
from covertrace.local.processes import Child
from covertrace.models.home import home
from covertrace.schemas.base import InputError
from covertrace.streams.client import Client
from covertrace.streams.kafka.provisioning import create_topics
from covertrace.streams.metrics import AGENTS
from covertrace.streams.settings import KAFKA, REGISTRY, Settings

USUAL_PORT = 9092
LOCAL_PARTITIONS = 2  # Each costs every batch one more wait for the same disk.
_OF_A_REAL_CLUSTER = (KAFKA, REGISTRY, "COVERTRACE_CLIENT_PROPERTIES")


@dataclass
class Pipeline:
    client: Client
    children: list[Child] = field(default_factory=list)

    def check(self) -> None:
        """Fail if any of the processes has ended."""
        for child in self.children:
            child.check()


@contextmanager
def throwaway(settings: Settings) -> Iterator[Pipeline]:
    """The three agents on a broker that leaves nothing behind."""
    with processes.interruptible(), _in_memory(0) as (broker, folder):
        quiet = _for_local(broker, settings).model_copy(update={"metrics_port": 0, "drain_seconds": 1})
        with _running(quiet, AGENTS, broker.child, logs=folder) as pipeline:
            yield pipeline


@contextmanager
def temporary(settings: Settings, services: Sequence[str], broker_port: int) -> Iterator[Pipeline]:
    """The services on a broker, and with a console's database, that leave nothing behind."""
    with processes.interruptible(), _in_memory(broker_port) as (broker, folder):
        database = {"COVERTRACE_CONSOLE_DATABASE_URL": f"sqlite:///{folder / 'console.db'}"}
        with _running(_for_local(broker, settings), services, broker.child, variables=database) as pipeline:
            yield pipeline


@contextmanager
def persistent(
    settings: Settings, services: Sequence[str], broker_port: int | None, say: Callable[[str], None] = print
) -> Iterator[Pipeline]:
    """The services on a Kafka node whose data is kept under COVERTRACE_HOME, unless only another broker is named."""
    with processes.interruptible(), ExitStack() as stack:
        broker = None
        if broker_port is not None or "bootstrap_servers" not in settings.model_fields_set:
            stack.enter_context(_only_one())
            say(f"Starting Kafka, with its data in {home() / 'kafka'}. The first start downloads it.")
            node = KafkaNode(home() / "kafka", USUAL_PORT if broker_port is None else broker_port)
            migrate(home() / "broker", node.folder, say)
            settings, broker = _for_local(stack.enter_context(node), settings), node.child
        yield stack.enter_context(_running(settings, services, broker))


@contextmanager
def _in_memory(port: int) -> Iterator[tuple[LocalBroker, Path]]:
    with tempfile.TemporaryDirectory(prefix="covertrace-") as folder, LocalBroker(Path(folder), port) as broker:
        try:
            yield broker, Path(folder)
        finally:
            broker.child.process.kill()  # Asked to stop, it would first write out all that it holds.


@contextmanager
def _only_one() -> Iterator[None]:
    with (home() / "up.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"`covertrace up` is already running in {home()}; see COVERTRACE_HOME") from None
        yield


def _for_local(broker: LocalBroker | KafkaNode, settings: Settings) -> Settings:
    """A local broker has no security. Workers keep one name, so that they get their partitions back at once."""
    local = {"bootstrap_servers": broker.address, "partitions": LOCAL_PARTITIONS, "replication_factor": 1}
    properties = CLIENT_PROPERTIES if isinstance(broker, LocalBroker) else {}
    kafka = {name: SecretStr(value) for name, value in properties.items()}
    plain: dict[str, object] = {"kafka": kafka, "schema_registry": {}, "client_properties": None}
    return settings.model_copy(update=local | plain | {"instance_id": "local"})


@contextmanager
def _running(
    settings: Settings,
    services: Sequence[str],
    broker: Child | None,
    logs: Path | None = None,
    variables: dict[str, str] | None = None,
) -> Iterator[Pipeline]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_OF_A_REAL_CLUSTER)}
    inherited |= variables or {}
    started: list[Child] = []
    with Client(settings) as client:
        create_topics(client.cluster)
        try:
            for number, name in enumerate(services):
                own = {"COVERTRACE_METRICS_PORT": str(settings.metrics_port + number)} if settings.metrics_port else {}
                log = logs / f"{name}.log" if logs else None
                started.append(processes.service(name, inherited | settings.environment() | own, log))
            yield Pipeline(client, [*([broker] if broker else []), *started])
        finally:
            processes.stop(started, settings.drain_seconds + 3)
