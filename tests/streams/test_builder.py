"""The rule builder's logic, and the Faust process around it."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.rules.builders import build_rules
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Gap
from covertrace.schemas.reviews import Correction
from covertrace.streams import metrics
from covertrace.streams.agents import builder as module
from covertrace.streams.agents.builder import Builder
from covertrace.streams.client import Client
from covertrace.streams.replay import dead_letters
from covertrace.streams.topics import Topic
from tests.streams.fakes import make_plan
from tests.streams.fixtures import events, eventually, send_raw
from tests.streams.workers import Worker


def correction(entry, **changes):
    fields = {"code": "E0601", "indication": "covered", "provision_id": "p1", "review_id": "v1"} | changes
    return Correction(plan_id=entry.plan_id, plan_version=entry.version, **fields)


def failing(*_):
    raise InputError("the LLM's reply was truncated")


@pytest.fixture
def builder(client):
    return Builder(client, load_vocabulary())


@pytest.fixture
def llm_builder(settings):
    with Client(settings.model_copy(update={"builder": "llm"})) as own:
        yield Builder(own, load_vocabulary())


def test_a_build_is_not_repeated_even_if_the_table_missed_it(client, builder, monkeypatch):
    entry = client.add_plan(make_plan())
    built = builder.on_plan(entry)
    monkeypatch.setattr(module, "build_rules", failing)
    assert builder.on_plan(entry) == built == client.catalog.active("gold", entry.version)


def test_a_failed_build_is_reported_replaces_nothing_and_can_be_retried(client, builder, monkeypatch):
    good = client.add_plan(make_plan())
    builder.on_plan(good)
    bad = client.add_plan(make_plan(covers="Surgery"))
    with monkeypatch.context() as patch:
        patch.setattr(module, "build_rules", failing)
        assert builder.on_plan(bad) is None
    client.catalog.catch_up()
    assert (client.catalog.status(bad), client.catalog.choose("gold", None)) == ("failed", good)
    assert "truncated" in client.catalog.build("gold", bad.version).message

    again = client.add_plan(make_plan(covers="Surgery"))
    builder.on_plan(again)
    assert [client.catalog.status(each) for each in (good, again)] == ["superseded", "active"]


def test_a_rebuild_is_a_draft_that_keeps_the_corrections(client, builder, llm_builder, monkeypatch):
    entry = client.add_plan(make_plan())
    builder.on_plan(entry)
    client.publish(correction(entry))
    builder.on_correction(correction(entry))
    active = client.catalog.active("gold", entry.version)
    local = build_rules(make_plan(), load_vocabulary())
    monkeypatch.setattr(module, "build_rules", lambda *_: replace(local, builder="llm", version="other"))

    rebuilt = llm_builder.on_plan(entry)
    client.catalog.catch_up()
    assert client.catalog.active("gold", entry.version) == active != rebuilt
    assert "review" in {rule.origin for rule in client.catalog.rule_set("gold", rebuilt.version).rules}


def test_gaps_become_a_draft_and_the_cost_is_counted(client, builder, llm_builder, monkeypatch):
    entry, asked = client.add_plan(make_plan()), []
    first = builder.on_plan(entry)

    def propose(plan, rules, vocabulary, gaps):
        asked.append(gaps)
        return replace(rules, version="proposed")

    monkeypatch.setattr("covertrace.models.llm.gaps.propose", propose)
    llm_builder.on_gaps([Gap(plan_id="gold", plan_version=entry.version, code="E0601", provision_ids=("p1",))] * 2)
    client.catalog.catch_up()
    assert asked == [[("E0601", ("p1",))]]
    assert [each.cause for each in client.catalog.rule_sets("gold")] == ["plan", "gaps"]
    assert client.catalog.active("gold", entry.version) == first

    spent = SimpleNamespace(input_tokens=100, output_tokens=10, dollars=0.5)
    monkeypatch.setattr("covertrace.models.llm.usage.totals", lambda: spent)
    before = metrics.llm_dollars._value.get()
    llm_builder.measure()
    llm_builder.measure()
    assert metrics.llm_dollars._value.get() == before + 0.5


def test_the_faust_agent_builds_once_and_not_again_after_a_restart(client, settings, tmp_path):
    entry = client.add_plan(make_plan())
    send_raw(client, Topic.plans, b"\xff\xfe")
    with Worker("builder", settings, tmp_path) as worker:
        built = eventually(lambda: worker.child.check() or client.catalog.active("gold", entry.version))
        assert eventually(lambda: events(client, Topic.builder_table)) == [built]
        client.publish(correction(entry))
        eventually(lambda: client.catalog.active("gold", entry.version) != built)
        eventually(lambda: client.cluster.lag("builder", Topic.plans) == 0)
        assert worker.stop() == 0
        assert [(each.agent, each.offset) for each in dead_letters(client)] == [("builder", 1)]

        client.add_plan(make_plan())
        missed = [client.add_plan(make_plan(f"while-down-{number}")) for number in range(6)]
        worker.start()
        eventually(lambda: worker.child.check() or {client.catalog.status(each) for each in missed} == {"active"})
        assert worker.metric("covertrace_build_duration_seconds_count") == len(missed)
    assert client.catalog.active("gold", entry.version).cause == "correction"
