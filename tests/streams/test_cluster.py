"""What a cluster does and the local broker does not: leaders move, topics appear late, and requests are refused."""

from contextlib import suppress

import pytest
from confluent_kafka import KafkaError, KafkaException, Message
from confluent_kafka.admin import ConfigResource, NewTopic

from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka import tail as tail_module
from covertrace.streams.kafka.provisioning import create_topics, misfits
from covertrace.streams.settings import Settings
from covertrace.streams.topics import Topic
from tests.streams.fakes import make_plan, make_request
from tests.streams.fixtures import events, eventually, new_prefix
from tests.streams.mock_cluster import (
    BROKERS,
    HEARTBEAT,
    JOIN_GROUP,
    LIST_OFFSETS,
    OFFSET_COMMIT,
    OFFSET_FETCH,
    PRODUCE,
)
from tests.streams.test_runtime import copied, copying, lag, lane, submit
from tests.streams.workers import Worker


@pytest.fixture
def mocked(mock_cluster):
    with Client(mock_cluster.settings(broker_timeout_seconds=8)) as client:
        yield client


def test_a_rolling_restart_fails_no_command(mock_cluster, mocked):
    for stopped, leader in zip(BROKERS, (*BROKERS[1:], BROKERS[0]), strict=True):
        mocked.cluster.ends(list(Topic))
        mock_cluster.call("broker_set_down", stopped)
        for topic in Topic:
            for name, number in mocked.cluster.partitions(topic):
                mock_cluster.call("partition_set_leader", name, number, leader)
        mocked.add_plan(make_plan(f"plan{stopped}"))
        mock_cluster.call("broker_set_up", stopped)
    assert len(mocked.catalog.plans()) == len(BROKERS)


def test_an_election_and_a_shortage_of_replicas_are_waited_out(mock_cluster, mocked):
    mock_cluster.refuse(PRODUCE, KafkaError.NOT_ENOUGH_REPLICAS, KafkaError.NOT_LEADER_FOR_PARTITION)
    mock_cluster.refuse(LIST_OFFSETS, KafkaError.OFFSET_NOT_AVAILABLE)
    mocked.submit([make_request()])
    assert len(events(mocked, Topic.requests)) == 1


def test_a_coordinator_that_moves_while_the_lag_is_measured_does_not_crash_us(mock_cluster, mocked):
    submit(mocked, 1)
    mock_cluster.refuse(OFFSET_FETCH, KafkaError.NOT_COORDINATOR)
    with suppress(Unavailable):
        lag(mocked)
    assert lag(mocked) == 1


@pytest.mark.parametrize(
    ("api", "code", "cause"),
    [
        (PRODUCE, KafkaError.TOPIC_AUTHORIZATION_FAILED, "chunks: Broker: Topic authorization failed"),
        (PRODUCE, KafkaError.MSG_SIZE_TOO_LARGE, "chunks: Broker: Message size too large"),
        (LIST_OFFSETS, KafkaError.TOPIC_AUTHORIZATION_FAILED, "Topic authorization failed"),
    ],
)
def test_a_refusal_is_named_and_publishes_nothing(mock_cluster, mocked, api, code, cause):
    mock_cluster.refuse(api, code)
    with pytest.raises(Unavailable, match=cause):
        mocked.add_plan(make_plan())
    assert events(mocked, Topic.plans) == []


def test_a_lane_that_may_not_join_its_group_stops(mock_cluster, mocked):
    mock_cluster.refuse(JOIN_GROUP, KafkaError.GROUP_AUTHORIZATION_FAILED)
    with lane(mocked, copying(mocked)) as running, pytest.raises(KafkaException, match="authorization"):
        running.result(60)


def test_a_lane_whose_output_is_refused_commits_nothing(mock_cluster, mocked):
    submit(mocked, 1)
    mock_cluster.refuse(PRODUCE, KafkaError.TOPIC_AUTHORIZATION_FAILED)
    with lane(mocked, copying(mocked)) as running, pytest.raises(Unavailable, match="authorization"):
        running.result(60)
    assert lag(mocked) == 1


