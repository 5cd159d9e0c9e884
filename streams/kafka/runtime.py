"""A lane: one stage on one topic. It is the one owner of poll, produce, flush and commit."""

import logging
import threading
import time
from collections.abc import Set
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, cast

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition

from covertrace.streams import metrics
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.cluster import Cluster
from covertrace.streams.kafka.config import LANE_PRODUCER, NO_STARVATION
from covertrace.streams.kafka.polling import BATCH, raise_if_permanent, take
from covertrace.streams.kafka.sender import Sender
from covertrace.streams.kafka.stages import Consumed, Stage
from covertrace.streams.topics import Topic

log = logging.getLogger(__name__)

COMMIT_SECONDS = 1.0
PATIENCE_SECONDS = 0.5  # A batch that takes longer pauses intake.
PACE_SECONDS = 0.01  # From a batch that is not full to the next: the broker's work follows batches, not records.
MAX_BACKOFF_SECONDS = 10.0


class Batch:
    """Records with the worker thread. The worker counts them off in `done` once their outputs are with the producer."""

    def __init__(self, records: list[Consumed], owned: Set[int]) -> None:
        self.records = records
        self.done = 0
        self.noted = 0
        self.partitions = {record.partition() for record in records} & owned  # A rebalance can come in mid poll.
        self.halt = threading.Event()


