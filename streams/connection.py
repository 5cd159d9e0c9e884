"""The plain reading and writing of events that apps and agents share."""

import threading
from collections.abc import Iterable

from covertrace.schemas.base import Record
from covertrace.streams.cluster import Cluster
from covertrace.streams.errors import Unavailable
from covertrace.streams.sender import Sender, unconfirmed
from covertrace.streams.settings import Settings
from covertrace.streams.tail import Start, Tail
from covertrace.streams.topics import HOMES, Topic
from covertrace.streams.wire import Output, Wire


class Connection:
    """A broker, and the framing in use there. Threads may share one."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.wire = Wire(settings)
        self.cluster = Cluster(settings)
        self._sender: Sender | None = None
        self._sending = threading.Lock()

    def publish(self, *events: Record) -> None:
        """Send each event to its topic, and return once the broker has them all."""
        self.deliver([self.wire.output(event) for event in events], {HOMES[type(event)] for event in events})

    def deliver(self, outputs: Iterable[Output], topics: Iterable[Topic]) -> None:
        """Send records to some of `topics`, and return once the broker has them all."""
        for topic in topics:
            self.cluster.partitions(topic)
        with self._sending, self.cluster.asking("send records"):
            sender, self._sender = self._sender or Sender(self.cluster), None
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
        return Tail(self.cluster, self.wire, topics, start, group)
