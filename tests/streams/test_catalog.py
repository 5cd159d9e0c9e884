"""Plans and rule sets on their compacted topics."""

import gc
import hashlib
import random
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from covertrace.local.broker import LocalBroker
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import Activation
from covertrace.schemas.plans import Document, Plan
from covertrace.streams.catalog import blobs
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.topics import Topic
from tests.streams.fakes import make_plan, make_request
from tests.streams.fixtures import events, eventually, fresh_settings, send_raw


def test_a_plan_and_its_file_may_be_larger_than_a_message(client, settings, tmp_path):
    noise = random.Random(1)
    source = tmp_path / "plan.pdf"
    source.write_bytes(noise.randbytes(3_000_000))
    document = Document(name="plan.pdf", sha256=hashlib.sha256(source.read_bytes()).hexdigest(), pages=1)
    plan = make_plan(filler=[noise.randbytes(1000).hex() for _ in range(1500)], documents=(document,))
    assert client.add_plan(plan, [source]).content.chunks > 4

    with Client(settings) as other:
        assert other.catalog.plan("gold", plan.version) == plan
        assert other.catalog.source("gold", plan.version).read_bytes() == source.read_bytes()
        assert other.catalog.source("gold", plan.version, 1) is None


def test_chunks_are_found_when_their_offsets_have_moved_and_missed_when_lost(client):
    first, second = blobs.store(client, b"moved"), blobs.store(client, b"another")
    assert blobs.fetch(client, replace(first, offset=second.offset)).read_bytes() == b"moved"
    with pytest.raises(InputError, match="missing or damaged"):
        blobs.fetch(client, replace(first, sha256="0" * 64))
    with pytest.raises(InputError, match="SHA-256"):
        blobs.fetch(client, replace(first, sha256="../x"))


@pytest.mark.parametrize("damaged", [b"Hearing aids are now covered.", b""])
def test_a_copy_that_is_damaged_on_disk_is_fetched_again(client, damaged):
    blob = blobs.store(client, b"Hearing aids are not covered.")
    blobs.fetch(client, blob).write_bytes(damaged)
    assert blobs.fetch(client, blob).read_bytes() == b"Hearing aids are not covered."


def test_only_a_few_of_many_plans_stay_in_memory(broker):
    with Client(fresh_settings(broker, plans_in_memory=2)) as client:
        for number in range(15):
            entry = client.add_plan(make_plan(f"many-{number}"))
            assert client.catalog.plan(entry.plan_id, entry.version).plan_id == f"many-{number}"
        assert len(client.catalog.plans()) == 15
        assert sum(isinstance(each, Plan) and each.plan_id.startswith("many-") for each in gc.get_objects()) == 4


def test_a_reader_catches_up_past_an_aborted_transaction_and_an_unreadable_record(client, settings):
    send_raw(client, Topic.activations, b"\xff\xfe")
    producer = client.cluster.producer(**{"transactional.id": settings.topic_prefix, "message.timeout.ms": 30_000})
    producer.init_transactions(60)
    for version, end in (("kept", producer.commit_transaction), ("aborted", producer.abort_transaction)):
        pointer = Activation(plan_id="gold", plan_version="v", rule_set_version=version, activated_at=datetime.now(UTC))
        topic, key, value = client.wire.output(pointer)
        producer.begin_transaction()
        producer.produce(topic, value, key)
        producer.flush(60)
        end(60)

    with Client(settings) as worker:
        worker.catalog.catch_up()
        assert worker.catalog.activation("gold", "v").rule_set_version == "kept"


def test_a_tail_goes_on_from_saved_positions(client):
    client.submit(make_request(f"old{n}") for n in range(10))
    with client.tail(Topic.requests) as tail:
        assert len(list(tail.drain())) == 10
        saved = tail.positions
    client.submit([make_request("new")])
    with client.tail(Topic.requests, start=saved) as tail:
        assert [request.request_id for request in tail.drain()] == ["new"]


def test_an_outage_is_an_error_and_a_client_outlasts_it(tmp_path):
    with LocalBroker(tmp_path) as local, Client(fresh_settings(local.address, broker_timeout_seconds=4)) as client:
        client.add_plan(make_plan())
        local.stop()
        for ask in (client.catalog.catch_up, lambda: client.submit([make_request("refused")])):
            with pytest.raises(Unavailable, match=local.address):
                ask()
        local.start()

        def recovered():
            with suppress(Unavailable):
                return client.cluster.lag("nobody", Topic.plans) and client.add_plan(make_plan("silver"))

        eventually(recovered)
        assert events(client, Topic.requests) == []
