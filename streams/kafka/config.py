"""Our defaults for librdkafka's clients. The user's properties override them."""

from typing import Any

Config = dict[str, Any]

EVERY_CLIENT: Config = {
    "client.id": "covertrace",
    "allow.auto.create.topics": False,  # A topic that a broker made by itself would not be compacted.
    "reconnect.backoff.max.ms": 2000,
}
PRODUCER: Config = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",  # Java's hash, so that one key has one partition whoever writes it.
    "compression.type": "lz4",
    "linger.ms": 5,
    "queue.buffering.max.kbytes": 32 * 1024,
    "message.timeout.ms": 0,  # Outlast an outage. Whoever flushes decides how long to wait.
}
# For a sender that someone waits on: an idempotent producer takes half a second to get its id. One request at a time
# keeps the order, and a record that a retry repeats is harmless.
PROMPT_PRODUCER: Config = PRODUCER | {"enable.idempotence": False, "acks": "all", "max.in.flight": 1}
# For a lane, whose outputs come in bursts.
LANE_PRODUCER: Config = PRODUCER | {"linger.ms": 2, "acks": "all"}
# An idempotent producer queues one request at a time, and a busy one then starves its later partitions for seconds.
# A lane's outputs may repeat and come in any order, so it can do without.
NO_STARVATION: Config = {"enable.idempotence": False, "queue.buffering.backpressure.threshold": 32}
CONSUMER: Config = {
    "auto.offset.reset": "earliest",
    "queued.max.messages.kbytes": 8 * 1024,
    "queued.min.messages": 20_000,
    "fetch.max.bytes": 4 * 1024 * 1024,
    "fetch.queue.backoff.ms": 10,
    "fetch.wait.max.ms": 100,
}
