"""Topics that Kafka has compacted, so that their offsets have gaps."""

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.streams.agents.builder import Builder
from covertrace.streams.client import Client
from covertrace.streams.topics import Topic
from tests.streams.fakes import make_plan
from tests.streams.fixtures import events, eventually
from tests.streams.test_builder import correction
from tests.streams.workers import Worker


def compact_eagerly(client, topics):
    eager = {"segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    entries = [ConfigEntry(*each, incremental_operation=AlterConfigOpType.SET) for each in eager.items()]
    changes = [ConfigResource("topic", client.cluster.names[topic], incremental_configs=entries) for topic in topics]
    for future in client.cluster.admin.incremental_alter_configs(changes).values():
        future.result()


def offsets(client, topic):
    found = []
    with client.tail(topic) as tail:
        list(tail.drain(lambda record: found.append(record.offset())))
    return found


def test_the_builder_commits_past_gaps_and_a_rollback_holds(client, settings, tmp_path):
    compact_eagerly(client, [Topic.corrections])
    entry = client.add_plan(make_plan())
    first = Builder(client, load_vocabulary()).on_plan(entry)
    for number, code in enumerate(("V5261", "E0601", "E0601", "E0601", "E0601", "97810")):
        client.publish(correction(entry, code=code, review_id=f"v{number}"))
        eventually(lambda: events(client, Topic.corrections))  # It takes long enough for the next to start a segment.
    eventually(lambda: offsets(client, Topic.corrections) == [0, 4, 5])

    with Worker("builder", settings, tmp_path) as builder:
        eventually(lambda: builder.child.check() or client.cluster.lag("builder", Topic.corrections) == 0)
        client.activate("gold", first.version)
        client.publish(*events(client, Topic.corrections))  # As if the group's offsets had expired.
        eventually(lambda: builder.child.check() or client.cluster.lag("builder", Topic.corrections) == 0)
    client.catalog.catch_up()
    assert len(client.catalog.rule_sets("gold")) == 4
    assert client.catalog.active("gold", entry.version) == first


def test_a_plan_is_whole_after_its_first_chunks_and_manifests_are_compacted_away(
    client, settings, monkeypatch, tmp_path
):
    compact_eagerly(client, [Topic.plans, Topic.chunks])
    plan = make_plan()
    first = client.add_plan(plan)
    client.add_plan(plan)
    client.publish(first)  # This manifest's offset now leads to a gap.
    client.add_plan(make_plan("silver"))
    eventually(lambda: (offsets(client, Topic.chunks), offsets(client, Topic.plans)) == ([1, 2], [2, 3]))

    monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path))
    with Client(settings) as fresh:
        assert fresh.catalog.plan("gold", plan.version) == plan
