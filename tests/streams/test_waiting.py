"""Requests that come before their plan or its rules."""

import pytest

from covertrace.streams import metrics
from covertrace.streams.agents import assembly as assemble
from covertrace.streams.client import Client
from covertrace.streams.replay import replay_escalations
from covertrace.streams.topics import Topic
from tests.streams.fakes import OverlapRetriever, make_plan, make_request
from tests.streams.fixtures import builder_without_faust, events, eventually, fresh_settings, in_threads, scorer_with


def test_a_request_waits_for_its_plan_and_holds_up_no_other(client, agents):
    client.add_plan(make_plan())
    client.submit(make_request(f"early{n}", "silver") for n in range(20))
    eventually(lambda: events(client, Topic.waiting))
    eventually(lambda: metrics.oldest_waiting._value.get() > 0)
    assert len(list(client.ask((make_request(f"r{n}") for n in range(20)), 30))) == 20

    client.add_plan(make_plan("silver"))
    eventually(lambda: len(events(client, Topic.rationales)) == 40)
    assert events(client, Topic.escalations) == []
    eventually(lambda: metrics.oldest_waiting._value.get() == 0)


def test_a_request_that_waits_for_rules_outlives_the_agent(client, settings):
    client.add_plan(make_plan())
    client.submit([make_request()])
    with in_threads(settings, scorer_with(OverlapRetriever())), in_threads(settings, assemble.inference):
        eventually(lambda: events(client, Topic.waiting))
    with in_threads(settings, assemble.inference), in_threads(settings, builder_without_faust):
        (answer,) = eventually(lambda: events(client, Topic.rationales))
    assert answer.finding.indication == "excluded"


class TestDeadlines:
    @pytest.fixture
    def settings(self, broker):
        return fresh_settings(broker, plan_wait_seconds=0.5, rules_wait_seconds=1.5)

    def test_an_unknown_plan_escalates_and_is_replayed_once_added(self, client, agents):
        first, _ = client.ask([make_request(), make_request("other", "bronze")], 30)
        assert (first.finding.indication, first.finding.reason) == ("escalated", "unknown_plan")

        client.add_plan(make_plan())
        eventually(lambda: client.catalog.status(client.catalog.plans("gold")[0]) == "active")
        assert replay_escalations(client, "gold") == 1
        (second,) = eventually(lambda: events(client, Topic.rationales))
        assert second.request.request_id == "r1"
        assert second.answered_at > first.answered_at
        assert replay_escalations(client, "gold") == 0
        assert replay_escalations(client, "gold", again=True) == 1

    def test_rules_that_never_come_escalate(self, settings):
        with (
            Client(settings) as client,
            in_threads(settings, scorer_with(OverlapRetriever())),
            in_threads(settings, assemble.inference),
        ):
            plan = client.add_plan(make_plan())
            (answer,) = client.ask([make_request()], 30)
        assert (answer.finding.reason, answer.versions.plan) == ("rules_not_ready", plan.version)
        assert (answer.answered_at - answer.request.submitted_at).total_seconds() >= 1.5

    def test_a_draft_alone_answers_nothing(self, client, agents):
        client.add_plan(make_plan(), draft=True)
        (answer,) = client.ask([make_request()], 30)
        assert answer.finding.reason == "rules_not_ready"
