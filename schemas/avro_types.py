"""The Avro schema of a typed event, derived from its fields so that the two cannot drift apart."""

import inspect
import sys
from datetime import date, datetime
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import msgspec

from covertrace.schemas.base import Record

Schema = Any

_PACKAGE = "covertrace.schemas."
_SIMPLE: dict[object, Schema] = {
    NoneType: "null",
    bool: "boolean",
    int: "long",
    float: "double",
    str: "string",
    bytes: "bytes",
    date: {"type": "int", "logicalType": "date"},
    datetime: {"type": "long", "logicalType": "timestamp-micros"},
}


def schema_of(event: type[Record]) -> Schema:
    """A schema that stands alone: each named type is written out where it first appears."""
    return {"namespace": "covertrace", **_record(event, set())}


def _record(record: type[Record], named: set[str]) -> Schema:
    if record.__name__ in named:
        return record.__name__
    named.add(record.__name__)
    return {
        "type": "record",
        "name": record.__name__,
        "doc": " ".join((inspect.getdoc(record) or "").split()),
        "fields": [_field(record, field, named) for field in msgspec.structs.fields(record)],
    }


def _field(record: type[Record], field: msgspec.structs.FieldInfo, named: set[str]) -> Schema:
    schema = _type(field.type, record.__name__ + field.name.title().replace("_", ""), named)
    if field.required:
        return {"name": field.encode_name, "type": schema}
    default = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    if isinstance(schema, list) and default is not None:
        schema.reverse()  # A union's default must be of its first type.
    return {"name": field.encode_name, "type": schema, "default": msgspec.json.decode(msgspec.json.encode(default))}


def _type(hint: Any, place: str, named: set[str]) -> Schema:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return _enum(hint, place, named)
    if origin in (Union, UnionType):
        return [_type(member, place, named) for member in sorted(arguments, key=lambda member: member is not NoneType)]
    if origin is tuple and arguments[1:] == (...,):
        return {"type": "array", "items": _type(arguments[0], place, named)}
    if origin is dict and arguments[0] is str:
        return {"type": "map", "values": _type(arguments[1], place, named)}
    if hint in _SIMPLE:
        return _SIMPLE[hint]
    if origin is None and issubclass(hint, Record):
        return _record(hint, named)
    raise TypeError(f"{place}: {hint} has no Avro type")


def _enum(hint: Any, place: str, named: set[str]) -> Schema:
    """An enum takes the name of its alias, such as Indication, or else of the field that spells it out."""
    # Another thread may be importing, and only a dict's own copy() is safe from that.
    spaces = [vars(module).copy() for name, module in sys.modules.copy().items() if name.startswith(_PACKAGE)]
    name = next((name for space in spaces for name, value in space.items() if value is hint), place)
    if name in named:
        return name
    named.add(name)
    return {"type": "enum", "name": name, "symbols": list(get_args(hint))}
