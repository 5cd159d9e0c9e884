"""The Kafka cluster: making its clients, and asking about its partitions and offsets."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from covertrace.schemas.base import InputError
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.config import CONSUMER, EVERY_CLIENT, PRODUCER, Config
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic

Partition = tuple[str, int]
C = TypeVar("C")

DENIED = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)
_METADATA_SECONDS = 60  # How soon added partitions are noticed.
_TRIES_IN_A_TIMEOUT = 4

log = logging.getLogger("covertrace.kafka")
log.addHandler(logging.NullHandler())
# One set of properties serves producers and consumers, and each would warn about the other's.
log.addFilter(lambda record: "CONFWARN" not in record.getMessage())


class Cluster:
    """Makes every confluent-kafka client of one process. It fails at once if the broker cannot be reached."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.names = {topic: settings.topic_prefix + topic for topic in Topic}
        self.timeout = settings.broker_timeout_seconds
        self._properties = settings.kafka_properties()
        self._observers: dict[str, Consumer] = {}
        self._errors: list[str] = []
        errors = self._errors

        def remember(error: KafkaError) -> None:
            if error.code() != KafkaError._ALL_BROKERS_DOWN:
                errors[:] = [error.str()]

        self.admin = self._make(AdminClient, {}, {"error_cb": remember})
        self.refresh()

    def producer(self, defaults: Config = PRODUCER, **fixed: Any) -> Producer:
        """A producer. The user's properties override our defaults, and `fixed` overrides both."""
        return self._make(Producer, defaults, fixed)

    def consumer(self, group: str, **fixed: Any) -> Consumer:
        """A consumer that never commits by itself."""
        manual = {"group.id": self.group(group), "enable.auto.commit": False, "enable.auto.offset.store": False}
        return self._make(Consumer, CONSUMER, manual | fixed)

    def group(self, name: str) -> str:
        """A consumer group's id. Groups take the topics' prefix, so that one access rule can cover them."""
        return self.settings.topic_prefix + name

    def refresh(self) -> None:
        """Ask how many brokers are up, and which of our topics exist."""
        with self.asking("list topics"):
            metadata = self.admin.list_topics(timeout=self.timeout)
        self.brokers = len(metadata.brokers)
        self.existing = {
            topic: [(name, number) for number in sorted(metadata.topics[name].partitions)]
            for topic, name in self.names.items()
            if name in metadata.topics and metadata.topics[name].partitions
        }
        self._refreshed_at = time.monotonic()

    def partitions(self, topic: Topic) -> list[Partition]:
        """A topic's partitions. The topic must exist."""
        if topic not in self.existing or time.monotonic() - self._refreshed_at > _METADATA_SECONDS:
            self.refresh()
        if partitions := self.existing.get(topic):
            return partitions
        name = self.names[topic]
        raise Unavailable(f"the topic {name} is missing or not allowed to us; run `covertrace topics create`")

    def ends(self, topics: Sequence[Topic]) -> dict[Partition, int]:
        """The offset that each partition's next record will get."""
        return self._offsets(topics, OffsetSpec.latest)

    def beginnings(self, topics: Sequence[Topic]) -> dict[Partition, int]:
        """The offset of each partition's oldest record."""
        return self._offsets(topics, OffsetSpec.earliest)

    def lag(self, group: str, topic: Topic) -> int:
        """How many of a topic's records a group has yet to commit."""
        ends, beginnings = self.ends([topic]), self.beginnings([topic])
        # A consumer that joins nothing asks. The admin client crashes the process when a group's coordinator moves.
        if (observer := self._observers.get(group)) is None:
            observer = self._observers[group] = self.consumer(group)
        with self.asking("read committed offsets"):
            observer.poll(0)
            found = observer.committed([TopicPartition(*partition) for partition in ends], self.timeout)
        committed = {(each.topic, each.partition): each.offset for each in found}
        return sum(max(0, end - max(committed[partition], beginnings[partition])) for partition, end in ends.items())

    def close(self) -> None:
        """Let go of the consumers that `lag` made. Each ends once no thread is using it."""
        self._observers.clear()

    @contextmanager
    def asking(self, what: str) -> Iterator[None]:
        """Turn a Kafka failure into one line that names its cause."""
        try:
            yield
        except KafkaException as error:
            self.admin.poll(0)
            unreached = error.args[0].code() in (KafkaError._TRANSPORT, KafkaError._TIMED_OUT)
            cause = self._errors[0] if unreached and self._errors else error.args[0].str()
            problem = "cannot reach" if unreached else f"cannot {what} on"
            line = f"{problem} the Kafka broker at {self.settings.bootstrap_servers}: {cause}"
            if unreached and "bootstrap_servers" not in self.settings.model_fields_set:
                line += "; start `covertrace up`, or set COVERTRACE_BOOTSTRAP_SERVERS"
            raise Unavailable(" ".join(line.split())) from error

    def _offsets(self, topics: Sequence[Topic], which: Callable[[], Any]) -> dict[Partition, int]:
        """The admin client neither retries when a leader has moved, nor looks for another when one has died."""
        asked = {TopicPartition(*partition): which() for topic in topics for partition in self.partitions(topic)}
        deadline, patience = time.monotonic() + self.timeout, self.timeout / _TRIES_IN_A_TIMEOUT
        with self.asking("list offsets"):
            while True:
                try:
                    return self._list_offsets(asked, patience)
                except KafkaException as error:
                    if error.args[0].code() in DENIED or time.monotonic() > deadline:
                        raise
                time.sleep(0.1)
                with suppress(KafkaException):
                    self.admin.list_topics(timeout=patience)

    def _list_offsets(self, asked: dict[TopicPartition, Any], timeout: float) -> dict[Partition, int]:
        self.admin.poll(0)
        futures = self.admin.list_offsets(asked, request_timeout=timeout)
        offsets = {(each.topic, each.partition): future.result().offset for each, future in futures.items()}
        if len(offsets) < len(asked) or min(offsets.values()) < 0:  # How librdkafka reports an outage here.
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
        return offsets

    def _make(self, client: Callable[[Config], C], defaults: Config, fixed: Config) -> C:
        ours = {"bootstrap.servers": self.settings.bootstrap_servers, "logger": log}
        try:
            return client(EVERY_CLIENT | defaults | self._properties | ours | fixed)
        except KafkaException as error:
            raise InputError(f"a Kafka setting is wrong: {' '.join(error.args[0].str().split())}") from None