class Lane:
    """Runs one stage on one topic, at least once for each record.

    The stage runs on a worker thread, so that however slow it is, this one keeps polling and keeps its partitions.
    """

    def __init__(self, cluster: Cluster, topic: Topic, stage: Stage, stop: threading.Event, worker_name: str) -> None:
        self.topic = topic
        self.joined = False
        self.owned: frozenset[int] = frozenset()
        self._stage, self._stop, self._settings = stage, stop, cluster.settings
        self._name = cluster.partitions(topic)[0][0]
        # The assignor orders members by these names, so each lane of a worker gets the same partition numbers.
        names: dict[str, Any] = {"client.id": f"covertrace-{worker_name}"}
        if cluster.settings.instance_id:
            names["group.instance.id"] = cluster.settings.instance_id
        self._consumer = cluster.consumer(topic, **names)
        self._sender = Sender(cluster, LANE_PRODUCER, **NO_STARVATION)
        self._worker = ThreadPoolExecutor(1, topic)
        self._batch = Batch([], set())
        self._held: list[Message] = []
        self._reached: dict[int, int] = {}  # For each partition, the offset before which everything is done.
        self._committed: dict[int, int] = {}
        self._committed_at = time.monotonic()
        self._paused = False

    def run(self) -> None:
        """Work until told to stop, then finish the record in hand, commit and leave."""
        self._consumer.subscribe([self._name], on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._lost)
        try:
            while not self._stop.is_set():
                messages, self._held = self._held or take(self._consumer, 0.1), []
                if records := self._records(messages):
                    self._handle(Batch(records, self.owned))
                elif not messages:
                    self._pass_markers()
                self._tend()
            self._commit(self._settings.broker_timeout_seconds)
        finally:
            self._batch.halt.set()
            # Closing revokes the partitions, and must commit no more.
            self._batch, self._reached, self._committed = Batch([], set()), {}, {}
            self._worker.shutdown(wait=False)
            self._consumer.close()

    def _records(self, messages: list[Message]) -> list[Consumed]:
        records = []
        for message in messages:
            if error := message.error():
                raise_if_permanent(error)
            else:
                records.append(message)
        return cast(list[Consumed], records)

    def _handle(self, batch: Batch) -> None:
        self._batch, started = batch, time.perf_counter()
        work = self._worker.submit(self._work, batch)
        if not wait([work], PATIENCE_SECONDS).done:
            self._poll_while_paused(work)
        if work.done():
            work.result()
        self._note()
        metrics.records.labels(self.topic).inc(batch.done)
        metrics.batch_size.labels(self.topic).observe(len(batch.records))
        metrics.stage_seconds.labels(self.topic).observe(time.perf_counter() - started)
        if len(batch.records) < BATCH:  # Otherwise small bursts could come faster than the broker's disk takes them.
            self._sender.flushed(PATIENCE_SECONDS)
            time.sleep(max(0, started + PACE_SECONDS - time.perf_counter()))

    def _work(self, batch: Batch) -> None:
        send, backoff = self._sender.send, 0.1
        while True:
            try:
                for outputs in self._stage(batch.records[batch.done :]):
                    send(outputs)
                    batch.done += 1
                    if batch.halt.is_set():
                        break
                return
            except Unavailable as error:
                metrics.retries.inc()
                log.warning("will try again", extra={"topic": self.topic, "error": str(error)})
                if batch.halt.wait(backoff):
                    return
                backoff = min(2 * backoff, MAX_BACKOFF_SECONDS)

    def _poll_while_paused(self, work: Future[None]) -> None:
        self._pause(True)
        deadline = float("inf")
        while not wait([work], 0.1).done and time.monotonic() < deadline:
            if self._stop.is_set():
                self._batch.halt.set()
                deadline = min(deadline, time.monotonic() + self._settings.drain_seconds)
            if message := self._consumer.poll(0):  # From a partition that was assigned after the pause.
                self._held.append(message)
                self._pause(True)
            self._tend()
        self._pause(False)

    def _pause(self, paused: bool) -> None:
        (self._consumer.pause if paused else self._consumer.resume)(self._consumer.assignment())
        self._paused = paused
        metrics.paused.labels(self.topic).set(paused)

    def _tend(self) -> None:
        self._sender.poll()
        if time.monotonic() - self._committed_at >= COMMIT_SECONDS:
            self._commit(COMMIT_SECONDS)

    def _note(self) -> None:
        """Move the offsets of the records that are done, and whose partitions are still ours, to those to commit."""
        batch, done = self._batch, self._batch.done
        last = {record.partition(): record for record in batch.records[batch.noted : done]}
        self._reached |= {number: last[number].offset() + 1 for number in last.keys() & batch.partitions}
        batch.noted = done

    def _pass_markers(self) -> None:
        """A transaction's closing marker is never delivered, and would count as lag until the next record came."""
        for each in self._consumer.position([TopicPartition(self._name, number) for number in self._reached]):
            self._reached[each.partition] = max(each.offset, self._reached[each.partition])

    def _commit(self, timeout: float) -> None:
        """First the broker confirms every output; only then are the inputs committed."""
        self._note()
        due = self._reached.items() - self._committed.items()
        if self._sender.flushed(timeout) and due:
            offsets = [TopicPartition(self._name, *place) for place in due]
            try:
                results = self._consumer.commit(offsets=offsets, asynchronous=False)
                refusals = [result.error for result in results if result.error]
            except KafkaException as error:
                refusals = [error.args[0]]
            if refusals:
                metrics.commit_failures.inc()
                raise_if_permanent(refusals[0])
            else:
                self._committed.update(due)
        self._committed_at = time.monotonic()

    def _assigned(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self.joined = True
        self.owned |= {each.partition for each in partitions}
        log.info("assigned", extra={"topic": self.topic, "partitions": [each.partition for each in partitions]})

    def _revoked(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        if self._batch.partitions <= {each.partition for each in partitions}:
            self._batch.halt.set()  # Or its outputs could keep the flush from ever ending.
        if self._reached != self._committed or self._batch.noted < self._batch.done:
            self._commit(self._settings.broker_timeout_seconds)
        self._lost(consumer, partitions)

    def _lost(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Forget partitions that are no longer ours. Their next owner starts at the last commit."""
        gone = {each.partition for each in partitions}
        self.owned -= gone
        for number in gone:
            self._reached.pop(number, None)
            self._committed.pop(number, None)
        self._held = [message for message in self._held if message.partition() not in gone]
        self._batch.partitions -= gone
        if not self._batch.partitions:
            self._batch.halt.set()
        if self._paused:
            consumer.resume(partitions)  # A pause would outlast the rebalance, should they come back.
