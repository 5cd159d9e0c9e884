"""A producer that knows whether everything was delivered."""

import time
from collections.abc import Iterable
from typing import Any

from confluent_kafka import KafkaError, Message

from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.cluster import Cluster
from covertrace.streams.kafka.config import Config
from covertrace.streams.wire.framing import Output


class Sender:
    """Sends in the background. Once a record is refused, no later flush succeeds, so nothing is committed past it."""

    def __init__(self, cluster: Cluster, defaults: Config, **fixed: Any) -> None:
        self._cluster = cluster
        self._refusals: list[tuple[KafkaError, Message]] = []
        refusals = self._refusals

        def refused(error: KafkaError, message: Message) -> None:
            refusals[:] = [(error, message)]

        reports: dict[str, Any] = {"on_delivery": refused, "delivery.report.only.error": True}
        self._producer = cluster.producer(defaults, **reports, **fixed)

    def send(self, outputs: Iterable[Output], patience: float = float("inf")) -> None:
        """Queue records, waiting up to `patience` seconds for room whenever the queue is full."""
        for topic, key, value in outputs:
            try:
                self._producer.produce(topic, value, key)
            except BufferError:
                self._wait_for_room(patience)
                self._producer.produce(topic, value, key)

    def poll(self) -> None:
        """Take in delivery reports, which frees the records behind them."""
        self._producer.poll(0)

    def flushed(self, timeout: float) -> bool:
        """Whether the broker has confirmed every record, after waiting up to `timeout` seconds."""
        left = self._producer.flush(timeout)
        for error, message in self._refusals:
            raise Unavailable(f"the broker refused a record for {message.topic()}: {error.str()}")
        return left == 0

    def abandon(self) -> None:
        """Drop what is still queued, so that it does not arrive long after its sender was told that it failed."""
        self._producer.purge()
        self._producer.flush(0)

    def _wait_for_room(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        while not self.flushed(0.2):
            if time.monotonic() > deadline:
                raise unconfirmed(self._cluster)


def unconfirmed(cluster: Cluster) -> Unavailable:
    """The error for records that were sent and not acknowledged in time."""
    servers = cluster.settings.bootstrap_servers
    return Unavailable(f"the Kafka broker at {servers} did not confirm our records in {cluster.timeout:g} s")
