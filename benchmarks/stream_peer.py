"""One of our request-path stages on another library, as started by stream_agents. It imports nothing of ours.

Each peer looks its answer up in a dict, and is spared our validation, choice of plan version, eviction and metrics.
"whole" decodes and encodes each event with fastavro, as a stream app usually does. "joined" borrows a trick of ours:
it decodes only the request, and joins the output from bytes that are already encoded.
"""

import hashlib
import json
import sys
import time
from io import BytesIO
from itertools import cycle
from pathlib import Path

from fastavro import parse_schema, schemaless_reader, schemaless_writer

JOB = json.loads(Path(sys.argv[2]).read_text())
SCHEMAS = {name: parse_schema(schema) for name, schema in JOB["schemas"].items()}
INFERENCE = JOB["agent"] == "inference"


def unpack(topic, name, value, ending):
    value = bytes.fromhex(value)
    return (
        topic,
        value[:10],
        bytes.fromhex(ending),
        SCHEMAS[name],
        schemaless_reader(BytesIO(value[10:]), SCHEMAS[name]),
    )


KNOWN = {(code, description): unpack(*output) for code, description, *output in JOB["known"]}
TOPICS = {known[0] for known in KNOWN.values()}


def long(number):
    number, encoded = number << 1, bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def answer_id(request, ending):
    return hashlib.sha256(request["request_id"].encode() + ending[:100]).hexdigest()[:24]


def whole(value):
    given = schemaless_reader(BytesIO(value[10:]), SCHEMAS["Passages" if INFERENCE else "Request"])
    request = given["request"] if INFERENCE else given
    topic, header, ending, schema, fields = KNOWN[request["code"], request["description"]]
    own = {"answer_id": answer_id(request, ending), "answered_at": int(time.time() * 1e6)} if INFERENCE else {}
    stream = BytesIO()
    schemaless_writer(stream, schema, fields | own | {"request": request})
    return topic, header + stream.getvalue()


def joined(value):
    stream = BytesIO(value[10:])
    request = schemaless_reader(stream, SCHEMAS["Request"])
    topic, header, ending, _, _ = KNOWN[request["code"], request["description"]]
    if INFERENCE:
        header += long(24) + answer_id(request, ending).encode() + long(int(time.time() * 1e6))
    return topic, header + value[10 : 10 + stream.tell()] + ending


def copied(value):
    """No stage at all: an output of the right size, for the cost of Kafka alone."""
    topic, header, ending, _, _ = next(ROUND)
    return topic, header + value[10:100] + ending


ROUND = cycle(KNOWN.values())
stage = {"whole": whole, "joined": joined, "copied": copied}[JOB["style"]]


def bare():
    from confluent_kafka import Consumer, Producer

    consumer = Consumer(JOB["consumer"] | {"bootstrap.servers": JOB["broker"], "group.id": "peer"})
    producer = Producer(JOB["producer"] | {"bootstrap.servers": JOB["broker"]})
    consumer.subscribe([JOB["source"]])
    while True:
        for message in consumer.consume(1000, 0.05):
            topic, value = stage(message.value())
            while True:
                try:
                    producer.produce(topic, value, message.key())
                    break
                except BufferError:
                    producer.poll(0.05)
        producer.poll(0)


def quix():
    from quixstreams import Application
    from quixstreams.models import Serializer

    class Second(Serializer):
        def __call__(self, value, ctx):
            return value[1]

    app = Application(
        JOB["broker"],
        consumer_group="peer",
        auto_offset_reset="earliest",
        auto_create_topics=False,
        consumer_extra_config=JOB["consumer"],
        producer_extra_config=JOB["producer"],
        loglevel=None,
    )
    outputs = {name: app.topic(name, value_serializer=Second()) for name in TOPICS}
    frame = app.dataframe(app.topic(JOB["source"], value_deserializer="bytes")).apply(stage)
    frame.to_topic(lambda value, key, timestamp, headers: outputs[value[0]])
    app.run()


def faust():
    import faust

    app = faust.App(
        "peer",
        broker=f"kafka://{JOB['broker']}",
        key_serializer="raw",
        value_serializer="raw",
        producer_compression_type="lz4",
        producer_linger=0.005,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
        datadir=Path(sys.argv[2]).parent,
    )

    @app.agent(app.topic(JOB["source"]))
    async def work(stream):
        async for events in stream.take_events(1000, within=0.05):
            for event in events:
                topic, value = stage(event.value)
                await app.producer.send(topic, event.key, value, None, None, None)

    faust.Worker(app, quiet=True, loglevel="error").execute_from_commandline()


{"bare": bare, "quix": quix, "faust": faust}[sys.argv[1]]()
