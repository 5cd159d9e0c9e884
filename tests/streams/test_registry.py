"""Schema Registry framing, against a small registry of our own on loopback."""

import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from covertrace.schemas.avro_types import schema_of
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request
from covertrace.streams.replay import dead_letters
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from covertrace.streams.wire.framing import Wire
from tests.streams.fakes import HEARING_AID, make_plan, make_request
from tests.streams.fixtures import events, eventually, fresh_settings, send_raw


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        schema = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["schema"]
        if self.server.refusal:
            return self.reply(*self.server.refusal)
        self.server.schemas.append(schema)
        return self.reply(200, {"id": self.server.schemas.index(schema) + 1})

    def do_GET(self):
        number = int(self.path.split("?")[0].rsplit("/", 1)[1])
        if number >= 2**31:
            self.reply(404, {"error_code": 404, "message": "HTTP 404 Not Found"})
        elif self.server.outage(number):
            self.reply(503, {"error_code": 50003, "message": "unavailable"})
        elif number <= len(self.server.schemas):
            self.reply(200, {"schema": self.server.schemas[number - 1]})
        else:
            self.reply(404, {"error_code": 40403, "message": "no such schema"})

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.schemas, server.refusal, server.outage = [], None, lambda number: False
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def settings(broker, registry):
    return fresh_settings(broker, schema_registry={"url": registry.url, "max.retries": "0"})


def foreign_request(url):
    """From Confluent's own serializer, with a schema that has only a few of our fields."""
    schema = schema_of(Request)
    schema["fields"] = [each for each in schema["fields"] if "default" not in each or each["name"] == "description"]
    serializer = AvroSerializer(SchemaRegistryClient({"url": url}), json.dumps(schema), conf=BY_TOPIC)
    return serializer({"request_id": "r1", "plan_id": "gold"} | HEARING_AID, CONTEXT)


BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}
CONTEXT = SerializationContext("requests", MessageField.VALUE)


def test_confluents_serializers_can_write_our_requests_and_read_our_answers(client, agents, registry):
    client.add_plan(make_plan())
    send_raw(client, Topic.requests, foreign_request(registry.url))
    consumer = client.cluster.consumer("dashboard")
    consumer.subscribe([client.cluster.names[Topic.rationales]])
    value = consumer.poll(60).value()
    consumer.close()

    answer = AvroDeserializer(SchemaRegistryClient({"url": registry.url}), conf=BY_TOPIC)(value, CONTEXT)
    assert (answer["request"]["request_id"], answer["finding"]["indication"]) == ("r1", "excluded")


def test_an_outage_is_waited_out_with_no_commit_and_no_dead_letter(client, agents, registry):
    client.add_plan(make_plan())
    value, refused, mended = foreign_request(registry.url), [], threading.Event()
    theirs = int.from_bytes(value[1:5], "big")
    registry.outage = lambda number: number == theirs and not mended.is_set() and not refused.append(number)
    send_raw(client, Topic.requests, value)

    eventually(lambda: len(refused) >= 5)
    assert client.cluster.lag(Topic.requests, Topic.requests) == 1
    mended.set()
    eventually(lambda: client.cluster.lag(Topic.requests, Topic.requests) == 0)
    assert len(eventually(lambda: events(client, Topic.rationales))) == 1
    assert dead_letters(client) == []


def test_a_schema_that_the_registry_lacks_or_could_never_have_is_a_dead_letter(client, agents):
    send_raw(client, Topic.requests, b"\x00\x00\x00\x10\x00abc", b"\x00\xff\xff\xff\xffabc")
    eventually(lambda: [letter.fault for letter in dead_letters(client)] == ["unknown_schema"] * 2)


def test_a_producers_milliseconds_are_not_read_as_microseconds(registry):
    schema, now = json.dumps(schema_of(Request)).replace("-micros", "-millis"), datetime(2026, 3, 4, tzinfo=UTC)
    serializer = AvroSerializer(SchemaRegistryClient({"url": registry.url}), schema, conf=BY_TOPIC)
    value = serializer({"request_id": "r1", "plan_id": "gold", "code": "V5261", "submitted_at": now}, CONTEXT)
    request, _ = Wire(Settings(schema_registry={"url": registry.url})).request(value)
    assert request.submitted_at == now


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [(404, 40401, "Request.avsc is not registered"), (409, 409, "compatibility level"), (401, 40101, "credentials")],
)
def test_a_refusal_names_its_subject_and_cause(registry, status, code, cause):
    registry.refusal = status, {"error_code": code, "message": ""}
    wire = Wire(Settings(schema_registry={"url": registry.url}, register_schemas=status != 404))
    with pytest.raises(InputError, match=cause) as raised:
        wire.output(make_request())
    assert "covertrace.requests-value" in str(raised.value)


def test_only_numeric_settings_become_numbers_and_an_unknown_one_is_named(registry):
    token = {"credentials.source": "STATIC_TOKEN", "token": "123456", "logical.cluster": "1", "identity.pool.id": "2"}
    given = {"url": registry.url, "timeout": "2.5"} | {f"bearer.auth.{name}": value for name, value in token.items()}
    assert Wire(Settings(schema_registry=given)).output(make_request())[2].startswith(b"\x00\x00\x00\x00\x01")
    with pytest.raises(InputError, match=r"basic\.auth\.credentials\.source"):
        Wire(Settings(schema_registry={"url": registry.url, "basic.auth.credentials.source": "USER_INFO"}))


@pytest.mark.parametrize(
    ("name", "types", "cause"),
    [
        ("ClaimLine", {"plan_id": "string", "code": "string"}, "a record named Request"),
        ("Request", {"code": "string"}, "lacks the field plan_id"),
        ("Request", {"plan_id": "string", "code": "int"}, "code as int, where ours has string"),
    ],
)
def test_a_schema_that_does_not_fit_ours_is_explained(registry, name, types, cause):
    fields = [{"name": field, "type": kind} for field, kind in ({"request_id": "string"} | types).items()]
    registry.schemas.append(json.dumps({"type": "record", "name": name, "namespace": "acme", "fields": fields}))
    with pytest.raises(InputError, match=cause) as raised:
        Wire(Settings(schema_registry={"url": registry.url})).request(b"\x00\x00\x00\x00\x01" + bytes(len(fields)))
    assert raised.value.fault == "invalid"
