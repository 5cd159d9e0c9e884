"""A stage turns a batch of records into what each of them leads to. It never touches a consumer or a producer."""

import logging
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Protocol, get_args

from covertrace.schemas.base import InputError
from covertrace.schemas.codec import BadRecord
from covertrace.schemas.dead_letters import DeadLetter, Fault
from covertrace.streams import metrics
from covertrace.streams.errors import Unavailable
from covertrace.streams.validation import MAX_ID
from covertrace.streams.wire.framing import Output, Wire

log = logging.getLogger(__name__)

_KEPT_VALUE_BYTES = 512 * 1024
_KEPT_KEY_BYTES = 1024
_DEAD_LETTERS = {fault: metrics.dead_letters.labels(fault) for fault in get_args(Fault)}


class Consumed(Protocol):
    """A record, as confluent-kafka hands it over."""

    def topic(self) -> str: ...
    def partition(self) -> int: ...
    def offset(self) -> int: ...
    def key(self) -> bytes | None: ...
    def value(self) -> bytes | None: ...


Outputs = Sequence[Output]
# It yields once for each record, in order. It raises Unavailable to be given the rest of the batch again;
# any other error stops the agent, with nothing committed past the last record that was done.
Stage = Callable[[Sequence[Consumed]], Iterator[Outputs]]


def one_by_one(
    batch: Sequence[Consumed], handle: Callable[[Consumed], Outputs], wire: Wire, agent: metrics.Agent
) -> Iterator[Outputs]:
    """Handle each record. A record that is bad input becomes a dead letter, and costs only itself."""
    for record in batch:
        try:
            outputs = handle(record)
        except Unavailable:
            raise
        except InputError as error:
            outputs = [wire.output(dead_letter(record, agent, error))]
        yield outputs


def in_a_burst(outputs: Iterator[Outputs]) -> Iterator[Outputs]:
    """Where every record is quick: finish the batch first, so that its outputs reach the broker together."""
    done: list[Outputs] = []
    try:
        done.extend(outputs)
    finally:
        yield from done


def dead_letter(record: Consumed, agent: metrics.Agent, error: InputError) -> DeadLetter:
    """Count and log a bad record. The cause may quote it, so that goes only into the dead letter."""
    key, value = record.key(), record.value()
    letter = DeadLetter(
        topic=record.topic(),
        partition=record.partition(),
        offset=record.offset(),
        agent=agent,
        fault=error.fault if isinstance(error, BadRecord) else "invalid",
        message=str(error)[:1000],
        failed_at=datetime.now(UTC),
        key=key and key[:_KEPT_KEY_BYTES],
        value=value and value[:_KEPT_VALUE_BYTES],
        truncated=len(value or b"") > _KEPT_VALUE_BYTES,
    )
    _DEAD_LETTERS[letter.fault].inc()
    where = {"topic": letter.topic, "partition": letter.partition, "offset": letter.offset, "fault": letter.fault}
    log.warning("dead letter", extra=where | {"request_id": (key or b"")[:MAX_ID].decode(errors="replace")})
    return letter
