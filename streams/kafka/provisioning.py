"""Creating the topics, and checking those that someone else has made."""

import time
from collections.abc import Iterator, Mapping

from confluent_kafka import KafkaError
from confluent_kafka.admin import ConfigResource  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from covertrace.streams.kafka.cluster import Cluster
from covertrace.streams.topics import LAYOUTS, Topic

_DAY_MS = 86_400_000
_KAFKAS_LARGEST_BATCH = 1_048_588  # Its default, which chunks and our batches count on. A broker's may be lower.


def create_topics(cluster: Cluster) -> list[Topic]:
    """Create the topics that are missing, and return them once they can be used. Those that exist are left alone."""
    missing = [topic for topic in Topic if topic not in cluster.existing]
    if not missing:
        return []
    patience = 3 * cluster.timeout
    futures = cluster.admin.create_topics([_new(cluster, topic) for topic in missing], request_timeout=patience)
    for name, future in futures.items():
        with cluster.asking(f"create {name}"):
            error = future.exception()
            if error and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise error
    deadline = time.monotonic() + patience  # Kafka's controller answers before the brokers have heard of a topic.
    cluster.refresh()
    while len(cluster.existing) < len(Topic) and time.monotonic() < deadline:
        time.sleep(0.1)
        cluster.refresh()
    cluster.ends(missing)  # It waits for their leaders.
    return missing


def replicas(cluster: Cluster) -> int:
    """The replication factor that a topic made now gets."""
    return cluster.settings.replication_factor or min(3, cluster.brokers)


def misfits(cluster: Cluster) -> list[str]:
    """A sentence for each way in which a topic is unfit for its use."""
    resources = {topic: ConfigResource("topic", cluster.names[topic]) for topic in Topic}
    with cluster.asking("read the topics' settings"):
        futures = cluster.admin.describe_configs(list(resources.values()), request_timeout=cluster.timeout)
        entries = {topic: futures[resource].result() for topic, resource in resources.items()}
    return [
        f"{cluster.names[topic]} {fault}."
        for topic, config in entries.items()
        for fault in _faults(cluster, topic, {name: entry.value for name, entry in config.items()})
    ]


def _faults(cluster: Cluster, topic: Topic, config: Mapping[str, str]) -> Iterator[str]:
    policy = config.get("cleanup.policy", "delete")
    if LAYOUTS[topic].compacted:
        if "delete" in policy:
            yield "will lose its records as they age: set cleanup.policy=compact"
        if len(cluster.partitions(topic)) > 1:
            yield "must have one partition"
    elif "compact" in policy:
        yield "can lose a record to a later one with its key, or keep health data for good: set cleanup.policy=delete"


def _new(cluster: Cluster, topic: Topic) -> NewTopic:
    name, copies = cluster.names[topic], replicas(cluster)
    config = {"min.insync.replicas": "2" if copies >= 3 else "1", "max.message.bytes": str(_KAFKAS_LARGEST_BATCH)}
    if LAYOUTS[topic].compacted:
        return NewTopic(name, 1, copies, config=config | {"cleanup.policy": "compact"})
    retention = round(cluster.settings.retention_days * _DAY_MS)
    config |= {
        "cleanup.policy": "delete",
        "retention.ms": str(retention),
        "segment.ms": str(min(retention, _DAY_MS)),  # Only whole segments expire.
        "message.timestamp.type": "LogAppendTime",  # Otherwise a producer's timestamps decide when records expire.
    }
    return NewTopic(name, cluster.settings.partitions, copies, config=config)
