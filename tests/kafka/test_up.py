"""The Kafka node in which `up` keeps users' data."""

import gzip
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from covertrace.local.broker import LocalBroker
from covertrace.local.kafka import KafkaNode
from covertrace.local.pipeline import persistent
from covertrace.models.home import home
from covertrace.schemas.base import InputError
from covertrace.streams.agents import assembly
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.provisioning import misfits
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from tests.streams.fakes import OverlapRetriever, make_request
from tests.streams.fixtures import events, eventually, fresh_settings, in_threads, scorer_with

# Written by release 0.1.0, with a retention of 100 years. It holds five answers, a dead letter, a correction of E0601,
# one of V5261 that was rolled back, and the requests "pending" and "corrected", which no agent has seen.
OLD_TOPICS = gzip.decompress(Path(__file__).with_name("broker-0.1.0.json.gz").read_bytes())


@pytest.fixture
def old_home(tmp_path, monkeypatch):
    (tmp_path / "jars").symlink_to(home("jars"))
    monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path))
    (home("broker", "data") / "kafka.json").write_bytes(OLD_TOPICS)
    return tmp_path


def contents(client, topics):
    """Every record with its place and time, and the lag of each topic's usual group."""
    records = set()

    def note(each):
        records.add((each.topic(), each.partition(), each.offset(), each.timestamp()[1], each.key(), each.value()))

    with client.tail(*topics) as tail:
        list(tail.drain(note))
    return records, [client.cluster.lag(group, topic) for topic in topics for group in (topic, "builder")]


def test_a_home_of_the_first_release_opens_whole(old_home):
    (home("copy", "data") / "kafka.json").write_bytes(OLD_TOPICS)
    with LocalBroker(home("copy")) as broker, Client(Settings(bootstrap_servers=broker.address)) as client:
        topics = list(client.cluster.existing)
        before = contents(client, topics)
    (home("kafka-incomplete") / "left by a crash").touch()

    with persistent(Settings(), [], 0) as pipeline:
        assert contents(pipeline.client, topics) == before
        assert misfits(pipeline.client.cluster) == []
        with pytest.raises(InputError, match="already running"), persistent(Settings(), [], 0):
            pass

    with persistent(Settings(metrics_port=0), ["builder"], 0) as pipeline, ExitStack() as stack:
        client = pipeline.client
        client.publish(*events(client, Topic.corrections))
        for parts in (scorer_with(OverlapRetriever()), assembly.inference):
            stack.enter_context(in_threads(client.settings, parts))
        answers = eventually(lambda: len(found := events(client, Topic.rationales)) >= 7 and found)
        eventually(lambda: client.cluster.lag("builder", Topic.corrections) == 0)
        (later,) = client.ask([make_request("later")], 60)
    found = {each.request.request_id: each.finding.indication for each in answers}
    assert (len(answers), found["pending"], found["corrected"]) == (7, "excluded", "covered")
    assert later.finding.indication == "excluded"
    assert (old_home / "broker/data/kafka.json").read_bytes() == OLD_TOPICS
    assert not [path for path in (old_home / "kafka/data").rglob("*.log") if path.stat().st_mode & 0o077]


def test_old_data_that_is_damaged_stops_the_start_and_is_left_alone(old_home):
    (old_home / "broker/data/kafka.json").write_bytes(OLD_TOPICS[:1000])
    with pytest.raises(InputError, match="failed to parse"), persistent(Settings(), [], 0):
        pass
    assert not (old_home / "kafka").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's files")
def test_what_was_confirmed_outlives_kill_9_and_a_full_disk(tmp_path):
    with KafkaNode(tmp_path) as node:
        settings = fresh_settings(node.address, partitions=1)
        with Client(settings) as client:
            client.submit(make_request(f"a{n}") for n in range(2000))
        node.child.process.kill()
        node.child.process.wait()

        node.start()
        (segment,) = tmp_path.glob(f"data/{settings.topic_prefix}requests-0/*.log")
        with Client(settings) as client:
            assert len(events(client, Topic.requests)) == 2000
        with Client(settings.model_copy(update={"broker_timeout_seconds": 3})) as client:
            psutil.Process(node.child.process.pid).rlimit(psutil.RLIMIT_FSIZE, (segment.stat().st_size + 10,) * 2)
            with pytest.raises(Unavailable):
                client.submit([make_request("refused")])
        node.child.process.wait(60)
        with pytest.raises(InputError, match="Kafka node"):
            node.child.check()

        node.start()
        with Client(settings) as client:
            assert len(events(client, Topic.requests)) == 2000
