"""Java's own Kafka and Avro libraries, and a real schema registry."""

import json
import os
import tarfile
from pathlib import Path

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer

from covertrace.local import processes
from covertrace.local.java import classpath
from covertrace.local.kafka import JARS
from covertrace.local.ports import HOST, await_listening, free_port
from covertrace.schemas import codec
from covertrace.schemas.answers import answer_id
from covertrace.streams.replay import dead_letters
from covertrace.streams.topics import Topic
from tests.infra.programs import program, run
from tests.streams.fakes import make_plan
from tests.streams.fixtures import events, eventually, fresh_settings, send_raw
from tests.streams.test_registry import BY_TOPIC, CONTEXT, foreign_request

HERE = Path(__file__).parent


def test_a_java_program_sends_a_request_and_reads_its_answer(client, settings, agents):
    program("javac")
    client.add_plan(make_plan())
    jars = os.pathsep.join(map(classpath, (JARS, HERE / "avro.jars")))
    where = settings.bootstrap_servers, settings.topic_prefix, codec.SCHEMA_FILES
    printed = run(
        "java", "-Xmx128m", "-Dfile.encoding=UTF-8", "-cp", jars, HERE / "Asker.java", *where, encoding="utf-8"
    )
    sent_to, answered_on, answer = map(json.loads, printed.splitlines())

    (ours,) = events(client, Topic.rationales)
    assert sent_to == answered_on
    assert answer["answer_id"] == answer_id(ours.request, ours.versions)
    assert answer["request"]["description"] == "Hearing aid, naïve user"
    assert answer["finding"]["indication"] == "excluded"
    assert answer["finding"]["citations"][0]["text"] == ours.finding.citations[0].text


class TestApicurio:
    @pytest.fixture
    def url(self, tmp_path):
        with tarfile.open(classpath(HERE / "apicurio.jars")) as archive:
            archive.extractall(tmp_path, filter="data")
        port, (jar,) = free_port(), tmp_path.glob("*.jar")
        options = [f"-Dquarkus.http.host={HOST}", f"-Dquarkus.http.port={port}", "-Dquarkus.oidc.tenant-enabled=false"]
        command = [program("java"), "-Xmx256m", "-XX:TieredStopAtLevel=1", *options, "-jar", str(jar)]
        registry = processes.Child("registry", command, log=tmp_path / "registry.log", folder=tmp_path)
        try:
            await_listening(registry, port)
            yield f"http://{HOST}:{port}/apis/ccompat/v6"
        finally:
            processes.stop([registry], 0)

    @pytest.fixture
    def settings(self, broker, url):
        return fresh_settings(broker, schema_registry={"url": url}, broker_timeout_seconds=60)

    def test_events_go_through_it_and_an_id_that_it_lacks_is_a_dead_letter(self, client, agents, url):
        client.add_plan(make_plan())
        send_raw(client, Topic.requests, b"\x00\x00\x00\x10\x00abc", foreign_request(url))
        eventually(lambda: events(client, Topic.rationales))
        assert [letter.fault for letter in dead_letters(client)] == ["unknown_schema"]

        values = []
        with client.tail(Topic.rationales) as tail:
            list(tail.drain(lambda record: values.append(record.value())))
        answer = AvroDeserializer(SchemaRegistryClient({"url": url}), conf=BY_TOPIC)(values[0], CONTEXT)
        assert (answer["request"]["request_id"], answer["finding"]["indication"]) == ("r1", "excluded")
