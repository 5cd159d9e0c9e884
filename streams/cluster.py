"""The Kafka cluster: its clients, their configuration, and what only an admin client can ask."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from covertrace.schemas.base import InputError
from covertrace.streams.errors import Unavailable
from covertrace.streams.settings import Settings
from covertrace.streams.topics import LAYOUTS, Topic

Config = dict[str, Any]
Partition = tuple[str, int]
C = TypeVar("C")

log = logging.getLogger("covertrace.kafka")
log.addHandler(logging.NullHandler())
# One set of properties serves producers and consumers, and each would warn about the other's.
log.addFilter(lambda record: "CONFWARN" not in record.getMessage())

_METADATA_SECONDS = 60  # How soon added partitions are noticed.
# Once it has gone back to the bootstrap servers after an outage, librdkafka's admin client finds no group again.
_ADMIN: Config = {"metadata.recovery.strategy": "none"}
PRODUCER: Config = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",  # Java's hash, so that one key has one partition whoever writes it.
    "compression.type": "lz4",
    "linger.ms": 5,
    "queue.buffering.max.kbytes": 32 * 1024,
    "message.timeout.ms": 0,  # Outlast an outage. Whoever flushes decides how long to wait.
}
CONSUMER: Config = {
    "auto.offset.reset": "earliest",
    "queued.max.messages.kbytes": 8 * 1024,
    "queued.min.messages": 20_000,
    "fetch.max.bytes": 4 * 1024 * 1024,
    "receive.message.max.bytes": 1 << 30,  # The local broker ignores that limit, and sends all that it has.
    "fetch.queue.backoff.ms": 10,
    "fetch.wait.max.ms": 100,
}


class Cluster:
    """Makes every confluent-kafka client of one process. It fails at once if the broker cannot be reached."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.names = {topic: settings.topic_prefix + topic for topic in Topic}
        self.timeout = settings.broker_timeout_seconds
        self._properties = settings.kafka_properties()
        self._errors: list[str] = []
        errors = self._errors

        def remember(error: KafkaError) -> None:
            if error.code() != KafkaError._ALL_BROKERS_DOWN:
                errors[:] = [error.str()]

        self._admin = self._make(AdminClient, _ADMIN, {"error_cb": remember})
        self._partitions: dict[Topic, tuple[list[Partition], float]] = {}
        with self.asking("list topics"):
            metadata = self._admin.list_topics(timeout=self.timeout)
        self._brokers, self._existing = len(metadata.brokers), set(metadata.topics)

    def producer(self, **fixed: Any) -> Producer:
        """A producer. The user's properties override our defaults, and `fixed` overrides both."""
        return self._make(Producer, PRODUCER, fixed)

    def consumer(self, group: str, **fixed: Any) -> Consumer:
        """A consumer that never commits by itself."""
        manual = {"group.id": self.group(group), "enable.auto.commit": False, "enable.auto.offset.store": False}
        return self._make(Consumer, CONSUMER, manual | fixed)

    def group(self, name: str) -> str:
        """A consumer group's id. Groups take the topics' prefix, so that one access rule can cover them."""
        return self.settings.topic_prefix + name

    def create_topics(self) -> list[Topic]:
        """Create the topics that are missing, and return them. Those that exist are left as they are."""
        missing = [topic for topic in Topic if self.names[topic] not in self._existing]
        if not missing:
            return []
        futures = self._admin.create_topics([self._new(topic) for topic in missing], request_timeout=3 * self.timeout)
        for name, future in futures.items():
            with self.asking(f"create {name}"):
                error = future.exception()
                if error and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise error
            self._existing.add(name)
        return missing

    def partitions(self, topic: Topic) -> list[Partition]:
        """A topic's partitions. The topic must exist: one that a broker made by itself would not be compacted."""
        name = self.names[topic]
        partitions, asked_at = self._partitions.get(topic, ([], -math.inf))
        if time.monotonic() - asked_at > _METADATA_SECONDS:
            with self.asking("list topics"):
                found = self._admin.list_topics(timeout=self.timeout).topics.get(name)
            if found is None or not found.partitions:
                raise Unavailable(f"the topic {name} is missing or not allowed to us; run `covertrace topics create`")
            partitions = [(name, number) for number in sorted(found.partitions)]
            self._partitions[topic] = partitions, time.monotonic()
        return partitions

    def ends(self, topics: Sequence[Topic]) -> dict[Partition, int]:
        """The offset that each partition's next record will get."""
        return self._offsets(topics, OffsetSpec.latest)

    def beginnings(self, topics: Sequence[Topic]) -> dict[Partition, int]:
        """The offset of each partition's oldest record."""
        return self._offsets(topics, OffsetSpec.earliest)

    def lag(self, group: str, topic: Topic) -> int:
        """How many of a topic's records a group has yet to commit."""
        ends, beginnings = self.ends([topic]), self.beginnings([topic])
        asked = ConsumerGroupTopicPartitions(self.group(group), [TopicPartition(*partition) for partition in ends])
        with self.asking("read committed offsets"):
            (future,) = self._admin.list_consumer_group_offsets([asked], request_timeout=self.timeout).values()
            committed = {(each.topic, each.partition): each.offset for each in future.result().topic_partitions}
        return sum(max(0, end - max(committed[partition], beginnings[partition])) for partition, end in ends.items())

    @contextmanager
    def asking(self, what: str) -> Iterator[None]:
        """Turn a Kafka failure into one line that names its cause."""
        try:
            yield
        except KafkaException as error:
            self._admin.poll(0)
            unreached = error.args[0].code() in (KafkaError._TRANSPORT, KafkaError._TIMED_OUT)
            cause = self._errors[0] if unreached and self._errors else error.args[0].str()
            problem = "cannot reach" if unreached else f"cannot {what} on"
            line = f"{problem} the Kafka broker at {self.settings.bootstrap_servers}: {cause}"
            raise Unavailable(" ".join(line.split())) from error

    def _offsets(self, topics: Sequence[Topic], which: Callable[[], Any]) -> dict[Partition, int]:
        asked = {TopicPartition(*partition): which() for topic in topics for partition in self.partitions(topic)}
        with self.asking("list offsets"):
            self._admin.poll(0)
            futures = self._admin.list_offsets(asked, request_timeout=self.timeout)
            offsets = {(each.topic, each.partition): future.result().offset for each, future in futures.items()}
            if len(offsets) < len(asked) or min(offsets.values()) < 0:  # How librdkafka reports an outage here.
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
        return offsets

    def _new(self, topic: Topic) -> NewTopic:
        replicas = self.settings.replication_factor or min(3, self._brokers)
        config = {"min.insync.replicas": "2" if replicas >= 3 else "1"}
        if LAYOUTS[topic].compacted:
            return NewTopic(self.names[topic], 1, replicas, config=config | {"cleanup.policy": "compact"})
        retention = round(self.settings.retention_days * 86_400_000)
        # Only whole segments expire, so they must be short for the retention to be the stated one.
        config |= {"retention.ms": str(retention), "segment.ms": str(min(retention, 86_400_000))}
        return NewTopic(self.names[topic], self.settings.partitions, replicas, config=config)

    def _make(self, client: Callable[[Config], C], defaults: Config, fixed: Config) -> C:
        shared: Config = {"client.id": "covertrace", "reconnect.backoff.max.ms": 2000, "logger": log}
        servers = {"bootstrap.servers": self.settings.bootstrap_servers}
        try:
            return client(shared | defaults | self._properties | servers | fixed)
        except KafkaException as error:
            raise InputError(f"a Kafka setting is wrong: {' '.join(error.args[0].str().split())}") from None
