"""Requests through all three agents."""

from datetime import date

import pytest

from covertrace.schemas.answers import Escalation, Rationale, answer_id
from covertrace.schemas.base import InputError
from covertrace.schemas.reviews import Correction
from covertrace.streams.errors import Unavailable
from covertrace.streams.topics import Topic
from tests.streams.fakes import ACUPUNCTURE, UNMENTIONED, make_plan, make_request
from tests.streams.fixtures import eventually

SWAPPED = {"covers": "Hearing aids", "excludes": "Acupuncture services"}


def one(client, **fields):
    (answer,) = client.ask([make_request(**fields)], 60)
    return answer


def test_each_request_gets_its_answer_in_order(client, agents):
    plan = client.add_plan(make_plan())
    services = [{}, ACUPUNCTURE, UNMENTIONED] * 400
    answers = list(client.ask((make_request(f"r{n}", **fields) for n, fields in enumerate(services)), 60))

    assert [each.request.request_id for each in answers] == [f"r{n}" for n in range(1200)]
    assert [each.finding.indication for each in answers] == ["excluded", "covered", "escalated"] * 400
    assert [type(each) for each in answers[:3]] == [Rationale, Rationale, Escalation]
    assert answers[0].finding.citations[0].text in "Hearing aids are not covered."
    assert {each.versions.plan for each in answers} == {plan.version}
    assert all(each.answer_id == answer_id(each.request, each.versions) for each in answers)
    assert sorted(agents.asked) == ["97810", "E0601", "V5261"]


def test_requests_that_share_an_id_get_their_own_answers_and_answer_ids(client, agents):
    client.add_plan(make_plan())
    asked = [make_request(), make_request(**ACUPUNCTURE), make_request(urgency="urgent"), make_request()]
    for _ in range(3):
        answers = list(client.ask(asked, 60))
        assert [each.finding.indication for each in answers] == ["excluded", "covered", "excluded", "excluded"]
        assert [each.answer_id for each in answers] == [answer_id(each, answers[0].versions) for each in asked]
    assert len({each.answer_id for each in answers}) == 3


def test_a_gap_is_published_once_and_holds_no_request_text(client, agents):
    plan = client.add_plan(make_plan())
    list(client.ask([make_request(f"r{age}", age=age, **UNMENTIONED) for age in range(5)], 60))
    with client.tail(Topic.gaps) as tail:
        (gap,) = eventually(tail.read)
        assert tail.read(0.2) == []
    assert (gap.plan_version, gap.code, set(gap.provision_ids)) == (plan.version, "E0601", {"p1", "p2"})
    assert "CPAP" not in repr(gap)


def test_the_service_date_picks_the_version(client, agents):
    old = client.add_plan(make_plan(effective_from=date(2025, 1, 1), effective_to=date(2025, 12, 31)))
    new = client.add_plan(make_plan(effective_from=date(2026, 1, 1), effective_to=date(2026, 12, 31), **SWAPPED))
    days = [date(2025, 12, 31), date(2026, 1, 1), date(2024, 6, 1)]
    before, after, outside = client.ask([make_request(str(day), service_date=day) for day in days], 30)

    assert (before.versions.plan, before.finding.indication) == (old.version, "excluded")
    assert (after.versions.plan, after.finding.indication) == (new.version, "covered")
    assert outside.finding.reason == "no_plan_version"


def test_a_draft_answers_only_once_activated_and_an_older_rule_set_rolls_back(client, agents):
    client.add_plan(make_plan())
    first = one(client)
    draft = client.add_plan(make_plan(**SWAPPED), draft=True)
    eventually(lambda: client.catalog.status(draft) == "draft")
    assert one(client).answer_id == first.answer_id

    client.activate("gold", client.catalog.build("gold", draft.version).rule_set_version[:8])
    assert eventually(lambda: one(client).finding.indication == "covered")
    client.activate("gold", first.versions.rule_set)
    assert eventually(lambda: one(client).answer_id == first.answer_id)
    assert client.catalog.status(draft) == "superseded"
    with pytest.raises(InputError, match="no rule sets"):
        client.activate("gold", "xyz")


def test_a_correction_becomes_the_active_rule_set(client, agents):
    plan = client.add_plan(make_plan())
    before = one(client, **UNMENTIONED)
    fields = {"plan_id": "gold", "plan_version": plan.version, "code": "E0601", "review_id": "v1"}
    client.publish(Correction(indication="covered", provision_id="p1", **fields))

    after = eventually(lambda: (answer := one(client, **UNMENTIONED)).finding.indication == "covered" and answer)
    assert after.answer_id != before.answer_id
    assert [each.cause for each in client.catalog.rule_sets("gold")] == ["plan", "correction"]


def test_asking_gives_up_when_no_agent_runs(client):
    with pytest.raises(Unavailable, match="are the agents running"):
        list(client.ask([make_request()], 0.3))
