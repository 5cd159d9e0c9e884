"""Confluent Schema Registry: ids for our schemas, and the schemas behind other producers' ids."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka.schema_registry import Schema as Registered
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError
from fastavro import parse_schema

from covertrace.schemas.avro_types import Schema, schema_of
from covertrace.schemas.base import InputError, Record
from covertrace.schemas.codec import BadRecord, schema_id
from covertrace.streams.errors import Unavailable
from covertrace.streams.settings import REGISTRY, Settings

_NOT_FOUND = (40401, 40403)  # No such subject, and no such schema.
_LARGEST_ID = 2**31 - 1  # Past Java's int the registry answers with a bare 404, which we would try again for good.
_NUMERIC = ("timeout", "capacity", "retries", ".sec", ".ms")  # How the names of the client's numeric properties end.
_QUOTES_NO_VALUE = ("Unrecognized properties", "Missing required")
_REFUSALS = {
    401: "our credentials are missing or wrong",
    403: "our user is not allowed to",
    409: "the subject's compatibility level refuses it",
}


class Registry:
    """Only "there is no such schema" is a record's fault. Any other failure is the registry's, and is tried again."""

    def __init__(self, settings: Settings) -> None:
        self._register = settings.register_schemas
        given = {name: value.get_secret_value() for name, value in settings.schema_registry.items()}
        try:
            numbers = {name: float(value) for name, value in given.items() if name.endswith(_NUMERIC)}
            self._client = SchemaRegistryClient({"timeout": settings.broker_timeout_seconds} | given | numbers)
        except (ValueError, TypeError, OSError) as error:
            cause = str(error) if str(error).startswith(_QUOTES_NO_VALUE) else type(error).__name__
            raise InputError(f"a {REGISTRY}* setting is wrong ({cause})") from None

    def id_of(self, topic: str, event: type[Record]) -> int:
        """The id of the event's schema under the topic's subject."""
        subject, schema = f"{topic}-value", Registered(json.dumps(schema_of(event)), "AVRO")
        missing = Unavailable(f"{event.__name__}.avsc is not registered under {subject}")
        with _asking(f"{'register' if self._register else 'look up'} our schema under {subject}", missing):
            if self._register:
                return int(self._client.register_schema(subject, schema))
            return int(self._client.lookup_schema(subject, schema).schema_id or 0)

    def writer_of(self, number: int, event: type[Record]) -> Schema | None:
        """The schema with this id, or None when it is today's schema of the event."""
        missing = BadRecord("unknown_schema", f"the registry has no schema {number}")
        if number > _LARGEST_ID:
            raise missing
        with _asking(f"fetch schema {number}", missing):
            registered = self._client.get_schema(number)
        try:
            schema = json.loads(registered.schema_str or "")
            return None if _meaning(schema) == _meaning(schema_of(event)) else parse_schema(schema)
        except Exception as error:  # fastavro raises many kinds.
            raise BadRecord("unknown_schema", f"schema {number} is not an Avro schema that stands alone") from error


def _meaning(schema: Schema) -> tuple[str, list[str]]:
    """A fingerprint leaves out logical types, so it cannot tell milliseconds from microseconds."""
    return schema_id(schema), re.findall(r'"logicalType": "(.*?)"', json.dumps(schema))


@contextmanager
def _asking(what: str, missing: InputError) -> Iterator[None]:
    try:
        yield
    except SchemaRegistryError as error:
        if error.error_code in _NOT_FOUND:
            raise missing from error
        cause = _REFUSALS.get(error.http_status_code, "it failed")
        status = f"HTTP {error.http_status_code}, code {error.error_code}"
        raise Unavailable(f"cannot {what} in the schema registry: {cause} ({status})") from error
    except Exception as error:  # Its HTTP library's errors can quote the address, and so a password.
        raise Unavailable(f"cannot reach the schema registry ({type(error).__name__})") from None