@pytest.mark.parametrize("protocol", [{}, {"group.protocol": "consumer"}], ids=["classic", "KIP-848"])
def test_a_commit_that_a_rebalance_refuses_is_made_later(mock_cluster, protocol):
    with Client(mock_cluster.settings(kafka=protocol)) as client:
        ids = submit(client, 20)
        mock_cluster.refuse(OFFSET_COMMIT, KafkaError.REBALANCE_IN_PROGRESS)
        with lane(client, copying(client)):
            eventually(lambda: lag(client) == 0)
        assert sorted(set(copied(client))) == ids


def test_a_denied_fetch_loses_none_of_the_records_beside_it(client, monkeypatch):
    denials, take = [Message(error=KafkaError(KafkaError.TOPIC_AUTHORIZATION_FAILED))], tail_module.take

    def take_with_a_denial(*arguments):
        batch = take(*arguments)
        return [*batch, denials.pop()] if denials and any(not each.error() for each in batch) else batch

    monkeypatch.setattr(tail_module, "take", take_with_a_denial)
    client.submit([make_request()])
    with client.tail(Topic.requests) as tail:
        with pytest.raises(Unavailable):
            list(tail.drain())
        assert len(list(tail.drain())) == 1


def test_topics_are_created_once_with_their_retention_or_compaction(client):
    assert (create_topics(client.cluster), misfits(client.cluster)) == ([], [])

    def config(topic):
        resource = ConfigResource("topic", client.cluster.names[topic])
        entries = client.cluster.admin.describe_configs([resource])[resource].result()
        return {name: entry.value for name, entry in entries.items()}

    assert config(Topic.rulesets)["cleanup.policy"] == "compact"
    assert config(Topic.dead_letters)["retention.ms"] == str(7 * 86_400_000)
    assert config(Topic.requests)["message.timestamp.type"] == "LogAppendTime"


def test_new_topics_are_waited_for(broker, monkeypatch):
    with Client(Settings(bootstrap_servers=broker, topic_prefix=new_prefix(), partitions=1)) as client:
        admin = client.cluster.admin
        stale, listing = [admin.list_topics(timeout=10)] * 3, admin.list_topics
        monkeypatch.setattr(admin, "list_topics", lambda timeout: stale.pop() if stale else listing(timeout=timeout))
        create_topics(client.cluster)
        assert client.submit([make_request()]) == 1


def test_topics_that_were_made_with_other_settings_are_named(broker):
    prefix = new_prefix()
    with Client(Settings(bootstrap_servers=broker, topic_prefix=prefix, partitions=1)) as client:
        theirs = [NewTopic(f"{prefix}plans", 2), NewTopic(f"{prefix}requests", 1, config={"cleanup.policy": "compact"})]
        for future in client.cluster.admin.create_topics(theirs).values():
            future.result()
        create_topics(client.cluster)
        assert [each.split()[:3] for each in misfits(client.cluster)] == [
            [f"{prefix}requests", "can", "lose"],
            [f"{prefix}plans", "will", "lose"],
            [f"{prefix}plans", "must", "have"],
        ]


def test_nothing_is_sent_to_a_topic_that_is_missing(broker):
    with Client(Settings(bootstrap_servers=broker, topic_prefix="never-made.")) as client:
        for send in (lambda: client.submit([make_request()]), lambda: client.add_plan(make_plan())):
            with pytest.raises(Unavailable, match="covertrace topics create"):
                send()


@pytest.mark.parametrize(
    ("api", "code"), [(JOIN_GROUP, KafkaError.GROUP_AUTHORIZATION_FAILED), (HEARTBEAT, KafkaError.FENCED_INSTANCE_ID)]
)
def test_a_builder_that_is_shut_out_of_its_group_says_so_and_stops(mock_cluster, tmp_path, api, code):
    mock_cluster.refuse(api, code)
    with Worker("builder", mock_cluster.settings(kafka={"heartbeat.interval.ms": "300"}), tmp_path) as builder:
        assert builder.child.process.wait(60) == 1
    assert "the builder's Kafka client failed" in builder.log.read_text().splitlines()[-1]
