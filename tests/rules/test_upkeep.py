"""Corrections and checks of rule sets."""

import pytest
from msgspec.structs import replace

from covertrace.models.rules.explain.describe import describe
from covertrace.models.rules.inspect.check import check
from covertrace.models.rules.review.corrections import with_correction
from covertrace.schemas.base import InputError
from covertrace.schemas.reviews import Correction
from covertrace.schemas.rules import Condition
from tests.streams.fakes import OverlapRetriever

RETRIEVER = OverlapRetriever()


def corrected(plan, rule_set, indication, provision_id):
    correction = Correction(
        plan_id="p", plan_version="v", code="27447", indication=indication, provision_id=provision_id, review_id="r"
    )
    return with_correction(rule_set, plan.plan, correction)


@pytest.mark.parametrize("indication", ["covered", "excluded", "conditional", "escalated"])
def test_a_correction_decides_its_code_and_no_other(written, indication):
    plan = written()
    provision_id = None if indication == "escalated" else plan.provision("family").id
    rule_set = corrected(plan, plan.rule_set, indication, provision_id)
    finding = plan.ask("27447", rule_set=rule_set)
    assert (finding.indication, finding.policy) == (indication, "reviewer")
    assert provision_id in (None, finding.citations[0].provision_id)
    assert plan.ask("27130", rule_set=rule_set) == plan.ask("27130")
    assert rule_set.version != plan.rule_set.version
    assert corrected(plan, rule_set, indication, provision_id) == rule_set


def test_a_later_correction_replaces_an_earlier_one(written):
    plan = written()
    once = corrected(plan, plan.rule_set, "excluded", plan.provision("family").id)
    twice = corrected(plan, once, "escalated", None)
    assert len(twice.reviewed.rules) == 1
    assert plan.ask("27447", rule_set=twice).reason == "reviewer_escalated"
    with pytest.raises(InputError, match="must name a provision"):
        corrected(plan, once, "covered", "no such provision")


def test_the_same_plan_gives_the_same_version(written):
    one, again, other = written(), written(), written(exclusions=["Wigs."])
    assert [rule.id for rule in one.rule_set.rules] == [rule.id for rule in again.rule_set.rules]
    assert one.rule_set.version != other.rule_set.version


def test_check_names_conflicts_dead_rules_and_unread_provisions(written):
    plan = written("### Acupuncture\nWe cover acupuncture.", ["Acupuncture."])
    dead = replace(plan.rule_set.rules[0], when=(Condition(attributes=("is_wig", "is_mri")),))
    found = check(plan.plan, replace(plan.rule_set, rules=(*plan.rule_set.rules, dead)), plan.vocabulary, RETRIEVER)
    assert {diagnostic.code for diagnostic in found} == {"CONFLICTING_RULES", "DEAD_RULE", "PROVISION_WITHOUT_RULE"}


def test_check_names_broken_references(written):
    plan = written()
    broken = replace(plan.rule_set.rules[0], end=10_000, when=(Condition(attributes=("is_invented",)),))
    found = check(plan.plan, replace(plan.rule_set, rules=(broken,)), plan.vocabulary, RETRIEVER)
    assert [diagnostic.code for diagnostic in found] == ["QUOTE_NOT_IN_PLAN", "UNKNOWN_ATTRIBUTE"]


def test_check_shows_where_builders_disagree(written):
    plan = written(exclusions=["Acupuncture."])
    flipped = tuple(replace(rule, effect="cover") for rule in plan.rule_set.rules)
    found = check(plan.plan, replace(plan.rule_set, rules=flipped, builder="llm"), plan.vocabulary, RETRIEVER)
    assert any(each.code == "BUILDERS_DISAGREE" and "acupuncture" in each.message for each in found)


def test_a_rule_reads_like_the_plan(written):
    plan = written(exclusions=["Routine foot care, unless you have diabetes."])
    assert describe(plan.rule_set.rules[-1], plan.vocabulary) == "Excludes routine foot care; unless diabetes."
