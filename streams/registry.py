"""Confluent Schema Registry: ids for our schemas, and the schemas behind other producers' ids."""

import json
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
from covertrace.streams.settings import Settings

_SCHEMA_NOT_FOUND = 40403


class Registry:
    """Only "there is no such schema" is a record's fault. Any other failure is the registry's, and is tried again."""

    def __init__(self, settings: Settings) -> None:
        self._register = settings.register_schemas
        given = {name: value.get_secret_value() for name, value in settings.schema_registry.items()}
        numbers = {name: int(value) for name, value in given.items() if value.isdigit()}
        try:
            self._client = SchemaRegistryClient({"timeout": settings.broker_timeout_seconds} | given | numbers)
        except (ValueError, TypeError, OSError) as error:
            raise InputError(f"a COVERTRACE_SCHEMA_REGISTRY_* setting is wrong ({type(error).__name__})") from None

    def id_of(self, topic: str, event: type[Record]) -> int:
        """The id of the event's schema under the topic's subject."""
        subject, schema = f"{topic}-value", Registered(json.dumps(schema_of(event)), "AVRO")
        with _asking(missing=Unavailable(f"our schema is not registered under {subject}")):
            if self._register:
                return int(self._client.register_schema(subject, schema))
            return int(self._client.lookup_schema(subject, schema).schema_id or 0)

    def writer_of(self, number: int, event: type[Record]) -> Schema | None:
        """The schema with this id, or None when it is today's schema of the event."""
        with _asking(missing=BadRecord("unknown_schema", f"the registry has no schema {number}")):
            registered = self._client.get_schema(number)
        try:
            schema = json.loads(registered.schema_str or "")
            return None if schema_id(schema) == schema_id(schema_of(event)) else parse_schema(schema)
        except Exception as error:  # fastavro raises many kinds.
            raise BadRecord("unknown_schema", f"schema {number} is not an Avro schema that stands alone") from error


@contextmanager
def _asking(missing: InputError) -> Iterator[None]:
    try:
        yield
    except SchemaRegistryError as error:
        if error.error_code == _SCHEMA_NOT_FOUND:
            raise missing from error
        status = f"HTTP {error.http_status_code}, code {error.error_code}"
        raise Unavailable(f"the schema registry refused a request ({status})") from error
    except Exception as error:  # Its HTTP library's errors can quote the address, and so a password.
        raise Unavailable(f"cannot reach the schema registry ({type(error).__name__})") from None
