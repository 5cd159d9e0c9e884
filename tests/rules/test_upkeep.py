"""Corrections and checks of rule sets."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from covertrace.assessment import OpenPlan, open_plan
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.folder import open_folder
from covertrace.models.rules.explain.describe import describe
from covertrace.models.rules.inspect.check import check
from covertrace.models.rules.review.corrections import with_correction
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Outcome, Ranking
from covertrace.schemas.reviews import Correction
from covertrace.schemas.rules import Condition
from tests.rules.typed import TypedPlan

PLAN = """
## Benefits
### Surgery
We cover surgery. {G surgery}
### Acupuncture
We cover acupuncture. {G acupuncture}

## Exclusions
- Services given by a member of your family. {X}
- Needling of any kind. {X acupuncture}
- Routine foot care, unless you have diabetes. {XE routine_foot_care ^diabetes}
"""


@pytest.fixture(scope="module")
def plan():
    """It is marked as read by the model in use, so that `check` keeps its labels."""
    return TypedPlan(PLAN, read_by=open_folder().version(load_vocabulary()))


def corrected(plan, rule_set, indication, provision_id):
    correction = Correction(
        plan_id="p", plan_version="v", code="27447", indication=indication, provision_id=provision_id, review_id="r"
    )
    return with_correction(rule_set, plan.plan, correction)


def checked(plan, rule_set, ranking=None):
    """The diagnostics, where acupuncture has this ranking and no other service has any."""

    def rank(_, queries):
        is_ranked = (ranking and "is_acupuncture" in plan.vocabulary.profile(code).true for code, _ in queries)
        return [ranking if each else Ranking(model_version="") for each in is_ranked]

    return check(plan.plan, rule_set, plan.vocabulary, SimpleNamespace(rank=rank))


@pytest.mark.parametrize("indication", ["covered", "excluded", "conditional", "escalated"])
def test_a_correction_decides_its_code_and_no_other(plan, indication):
    provision_id = None if indication == "escalated" else plan.passage("family").provision_id
    rule_set, ranking = corrected(plan, plan.rule_set, indication, provision_id), plan.ranking("covered", "surgery")
    finding = plan.ask("27447", ranking, rule_set)
    assert (finding.indication, finding.policy) == (indication, "reviewer")
    assert provision_id is None or provision_id == finding.citations[0].provision_id
    assert plan.ask("27130", ranking, rule_set) == plan.ask("27130", ranking)
    assert rule_set.version != plan.rule_set.version
    assert corrected(plan, rule_set, indication, provision_id) == rule_set


def test_a_later_correction_replaces_an_earlier_one(plan):
    once = corrected(plan, plan.rule_set, "excluded", plan.passage("family").provision_id)
    twice = corrected(plan, once, "escalated", None)
    assert len(twice.reviewed.rules) == 1
    assert plan.ask("27447", plan.ranking("covered", "surgery"), twice).reason == "reviewer_escalated"
    with pytest.raises(InputError, match="must name a provision"):
        corrected(plan, once, "covered", "no such provision")


def test_the_same_plan_gives_the_same_version_and_a_rule_keeps_its_id_when_another_is_added():
    one, again, other = (TypedPlan(text).rule_set for text in (PLAN, PLAN, PLAN + "- Wigs. {X wig}"))
    assert one.version == again.version != other.version
    assert [rule.id for rule in one.rules] == [rule.id for rule in other.rules[:-1]]


def test_check_names_conflicts_dead_rules_and_unread_provisions(plan):
    ranking = plan.ranking("excluded", "Needling", "We cover acupuncture", confidence=0.5)
    ranking = replace(ranking, outcomes=(*ranking.outcomes, Outcome(indication="covered", passage=1, confidence=0.45)))
    dead = replace(plan.rule_set.rules[0], when=(Condition(attributes=("is_wig", "is_mri")),))
    found = checked(plan, replace(plan.rule_set, rules=(*plan.rule_set.rules, dead)), ranking)
    assert [diagnostic.code for diagnostic in found] == ["CONFLICTING_RULES", "DEAD_RULE", "PROVISION_WITHOUT_RULE"]


def test_a_conflict_names_each_side_by_its_own_page_whichever_is_likelier():
    plan = TypedPlan(PLAN)
    paged = (replace(each, page=9, last_page=9) if each.kind == "exclusion" else each for each in plan.plan.provisions)
    plan.plan = replace(plan.plan, provisions=tuple(paged))
    ranking = plan.ranking("covered", "We cover acupuncture", "Needling", confidence=0.5)
    ranking = replace(ranking, outcomes=(*ranking.outcomes, Outcome(indication="excluded", passage=1, confidence=0.45)))
    assert checked(plan, plan.rule_set, ranking)[0].message.endswith("is excluded on page 9 and granted on page 1")


def test_check_names_broken_references(plan):
    broken = replace(plan.rule_set.rules[0], end=10_000, when=(Condition(attributes=("is_invented",)),))
    found = checked(plan, replace(plan.rule_set, rules=(broken,)))
    assert [diagnostic.code for diagnostic in found] == ["QUOTE_NOT_IN_PLAN", "UNKNOWN_ATTRIBUTE"]


def test_check_shows_where_builders_disagree(plan):
    own = tuple(name for name, steps in plan.vocabulary.profile("97810").true.items() if steps == 0)
    benefit = next(rule for rule in plan.rule_set.rules if rule.name == "acupuncture_benefit")
    ruling = replace(benefit, origin="llm", when=(Condition(attributes=own, prominence="deciding"),))
    by_llm = replace(plan.rule_set, rules=(*plan.rule_set.rules, ruling), builder="llm")
    found = checked(plan, by_llm, plan.ranking("excluded", "Needling"))
    assert any(each.code == "BUILDERS_DISAGREE" and "acupuncture" in each.message for each in found)


def test_a_rule_reads_like_the_plan(plan):
    assert describe(plan.rule_set.rules[-1], plan.vocabulary) == "Excludes routine foot care; unless diabetes."


def test_a_plan_that_an_earlier_model_read_answers_as_it_does_today(plan_file):
    opened = open_plan(plan_file("### Therapy\nWe cover physical therapy, up to 20 visits a year."))
    unread = (replace(each, clauses=()) for each in opened.plan.provisions)
    stored = replace(opened.plan, provisions=tuple(unread), read_by="an earlier model")
    (before,), (after,) = (each.assess(["97110"]) for each in (opened, OpenPlan(stored)))
    assert (after.finding.indication, after.finding.limits) == ("covered", before.finding.limits)
    assert after.finding.limits
