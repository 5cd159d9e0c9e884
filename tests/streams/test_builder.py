"""The rule builder's logic, and the Faust process around it."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.schemas import codec
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.requests import Gap
from covertrace.schemas.reviews import Correction
from covertrace.streams import metrics
from covertrace.streams.agents import assembly
from covertrace.streams.agents import builder as module
from covertrace.streams.agents.builder import Builder
from covertrace.streams.catalog import blobs
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.replay import dead_letters
from covertrace.streams.topics import Topic
from tests.streams.fakes import UNMENTIONED, OverlapRetriever, make_plan, make_request
from tests.streams.fixtures import events, eventually, in_threads, scorer_with, send_raw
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
    assert client.catalog.rule_set("gold", rebuilt.version).reviewed.rules


def test_a_correction_that_comes_again_does_not_undo_a_rollback(client, builder):
    entry = client.add_plan(make_plan())
    first = builder.on_plan(entry)
    builder.on_correction(correction(entry))
    corrected = client.catalog.active("gold", entry.version)
    client.activate("gold", first.version)

    restarted = Builder(client, load_vocabulary())
    restarted.on_correction(correction(entry))
    assert client.catalog.active("gold", entry.version) == first != corrected
    restarted.on_correction(correction(entry, review_id="another reviewer's"))
    assert client.catalog.active("gold", entry.version).version == corrected.version


def test_nor_does_one_that_the_first_release_applied(client, builder):
    entry = client.add_plan(make_plan())
    first = builder.on_plan(entry)
    rules = client.catalog.rule_set("gold", first.version)
    rule = replace(rules.rules[0], id=digest("E0601", "covered", "p1")[:12], origin="review")
    content = blobs.store(client, codec.encode(replace(rules, version="old", rules=(*rules.rules, rule))))
    client.publish(
        correction(entry), replace(first, version="old", cause="correction", content=content, review_ids=None)
    )

    builder.on_correction(correction(entry))
    assert client.catalog.active("gold", entry.version) == first
    builder.on_correction(correction(entry, review_id="v2"))
    assert client.catalog.active("gold", entry.version) != first


def make_stale(client, entry, **changes):
    """Put in the active rules' place a copy that was written with another vocabulary."""
    active = client.catalog.active("gold", entry.version)
    changes |= {"version": f"stale-{active.version}", "vocabulary_version": "earlier"}
    rules = replace(client.catalog.rule_set("gold", active.version), read_by="an earlier model", **changes)
    client.publish(replace(active, content=blobs.store(client, codec.encode(rules)), **changes))
    return client.activate("gold", rules.version)


def test_stale_rules_never_answer_and_are_rebuilt_with_the_corrections_that_stand(client, settings, builder):
    entry = client.add_plan(make_plan())
    builder.on_plan(entry)
    builder.on_correction(correction(entry))
    kept = client.catalog.active("gold", entry.version)
    client.publish(rolled_back := correction(entry, code="V5261", review_id="v2"))
    builder.on_correction(rolled_back)
    client.activate("gold", kept.version)
    stale = make_stale(client, entry)

    with in_threads(settings, scorer_with(OverlapRetriever())), in_threads(settings, assembly.inference):
        client.submit([make_request("a", **UNMENTIONED), make_request("b")])
        eventually(lambda: len({each.passages.request.request_id for each in events(client, Topic.waiting)}) == 2)
        assert builder.unchecked() == [entry]
        builder.renew(entry)
        answers = eventually(lambda: len(found := events(client, Topic.rationales)) == 2 and found)
    assert {each.request.request_id: each.finding.indication for each in answers} == {"a": "covered", "b": "excluded"}
    assert stale.version not in {each.versions.rule_set for each in answers}


def test_a_plan_that_is_typed_again_is_shared_with_its_rules(client, builder, monkeypatch):
    today, retypings = make_plan(), []
    untyped = tuple(replace(each, clauses=()) for each in today.provisions)
    monkeypatch.setattr(module, "current", lambda plan, _: plan if plan.read_by else retypings.append(1) or today)
    entry = client.add_plan(replace(today, provisions=untyped, read_by=""))
    assert client.catalog.plan("gold", entry.version) != today
    builder.on_plan(entry)
    builder.on_correction(correction(entry))
    assert (client.catalog.plan("gold", entry.version), len(retypings)) == (today, 1)


def test_stale_rules_that_could_not_be_rebuilt_are_tried_again(client, builder, monkeypatch):
    entry = client.add_plan(make_plan())
    good = builder.on_plan(entry)
    make_stale(client, entry)
    with monkeypatch.context() as patch:
        patch.setattr(module, "build_rules", failing)
        patch.setattr(module, "RETRY_SECONDS", 0)
        builder.renew(entry)
    builder.renew(entry)
    assert client.catalog.active("gold", entry.version) == good


def test_a_full_disk_puts_a_correction_off_and_does_not_fail_it(client, builder, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    entry = client.add_plan(make_plan())
    builder.on_plan(entry)
    monkeypatch.setattr(module, "with_correction", full)
    with pytest.raises(Unavailable, match="No space"):
        builder.on_correction(correction(entry))


def test_a_builder_that_wakes_late_does_not_undo_its_successors_correction(client, builder, monkeypatch):
    entry = client.add_plan(make_plan())
    builder.on_plan(entry)
    first, second = correction(entry), correction(entry, code="V5261", review_id="v2")

    def overtaken(*given):
        monkeypatch.undo()
        successor = Builder(client, load_vocabulary())
        successor.on_correction(first)
        successor.on_correction(second)
        return module.with_correction(*given)

    monkeypatch.setattr(module, "with_correction", overtaken)
    builder.on_correction(first)
    active = client.catalog.active("gold", entry.version)
    assert len(client.catalog.rule_set("gold", active.version).reviewed.rules) == 2


def test_an_llms_stale_rules_get_one_draft_and_a_warning(client, builder, llm_builder, monkeypatch, caplog):
    entry = client.add_plan(make_plan())
    builder.on_plan(entry)
    stale = make_stale(client, entry, builder="llm")
    fresh = replace(build_rules(make_plan(), load_vocabulary()), builder="llm", version="fresh")
    monkeypatch.setattr(module, "build_rules", lambda *_: fresh)
    llm_builder._catalog.catch_up()
    llm_builder.renew(entry)
    client.catalog.catch_up()
    assert client.catalog.active("gold", entry.version) == stale
    assert "activate the draft fresh" in client.catalog.problem(entry)
    assert "a person must activate" in caplog.text

    monkeypatch.setattr(module, "build_rules", failing)
    Builder(client, load_vocabulary()).renew(entry)
    client.activate("gold", "fresh")
    assert client.catalog.problem(entry) is None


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
        corrected = client.catalog.active("gold", entry.version)
        assert corrected.cause == "correction"

        make_stale(client, entry)
        eventually(lambda: worker.child.check() or client.catalog.active("gold", entry.version) == corrected)
