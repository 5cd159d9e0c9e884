"""How events are framed on topics: Avro single-object, or the registry's framing when one is configured."""

from typing import NamedTuple, TypeVar

from covertrace.schemas import codec
from covertrace.schemas.answers import Answer
from covertrace.schemas.avro_types import Schema
from covertrace.schemas.base import Record
from covertrace.schemas.codec import BadRecord
from covertrace.schemas.requests import Passages, Request
from covertrace.streams.settings import REGISTRY, Settings
from covertrace.streams.topics import HOMES, LAYOUTS, Topic
from covertrace.streams.wire.answers import read_answer
from covertrace.streams.wire.json_requests import is_json, read_json

R = TypeVar("R", bound=Record)
Output = tuple[str, bytes, bytes]  # A topic's full name, a key and a value.

MAX_REQUEST_BYTES = 64 * 1024
_REGISTRY_MARKER = b"\x00"
_REGISTRY_HEADER_SIZE = 5


class Scored(NamedTuple):
    """Passages, with the request's Avro `body`. The ranking, which many requests share, is still encoded."""

    request: Request
    body: bytes
    plan_version: str
    ranking: bytes


class _Opening(Record, frozen=True):
    """The fields of Passages that come before the ranking."""

    request: Request
    plan_version: str


class Wire:
    """Writes one framing, and reads every framing that it can."""

    def __init__(self, settings: Settings) -> None:
        self._prefix = settings.topic_prefix
        self._openings: dict[Topic, tuple[str, bytes]] = {}
        self._writers: dict[tuple[bytes, type[Record]], Schema | None] = {}
        self._registry = None
        if settings.schema_registry:
            from covertrace.streams.wire.registry import Registry  # Its imports take a quarter of a second.

            self._registry = Registry(settings)

    def output(self, event: Record, topic: Topic | None = None) -> Output:
        """An event, ready to send to a topic: by default, the first that holds its type."""
        topic = topic or HOMES[type(event)]
        return self.framed(topic, LAYOUTS[topic].key_of(event), codec.body(event))

    def framed(self, topic: Topic, key: bytes, body: bytes) -> Output:
        """The Avro body of one of the topic's events, ready to send."""
        name, header = self._openings.get(topic) or self._open(topic)
        return name, key, header + body

    def decode(self, value: bytes | None, event: type[R]) -> R:
        """The event that a record holds."""
        body, writer = self._unframe(value, event)
        if writer is None and issubclass(event, Answer):
            return read_answer(body, event)
        return codec.read_whole(body, event, writer)

    def request(self, value: bytes | None) -> tuple[Request, bytes | None]:
        """A request in Avro or JSON, with its body if that is already as we would write it."""
        if value and len(value) > MAX_REQUEST_BYTES:
            raise BadRecord("invalid", f"a request may take {MAX_REQUEST_BYTES} bytes; this one takes {len(value)}")
        if value and is_json(value):
            return read_json(value), None
        if value and not value.startswith((codec.MARKER, _REGISTRY_MARKER)):
            raise BadRecord("unreadable", "the value is neither one JSON object in UTF-8 nor Avro with a header")
        body, writer = self._unframe(value, Request)
        return codec.read_whole(body, Request, writer), body if writer is None else None

    def passages(self, value: bytes | None) -> Scored:
        body, writer = self._unframe(value, Passages)
        if writer is not None:
            body = codec.body(codec.read_whole(body, Passages, writer))
        opening, size = codec.read(body, _Opening)
        request_size = size - len(codec.string(opening.plan_version))
        return Scored(opening.request, body[:request_size], opening.plan_version, body[size:])

    def _open(self, topic: Topic) -> tuple[str, bytes]:
        name, event = self._prefix + topic, LAYOUTS[topic].event
        if self._registry:
            header = _REGISTRY_MARKER + self._registry.id_of(name, event).to_bytes(4, "big")
        else:
            header = codec.header(event)
        self._openings[topic] = name, header
        return name, header

    def _unframe(self, value: bytes | None, event: type[Record]) -> tuple[bytes, Schema | None]:
        if not value:
            raise BadRecord("unreadable", "the record has no value")
        size = _REGISTRY_HEADER_SIZE if value.startswith(_REGISTRY_MARKER) else codec.HEADER_SIZE
        key = value[:size], event
        if key not in self._writers:
            self._writers[key] = self._writer_of(*key)
        return value[size:], self._writers[key]

    def _writer_of(self, header: bytes, event: type[Record]) -> Schema | None:
        if not header.startswith(_REGISTRY_MARKER) or len(header) < _REGISTRY_HEADER_SIZE:
            return codec.writer_of(header, event)
        if self._registry is None:
            raise BadRecord("unknown_schema", f"the value is framed for a schema registry; set {REGISTRY}URL")
        return self._registry.writer_of(int.from_bytes(header[1:], "big"), event)
