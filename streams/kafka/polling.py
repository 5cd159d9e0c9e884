"""What every consumer of ours does with a poll."""

import logging

from confluent_kafka import Consumer, KafkaError, KafkaException, Message

from covertrace.streams.kafka.cluster import DENIED

BATCH = 1000

log = logging.getLogger(__name__)


def take(consumer: Consumer, timeout: float) -> list[Message]:
    """Wait for one message, then take what else is already here: a full batch under load, and no delay without."""
    first = consumer.poll(timeout)
    return [] if first is None else [first, *consumer.consume(BATCH - 1, 0)]


def raise_if_permanent(error: KafkaError) -> None:
    """Stop at an error that polling again will not cure. librdkafka recovers from the others by itself."""
    if error.fatal() or error.code() in (*DENIED, KafkaError._FATAL):
        raise KafkaException(error)
    log.warning("consumer error", extra={"error": error.str()})
