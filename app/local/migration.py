"""Moving what `up` of release 0.1.0 stored, in noida-db, to Kafka.

Every record keeps its partition, offset and time, since the console's database, the groups and the dead letters name
records by their offsets. Kafka's folder gets its name only once it is whole, and the old one is never written to.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from covertrace.local.broker import CLIENT_PROPERTIES, LocalBroker
from covertrace.local.kafka import KafkaNode
from covertrace.schemas.base import InputError
from covertrace.streams.kafka.cluster import Cluster
from covertrace.streams.kafka.polling import take
from covertrace.streams.settings import Settings

_PATIENCE = 120
_KEPT_SETTINGS = ("cleanup.policy", "retention.ms", "segment.ms")
_STAMPING = "message.timestamp.type"


def migrate(old: Path, new: Path, say: Callable[[str], None]) -> None:
    """Fill the folder `new` from the folder `old`, unless that has been done or there is nothing to move."""
    if not (old / "data").is_dir():
        return
    if not new.exists():
        say("Copying the earlier release's topics into Kafka.")
        staging = new.with_name(f"{new.name}-incomplete")
        shutil.rmtree(staging, ignore_errors=True)
        with TemporaryDirectory(dir=old.parent) as scratch:
            shutil.copytree(old / "data", Path(scratch, "data"))
            with LocalBroker(Path(scratch)) as source, KafkaNode(staging) as target:
                ours, theirs = _cluster(target.address, {}), _cluster(source.address, CLIENT_PROPERTIES)
                with ours.asking("copy the earlier release's topics"):
                    _copy(theirs, ours)
        staging.rename(new)
    say(f"{old} is no longer used. It holds requests, and no retention applies to it: delete it once all is well.")


def _cluster(address: str, properties: dict[str, str]) -> Cluster:
    given: dict[str, Any] = {"broker_timeout_seconds": _PATIENCE, "topic_prefix": "", "kafka": properties}
    return Cluster(Settings(bootstrap_servers=address, **given).model_copy(update={"client_properties": None}))


def _copy(source: Cluster, target: Cluster) -> None:
    topics = source.admin.list_topics(timeout=_PATIENCE).topics
    partitions = {name: len(topic.partitions) for name, topic in topics.items() if not name.startswith("__")}
    producer = target.producer()
    for name, count in partitions.items():
        resource = ConfigResource("topic", name)
        config = {key: each.value for key, each in source.admin.describe_configs([resource])[resource].result().items()}
        kept = {key: config[key] for key in _KEPT_SETTINGS if config.get(key)}
        target.admin.create_topics([NewTopic(name, count, 1, config=kept)])[name].result()
        for number in range(count):
            _copy_partition(source, producer, TopicPartition(name, number))
        if stamping := config.get(_STAMPING):  # Only now, or Kafka would have put today's time on each record.
            entry = ConfigEntry(_STAMPING, stamping, incremental_operation=AlterConfigOpType.SET)
            change = ConfigResource("topic", name, incremental_configs=[entry])
            target.admin.incremental_alter_configs([change])[change].result()
    _copy_groups(source, target, [TopicPartition(name, n) for name, count in partitions.items() for n in range(count)])


def _copy_partition(source: Cluster, producer: Producer, partition: TopicPartition) -> None:
    """Where offsets hold no record, the next record fills them. Every reader of ours puts up with a repeat."""
    confirmed = sent = 0

    def count(error: KafkaError | None, _: Message) -> None:
        nonlocal confirmed
        confirmed += error is None

    for record in _records(source, partition):
        while sent <= (record.offset() or 0):
            try:
                producer.produce(
                    partition.topic,
                    record.value(),
                    record.key(),
                    partition.partition,
                    on_delivery=count,
                    timestamp=max(0, record.timestamp()[1]),
                    headers=record.headers() or [],
                )
                sent += 1
            except BufferError:
                producer.poll(0.1)
    if producer.flush(_PATIENCE) or confirmed < sent:
        raise InputError(f"Kafka did not take all of {partition.topic}; is the disk full? Nothing has been changed")


def _records(source: Cluster, partition: TopicPartition) -> Iterator[Message]:
    with closing(source.consumer("migration", **{"enable.partition.eof": True})) as consumer:
        first, end = consumer.get_watermark_offsets(partition, _PATIENCE)
        if first == end:
            return
        consumer.assign([TopicPartition(partition.topic, partition.partition, first)])
        while messages := take(consumer, _PATIENCE):
            for message in messages:
                if (error := message.error()) and error.code() == KafkaError._PARTITION_EOF:
                    return
                if error:
                    raise KafkaException(error)
                yield message
    raise InputError(f"the earlier release's broker stopped sending {partition.topic}. Nothing has been changed")


def _copy_groups(source: Cluster, target: Cluster, partitions: list[TopicPartition]) -> None:
    for listed in source.admin.list_consumer_groups(request_timeout=_PATIENCE).result().valid:
        with closing(source.consumer(listed.group_id)) as old, closing(target.consumer(listed.group_id)) as new:
            places = [
                TopicPartition(each.topic, each.partition, min(each.offset, new.get_watermark_offsets(each)[1]))
                for each in old.committed(partitions, _PATIENCE)
                if each.offset >= 0
            ]
            if places:
                new.commit(offsets=places, asynchronous=False)
