"""Reading whole topics, as no member of a group."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self

from confluent_kafka import KafkaError, Message, TopicPartition

from covertrace.schemas.codec import BadRecord
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.cluster import Cluster, Partition
from covertrace.streams.kafka.polling import raise_if_permanent, take
from covertrace.streams.topics import LAYOUTS, Topic
from covertrace.streams.wire.framing import Wire

Start = Literal["beginning", "end", "committed"] | Mapping[str, int]
Wanted = Callable[[Message], bool]

# A reader of chunks wants only the next few. A broker sends at least one batch, whatever the limit.
_NO_READING_AHEAD: dict[str, Any] = {"max.partition.fetch.bytes": 32 * 1024, "queued.min.messages": 2}
log = logging.getLogger(__name__)


def _partition_of(message: Message) -> Partition:
    return message.topic(), message.partition()  # type: ignore[return-value]


def position_key(partition: Partition) -> str:
    """What a partition is called in saved positions."""
    return "{}:{}".format(*partition)


class Tail:
    """Follows every partition of some topics. It belongs to one thread."""

    def __init__(
        self, cluster: Cluster, wire: Wire, topics: Sequence[Topic], start: Start, group: str, *, strict: bool
    ) -> None:
        self._cluster, self._wire, self._strict = cluster, wire, strict
        self._events = {cluster.names[topic]: LAYOUTS[topic].event for topic in topics}
        self._topics, self._goal = topics, cluster.ends(topics)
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
        return {position_key(partition): offset for partition, offset in self._next.items()}

    @property
    def caught_up(self) -> bool:
        """Whether it has read everything that was there when it was opened."""
        return all(self._next[partition] >= end for partition, end in self._goal.items())

    def read(self, timeout: float = 0.5, wanted: Wanted | None = None) -> list[Any]:
        """The next events. A record that is not `wanted` is not decoded, and one that is no event is skipped."""
        # If the broker or the registry fails, the batch is kept for the next call, and the positions stay before it.
        with self._cluster.asking("read topics"):
            self._unread = self._unread or take(self._consumer, timeout)
            self._raise_errors()
        records = [each for each in self._unread if not each.error() and (wanted is None or wanted(each))]
        events = [event for record in records if (event := self._decode(record)) is not None]
        for message in self._unread:
            self._advance(message)
        self._unread = []
        return events

    def drain(self, wanted: Wanted | None = None) -> Iterator[Any]:
        """Every event, or every wanted one, until it has caught up."""
        moved = time.monotonic()
        while not self.caught_up:
            before = dict(self._next)
            yield from self.read(0.1, wanted)
            if self._next != before:
                moved = time.monotonic()
            elif time.monotonic() - moved > 3 * self._cluster.timeout:
                raise Unavailable(f"the Kafka broker stopped sending {', '.join(self._events)}")

    def catch_up(self) -> Iterator[Any]:
        """Every event that was published before this call, and has not been read."""
        ends = self._cluster.ends(self._topics)
        self._goal = {partition: ends[partition] for partition in self._goal}
        return self.drain()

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
            saved = {position_key((each.topic, each.partition)): each.offset for each in committed}
        starts = {}
        for partition, first in beginnings.items():
            offset = saved.get(position_key(partition), first)
            starts[partition] = offset if first <= offset <= self._goal[partition] else first
        return starts

    def _raise_errors(self) -> None:
        """Each error leaves the batch first, so that the records beside it are still read."""
        for message in self._unread:
            if (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
                self._unread = [each for each in self._unread if each is not message]
                raise_if_permanent(error)

    def _advance(self, message: Message) -> None:
        partition, offset = _partition_of(message), message.offset() or 0
        if message.error():  # The partition's end. Only this says that we are past a transaction's closing marker.
            self._next[partition] = max(offset, self._next[partition])
        else:
            self._next[partition] = offset + 1

    def _decode(self, message: Message) -> Any:
        topic, partition = _partition_of(message)
        try:
            return self._wire.decode(message.value(), self._events[topic])
        except BadRecord as error:
            where = f"{topic}/{partition}/{message.offset()}"
            if self._strict and error.fault == "unknown_schema":
                raise BadRecord(error.fault, f"cannot read {where}: {error}") from error
            log.warning("skipped the record %s as %s", where, error.fault)
            return None
