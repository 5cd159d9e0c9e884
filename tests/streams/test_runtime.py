"""The order of produce, flush and commit, and what happens when each step fails."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from confluent_kafka import KafkaException

from covertrace.streams import metrics
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.runtime import Lane
from covertrace.streams.kafka.sender import Sender
from covertrace.streams.topics import Topic
from tests.streams.fakes import make_request
from tests.streams.fixtures import eventually, fresh_settings

SOURCE, SINK = Topic.requests, Topic.scorer_backlog


def copying(client, before=lambda record: None):
    def stage(batch):
        for record in batch:
            before(record)
            yield [(client.cluster.names[SINK], record.key(), record.value())]

    return stage


@contextmanager
def lane(client, stage, name="a"):
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(Lane(client.cluster, SOURCE, stage, stop, name).run)
        try:
            yield running
        finally:
            stop.set()


def copied(client):
    with client.tail(SINK) as tail:
        return sorted(request.request_id for request in tail.drain())


def lag(client):
    return client.cluster.lag(SOURCE, SOURCE)


def submit(client, count):
    ids = [f"r{number:05}" for number in range(count)]
    client.submit(map(make_request, ids))
    return ids


def test_a_failing_stage_stops_the_lane_and_loses_nothing(client):
    def fail(record):
        if record.key() == b"r00007":
            raise MemoryError

    ids = submit(client, 20)
    with lane(client, copying(client, fail)) as running:
        assert isinstance(running.exception(60), MemoryError)
    assert lag(client) > 0
    with lane(client, copying(client)):
        eventually(lambda: lag(client) == 0)
    assert sorted(set(copied(client))) == ids


def test_nothing_is_committed_until_the_broker_confirms_it(client, monkeypatch):
    ids, tries = submit(client, 5), []
    with lane(client, copying(client)):
        with monkeypatch.context() as patch:
            patch.setattr(Sender, "flushed", lambda *_: tries.append(1))
            eventually(lambda: copied(client) == ids)
            tries.clear()
            eventually(lambda: len(tries) >= 2)
            assert lag(client) == 5
        eventually(lambda: lag(client) == 0)


def test_an_output_that_cannot_be_delivered_stops_the_lane_uncommitted(client):
    submit(client, 1)
    with lane(client, lambda batch: iter([[(client.cluster.names[SINK], b"k", bytes(2_000_000))]])) as running:
        assert isinstance(running.exception(60), KafkaException)
    assert lag(client) == 1


def test_an_outage_is_retried_from_the_record_that_met_it(client):
    failures = iter([Unavailable("down")] * 3)

    def flaky(record):
        if record.key() == b"r00003" and (failure := next(failures, None)):
            raise failure

    ids = submit(client, 10)
    with lane(client, copying(client, flaky)):
        eventually(lambda: lag(client) == 0)
    assert copied(client) == ids
    assert next(failures, None) is None


def test_stopping_commits_exactly_what_was_done(client):
    ids = submit(client, 200)
    with lane(client, copying(client, lambda record: time.sleep(0.1))):
        eventually(lambda: len(copied(client)) >= 3)
    assert 0 < lag(client) == 200 - len(copied(client))
    with lane(client, copying(client)):
        eventually(lambda: lag(client) == 0)
    assert copied(client) == ids


def test_work_slower_than_the_poll_interval_pauses_intake_and_keeps_its_partitions(broker, caplog):
    caplog.set_level("INFO", "covertrace")
    timeouts = {"max.poll.interval.ms": "6000", "session.timeout.ms": "6000", "heartbeat.interval.ms": "1000"}
    with Client(fresh_settings(broker, kafka=timeouts)) as client:
        submit(client, 1)
        with lane(client, copying(client, lambda record: time.sleep(8 * (record.key() == b"r00000")))):
            eventually(lambda: metrics.paused.labels(SOURCE)._value.get())
            client.submit([make_request("later")])
            eventually(lambda: lag(client) == 0)
        assert copied(client) == ["later", "r00000"]
    assert caplog.messages.count("assigned") == 1


@pytest.mark.parametrize("seconds", [0.001, 0.02], ids=["between batches", "in mid batch"])
def test_workers_join_and_leave_and_share_the_work(broker, seconds):
    with Client(fresh_settings(broker, kafka={"heartbeat.interval.ms": "200"})) as client:
        ids, seen = submit(client, int(4 / seconds)), {"a": [], "b": []}

        def worker(name):
            return lane(client, copying(client, lambda _: (seen[name].append(1), time.sleep(seconds))), name)

        with worker("a"):
            eventually(lambda: seen["a"])
            with worker("b"):
                while not seen["b"]:  # However long it takes to join, there is work left for it.
                    more = [f"s{number:06}" for number in range(len(ids), len(ids) + 10)]
                    client.submit(map(make_request, more))
                    ids += more
                    assert len(ids) < 10_000
                    time.sleep(0.2)
            eventually(lambda: lag(client) == 0)
        assert sorted(set(copied(client))) == ids


def test_a_key_has_the_partition_that_java_gives_it(broker):
    with Client(fresh_settings(broker, partitions=6)) as client:
        client.submit([make_request("plan-gold")])
        assert [partition for (_, partition), end in client.cluster.ends([SOURCE]).items() if end] == [0]


def test_a_transactional_producers_marker_is_not_left_as_lag(client, settings):
    producer = client.cluster.producer(**{"transactional.id": settings.topic_prefix, "message.timeout.ms": 30_000})
    topic, key, value = client.wire.output(make_request())
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(topic, value, key)
    producer.commit_transaction(60)
    eventually(lambda: lag(client) == 2)
    with lane(client, copying(client)):
        eventually(lambda: lag(client) == 0, 20)
    assert copied(client) == ["r1"]
