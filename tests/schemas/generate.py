"""Write the .avsc files, and store an example of each: `python -m tests.schemas.generate`.

A schema that has changed is kept in schemas/avro/earlier/, so that its records stay readable. With `--forget`,
earlier schemas and their examples are dropped, which is right only while nobody has stored such a record.
"""

import json
import shutil
import sys
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal, get_args, get_origin

import msgspec

from covertrace.schemas import codec
from covertrace.schemas.avro_types import schema_of
from covertrace.schemas.events import EVENTS

EXAMPLES = Path(__file__).parent / "examples"
EARLIER = codec.SCHEMA_FILES / "earlier"
VALUES = {
    bool: True,
    int: 7,
    float: 0.1,
    bytes: b"\x00\xff",
    date: date(2026, 3, 4),
    datetime: datetime(2026, 3, 4, 5, 6, 7, 8, tzinfo=UTC),
}


def example(hint, name=""):
    """A value of the type with every field filled."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return arguments[-1]
    if origin is tuple:
        return (example(arguments[0], name),)
    if origin is dict:
        return {name: example(arguments[1], name)}
    if origin is not None:
        return example(arguments[0], name)
    if issubclass(hint, msgspec.Struct):
        return hint(**{field.name: example(field.type, field.name) for field in msgspec.structs.fields(hint)})
    return VALUES.get(hint, f"{name} é")


def generate(event):
    schema, path = schema_of(event), codec.SCHEMA_FILES / f"{event.__name__}.avsc"
    if path.exists() and (old := codec.schema_id(json.loads(path.read_text()))) != codec.schema_id(schema):
        EARLIER.mkdir(exist_ok=True)
        path.rename(EARLIER / f"{event.__name__}.{old}.avsc")
    path.write_text(json.dumps(schema, indent=2) + "\n")
    stored = EXAMPLES / f"{event.__name__}.{codec.schema_id(schema)}.json"
    value = example(event)
    stored.write_bytes(msgspec.json.encode({"hex": codec.encode(value).hex(), "means": value}) + b"\n")


if __name__ == "__main__":
    for folder in (codec.SCHEMA_FILES, EXAMPLES):
        if "--forget" in sys.argv:
            shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
    for each in EVENTS:
        generate(each)
