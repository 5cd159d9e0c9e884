"""The Kafka node of `up`, with the real agents as processes."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime

import psutil
from msgspec.structs import replace

from covertrace.local.kafka import KafkaNode
from covertrace.local.pipeline import LOCAL_PARTITIONS
from covertrace.models.home import home
from covertrace.schemas.requests import Request
from covertrace.streams.client import Client
from covertrace.streams.metrics import AGENTS
from covertrace.streams.topics import Topic
from covertrace.streams.wire.framing import Output
from tests.streams.fixtures import fresh_settings
from tests.streams.workers import Worker

ANSWERS = (Topic.rationales, Topic.escalations)


class Rig:
    def __init__(self, stack: ExitStack) -> None:
        self.node = stack.enter_context(KafkaNode(home("kafka")))
        self.settings = fresh_settings(
            self.node.address, topic_prefix="bench.", partitions=LOCAL_PARTITIONS, broker_timeout_seconds=60
        )
        self.client = stack.enter_context(Client(self.settings))
        self.workers = {
            name: stack.enter_context(Worker(name, self.settings, home("logs"), real_model=True)) for name in AGENTS
        }
        self.until(lambda: all(worker.lines("ready") for worker in self.workers.values()), rest=0.5)
        children = {name: worker.child for name, worker in self.workers.items()} | {"Kafka": self.node.child}
        self.processes = {name: psutil.Process(child.process.pid) for name, child in children.items()}

    def until(self, condition: Callable[[], object], rest: float = 0.05) -> None:
        while not condition():
            for worker in self.workers.values():
                worker.child.check()
            time.sleep(rest)

    def count(self, *topics: Topic) -> int:
        return sum(self.client.cluster.ends(topics).values())

    def encoded(self, requests: Iterable[Request]) -> list[Output]:
        """Made beforehand, so that the sender takes little of the cores."""
        return [self.client.wire.output(replace(each, submitted_at=datetime.now(UTC))) for each in requests]

    def pump(self, outputs: Sequence[Output], meanwhile: Callable[[], object] = lambda: None) -> None:
        """Send requests at once, and wait until as many answers have come."""
        goal = self.count(*ANSWERS) + len(outputs)
        self.client.deliver(outputs)
        meanwhile()
        self.until(lambda: self.count(*ANSWERS) >= goal)

    def cpu_seconds(self) -> dict[str, float]:
        return {name: sum(process.cpu_times()[:2]) for name, process in self.processes.items()}

    def cpu_since(self, before: dict[str, float]) -> dict[str, float]:
        return {name: now - before[name] for name, now in self.cpu_seconds().items()}
