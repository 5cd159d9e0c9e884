"""Reading whole topics, as no member of a group."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Self

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from covertrace.schemas.codec import BadRecord
from covertrace.streams.cluster import Cluster, Partition
from covertrace.streams.errors import Unavailable
from covertrace.streams.topics import LAYOUTS, Topic
from covertrace.streams.wire import Wire

Start = Literal["beginning", "end", "committed"] | Mapping[str, int]

BATCH = 1000
# A reader of chunks wants only the next few. A broker sends at least one batch, whatever the limit.
_NO_READING_AHEAD: dict[str, Any] = {"max.partition.fetch.bytes": 32 * 1024, "queued.min.messages": 2}
log = logging.getLogger(__name__)


def take(consumer: Consumer, timeout: float) -> list[Message]:
    """Wait for one message, then take what else is already here: a full batch under load, and no delay without."""
    first = consumer.poll(timeout)
    return [] if first is None else [first, *consumer.consume(BATCH - 1, 0)]


def place(message: Message) -> Partition:
    """The partition that a consumed message is from."""
    return message.topic(), message.partition()  # type: ignore[return-value]


def check(error: KafkaError) -> None:
    """Stop at an error that polling again will not cure. librdkafka recovers from the others by itself."""
    denied = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)
    if error.fatal() or error.code() in (*denied, KafkaError._FATAL):
        raise KafkaException(error)
    log.warning("consumer error", extra={"error": error.str()})


class Tail:
    """Follows every partition of some topics. It belongs to one thread."""

    def __init__(
        self, cluster: Cluster, wire: Wire, topics: Sequence[Topic], start: Start = "beginning", group: str = "reader"
    ) -> None:
        self._cluster, self._wire = cluster, wire
        self._events = {cluster.names[topic]: LAYOUTS[topic].event for topic in topics}
        self._goal = cluster.ends(topics)
        self._unread: list[Message] = []
        fixed: dict[str, Any] = {"enable.partition.eof": True, "auto.offset.reset": "earliest"}
        self._consumer = cluster.consumer(group, **fixed, **(_NO_READING_AHEAD if Topic.chunks in topics else {}))
        with cluster.asking("read topics"):
            for name in self._events:  # Assigned a partition whose leader it does not know, a consumer waits 0.5 s.
                self._consumer.list_topics(name, cluster.timeout)
            self._next = dict(self._goal) if start == "end" else self._starts(start, cluster.beginnings(topics))
            self._consumer.assign(self._offsets())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def positions(self) -> dict[str, int]:
        """Where a later Tail should start, to go on from here."""
        return {f"{topic}:{number}": offset for (topic, number), offset in self._next.items()}

    @property
    def caught_up(self) -> bool:
        """Whether it has read everything that was there when it was opened."""
        return all(self._next[partition] >= end for partition, end in self._goal.items())

    def read(self, timeout: float = 0.5, keys: Mapping[bytes, Any] | None = None) -> list[Any]:
        """The next events, or only those with one of `keys`. A record that is no event of its topic is skipped."""
        with self._cluster.asking("read topics"):
            # If the registry is down, the batch is kept for the next call, and the positions stay before it.
            batch = self._unread = self._unread or take(self._consumer, timeout)
            wanted = [each for each in batch if not each.error() and (keys is None or each.key() in keys)]
            events = [event for message in wanted if (event := self._decode(message)) is not None]
            self._unread = []
            for message in batch:
                self._advance(message)
        return events

    def drain(self) -> Iterator[Any]:
        """Every event until it has caught up."""
        moved = time.monotonic()
        while not self.caught_up:
            before = dict(self._next)
            yield from self.read(0.1)
            if self._next != before:
                moved = time.monotonic()
            elif time.monotonic() - moved > 3 * self._cluster.timeout:
                raise Unavailable(f"the Kafka broker stopped sending {', '.join(self._events)}")

    def commit(self) -> None:
        """Store the positions under the group, for a later Tail that starts at "committed"."""
        with self._cluster.asking("commit offsets"):
            self._consumer.commit(offsets=self._offsets(), asynchronous=False)

    def close(self) -> None:
        self._consumer.close()

    def _offsets(self) -> list[TopicPartition]:
        return [TopicPartition(*partition, offset) for partition, offset in self._next.items()]

    def _starts(self, start: Start, beginnings: dict[Partition, int]) -> dict[Partition, int]:
        saved = {} if isinstance(start, str) else start
        if start == "committed":
            committed = self._consumer.committed([TopicPartition(*each) for each in beginnings], self._cluster.timeout)
            saved = {f"{each.topic}:{each.partition}": each.offset for each in committed}
        starts = {}
        for partition, first in beginnings.items():
            offset = saved.get("{}:{}".format(*partition), first)
            starts[partition] = offset if first <= offset <= self._goal[partition] else first
        return starts

    def _advance(self, message: Message) -> None:
        error, offset = message.error(), message.offset() or 0
        if error is None:
            self._next[place(message)] = offset + 1
        elif error.code() == KafkaError._PARTITION_EOF:
            # Transaction markers and aborted records are never delivered, so only this says that we are past them.
            self._next[place(message)] = max(offset, self._next[place(message)])
        else:
            check(error)

    def _decode(self, message: Message) -> Any:
        topic, partition = place(message)
        try:
            return self._wire.decode(message.value(), self._events[topic])
        except BadRecord as error:
            where = {"topic": topic, "partition": partition, "offset": message.offset()}
            log.warning("skipped a record", extra=where | {"fault": error.fault})
            return None
