"""The whole pipeline on one machine: a broker if one is needed, the topics, and the services as processes."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from covertrace.local import processes
from covertrace.local.broker import LocalBroker
from covertrace.local.processes import Child
from covertrace.models.home import home
from covertrace.streams.client import Client
from covertrace.streams.kafka.provisioning import create_topics
from covertrace.streams.metrics import AGENTS
from covertrace.streams.settings import KAFKA, REGISTRY, Settings

_USUAL_PORT = 9092
_TRIAL_PARTITIONS = 4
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
    with (
        processes.interruptible(),
        tempfile.TemporaryDirectory(prefix="covertrace-") as folder,
        LocalBroker(Path(folder)) as broker,
    ):
        quiet = _for_trial(broker, settings).model_copy(update={"metrics_port": 0, "drain_seconds": 1})
        with _running(quiet, AGENTS, broker, Path(folder)) as pipeline:
            yield pipeline


@contextmanager
def lasting(settings: Settings, services: Sequence[str], broker_port: int | None) -> Iterator[Pipeline]:
    """The services on a local broker, whose data is kept under COVERTRACE_HOME, unless only another is named."""
    with processes.interruptible(), ExitStack() as stack:
        broker = None
        if broker_port is not None or "bootstrap_servers" not in settings.model_fields_set:
            port = _USUAL_PORT if broker_port is None else broker_port
            broker = stack.enter_context(LocalBroker(home("broker"), port))
            settings = _for_trial(broker, settings)
        yield stack.enter_context(_running(settings, services, broker))


def _for_trial(broker: LocalBroker, settings: Settings) -> Settings:
    """The local broker has no security, and takes back a killed worker only under the same name."""
    local = {"bootstrap_servers": broker.address, "partitions": _TRIAL_PARTITIONS, "replication_factor": 1}
    plain: dict[str, object] = {"kafka": {}, "schema_registry": {}, "client_properties": None}
    return settings.model_copy(update=local | plain | {"instance_id": "local"})


@contextmanager
def _running(
    settings: Settings, services: Sequence[str], broker: LocalBroker | None, logs: Path | None = None
) -> Iterator[Pipeline]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_OF_A_REAL_CLUSTER)}
    started: list[Child] = []
    with Client(settings) as client:
        create_topics(client.cluster)
        try:
            for number, name in enumerate(services):
                own = {"COVERTRACE_METRICS_PORT": str(settings.metrics_port + number)} if settings.metrics_port else {}
                log = logs / f"{name}.log" if logs else None
                started.append(processes.service(name, inherited | settings.environment() | own, log))
            yield Pipeline(client, [*([broker.child] if broker else []), *started])
        finally:
            processes.stop(started, settings.drain_seconds + 3)
