import json
from io import BytesIO

import fastavro
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covertrace.schemas import codec
from covertrace.schemas.answers import Finding
from covertrace.schemas.avro_types import schema_of
from covertrace.schemas.base import Record
from covertrace.schemas.events import EVENTS
from covertrace.schemas.requests import Passages, Request
from tests.schemas.generate import EXAMPLES, example

REGENERATE = "run `python -m tests.schemas.generate`"
BY_NAME = {event.__name__: event for event in EVENTS}


@pytest.mark.parametrize("event", EVENTS)
def test_the_avsc_files_have_not_drifted(event):
    schema = schema_of(event)
    assert json.loads((codec.SCHEMA_FILES / f"{event.__name__}.avsc").read_text()) == schema, REGENERATE
    assert (EXAMPLES / f"{event.__name__}.{codec.schema_id(schema)}.json").exists(), REGENERATE


def test_no_avsc_file_is_left_over():
    assert {path.stem for path in codec.SCHEMA_FILES.glob("*.avsc")} == set(BY_NAME)


@pytest.mark.parametrize("event", EVENTS)
def test_an_event_survives_encoding(event):
    assert codec.decode(codec.encode(example(event)), event) == example(event)


def agrees(stored, read):
    """Whether every field that both versions have reads as it was written."""
    if isinstance(stored, dict):
        return all(agrees(stored[name], read[name]) for name in stored.keys() & read.keys())
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(agrees, stored, read))
    return stored == read


@pytest.mark.parametrize("path", sorted(EXAMPLES.iterdir()), ids=lambda path: path.stem)
def test_every_stored_example_still_reads(path):
    stored = json.loads(path.read_bytes())
    read = codec.decode(bytes.fromhex(stored["hex"]), BY_NAME[path.name.split(".")[0]])
    assert agrees(stored["means"], json.loads(msgspec.json.encode(read)))


def written_by(schema, fields):
    """What a producer that has only an .avsc file would send."""
    stream = BytesIO()
    fastavro.schemaless_writer(stream, schema, fields)
    return b"\xc3\x01" + bytes.fromhex(codec.schema_id(schema)) + stream.getvalue()


def test_a_producer_needs_only_the_avsc_file():
    fields = {"request_id": "r", "plan_id": "gold", "code": "00170"}
    schema = json.loads((codec.SCHEMA_FILES / "Request.avsc").read_text())
    assert codec.decode(written_by(schema, fields), Request) == Request(**fields)


def test_fingerprints_are_in_the_byte_order_of_the_avro_specification():
    assert int.from_bytes(bytes.fromhex(codec.schema_id("null")), "little") == 7195948357588979594


def test_an_earlier_schema_is_read_and_an_incompatible_one_is_not(tmp_path, monkeypatch):
    class Note(Record, frozen=True):
        text: str
        pages: int = 3

    compatible = schema_of(Note) | {"fields": [{"name": "gone", "type": "long"}, {"name": "text", "type": "string"}]}
    incompatible = schema_of(Note) | {"fields": [{"name": "gone", "type": "long"}]}
    (tmp_path / "earlier").mkdir()
    for number, schema in enumerate((compatible, incompatible)):
        (tmp_path / "earlier" / f"Note.{number}.avsc").write_text(json.dumps(schema))
    monkeypatch.setattr(codec, "SCHEMA_FILES", tmp_path)

    assert codec.decode(written_by(compatible, {"gone": 1, "text": "a"}), Note) == Note("a", 3)
    with pytest.raises(codec.BadRecord):
        codec.decode(written_by(incompatible, {"gone": 1}), Note)


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"", "unreadable"),
        (b"\xff\xfe", "unreadable"),
        (codec.encode(example(Request))[:-3], "unreadable"),
        (codec.encode(example(Request)) + b"x", "unreadable"),
        (codec.encode(example(Passages)), "unknown_schema"),
    ],
)
def test_bad_bytes_are_named(data, fault):
    with pytest.raises(codec.BadRecord) as raised:
        codec.decode(data, Request)
    assert raised.value.fault == fault


@given(st.integers(0, 100), st.binary(max_size=12))
def test_damage_is_a_bad_record_or_still_a_request(place, noise):
    good = codec.encode(example(Request))
    try:
        assert isinstance(codec.decode(good[:place] + noise + good[place + 1 :], Request), Request)
    except codec.BadRecord as error:
        assert error.fault in ("unreadable", "unknown_schema")


@given(st.text(), st.integers(0, 2**63 - 1))
def test_bodies_can_be_joined(text, number):
    class Pair(Record, frozen=True):
        text: str
        number: int

    assert codec.string(text) + codec.long(number) == codec.body(Pair(text, number))


def test_a_changed_finding_does_not_keep_the_old_ones_bytes():
    finding = Finding(indication="covered", summary="")
    assert finding.avro_body is finding.avro_body
    changed = msgspec.structs.replace(finding, indication="excluded")
    assert codec.read_whole(changed.avro_body, Finding) == changed
