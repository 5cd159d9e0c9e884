"""The plain reading and writing of events that apps and agents share."""

import threading
from collections.abc import Sequence

from covertrace.schemas.base import Record
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.cluster import Cluster
from covertrace.streams.kafka.config import PROMPT_PRODUCER
from covertrace.streams.kafka.sender import Sender, unconfirmed
from covertrace.streams.kafka.tail import Start, Tail
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from covertrace.streams.wire.framing import Output, Wire


class Connection:
    """A broker, and the framing in use there. Threads may share one.

    A record in an unknown schema is skipped, so that it cannot stop a service. A `strict` connection fails at it, so
    that a command never passes off a part as the whole.
    """

    def __init__(self, settings: Settings, *, strict: bool = False) -> None:
        self.settings, self._strict = settings, strict
        self.wire = Wire(settings)
        self.cluster = Cluster(settings)
        self._sender: Sender | None = None
        self._sending = threading.Lock()

    def publish(self, *events: Record) -> None:
        """Send each event to its topic, and return once the broker has them all."""
        self.deliver([self.wire.output(event) for event in events])

    def deliver(self, outputs: Sequence[Output]) -> None:
        """Send records to our topics, and return once the broker has them all."""
        for name in {name for name, _, _ in outputs}:
            self.cluster.partitions(Topic(name.removeprefix(self.settings.topic_prefix)))
        with self._sending, self.cluster.asking("send records"):
            sender, self._sender = self._sender or Sender(self.cluster, PROMPT_PRODUCER), None
            try:
                sender.send(outputs, self.cluster.timeout)
                if not sender.flushed(self.cluster.timeout):
                    raise unconfirmed(self.cluster)
            except Unavailable:
                sender.abandon()
                raise
            self._sender = sender

    def tail(self, *topics: Topic, start: Start = "beginning", group: str = "reader") -> Tail:
        """Follow topics from their beginning, their end, or saved positions."""
        return Tail(self.cluster, self.wire, topics, start, group, strict=self._strict)
