"""People's corrections and signatures, laid over findings that are made by hand."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.claims.limits import amounts_in
from covertrace.models.rules.explain.citations import cite
from covertrace.models.rules.inspect.kinds import ranges_of
from covertrace.models.rules.review.applying import QUESTION_FACT, Reviewer
from covertrace.models.rules.review.corrections import check_rule, joined, listed_rules, reviewed_in, with_reviewed
from covertrace.models.rules.review.services import kind_of, service_of, services
from covertrace.models.rules.review.signatures import answer_digest
from covertrace.models.rules.write.rule_sets import seal
from covertrace.schemas.answers import Finding, Signature
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Quote, Reach, Reviewed, ReviewedRule, SignedRow
from covertrace.schemas.rules import CodeRange, Condition, Proviso, Rule

AIDS = Provision(id="aids", kind="benefit", text="We cover hearing aids. One for each ear.", page=1, last_page=1)
NO_AIDS = Provision(id="no-aids", kind="exclusion", text="1. Hearing aids.", page=2, last_page=2)
PLAN = Plan(plan_id="gold", version="v1", title="Gold", provisions=(AIDS, NO_AIDS))
EXCLUDED = Finding(indication="excluded", summary="", citations=(cite(NO_AIDS),))
COVERED = Finding(indication="covered", summary="", citations=(cite(AIDS),), prior_auth=True, limits=(cite(AIDS),))
ANN = Signature(by="Ann", at=datetime(2027, 1, 2, tzinfo=UTC))


def rule(indication="covered", **reach):
    quote = Quote(provision_id="no-aids" if indication == "excluded" else "aids")
    return ReviewedRule(reach=Reach(service="hearing_care", **reach), indication=indication, quote=quote)


def ask(*rules, finding=EXCLUDED, rows=(), code="V5261", **fields):
    reviewer = Reviewer(PLAN, Reviewed(rules=rules, rows=rows), load_vocabulary())
    return reviewer(Request(request_id="r", plan_id="gold", code=code, **fields), finding)


def kind(code):
    return kind_of(load_vocabulary().profile(code))


def test_every_service_is_made_of_known_attributes_and_holds_its_own_codes():
    vocabulary = load_vocabulary()
    assert 100 <= len(services()) <= 200
    for service in services().values():
        assert set(service.attributes) <= vocabulary.attributes.keys()
        assert {service_of(vocabulary.profile(code), vocabulary).id for code in service.codes} == {service.id}


def test_a_kinds_ranges_hold_its_codes_and_no_others():
    vocabulary = load_vocabulary()
    for code in ("97810", "V5261", "0232T", "99213"):
        ends = [(span[:5], span[-5:]) for span in ranges_of([kind(code)], vocabulary)]
        assert any(first <= code <= last for first, last in ends)
        assert {kind(end) for pair in ends for end in pair} == {kind(code)}


def test_a_correction_reaches_its_service_its_kinds_or_its_code():
    assert [ask(rule(), code=code).indication for code in ("V5261", "V5266", "97810")] == ["covered"] * 2 + ["excluded"]
    batteries = rule(kinds=(kind("V5266"),))
    assert [ask(batteries, code=code).indication for code in ("V5261", "V5266")] == ["excluded", "covered"]
    one = replace(rule("excluded"), reach=Reach(code="V5261"))
    assert [ask(one, rule(), code=code).indication for code in ("V5261", "V5260")] == ["excluded", "covered"]
    assert (ask(rule()).policy, ask(rule()).citations[0].text) == ("reviewer", AIDS.text)


def test_an_age_or_a_fact_that_the_request_leaves_out_becomes_a_question():
    young = rule(max_age=18)
    assert [ask(young, age=age).indication for age in (18, 19, None)] == ["covered", "excluded", "conditional"]
    assert ask(young).questions == ("Is the member under 19?",)
    assert ask(young, facts={ask(young).question_facts[0]: True}).indication == "covered"
    injured = rule(fact="accidental_injury")
    given = [{"accidental_injury": True}, {"accidental_injury": False}, {}]
    assert [ask(injured, facts=facts).indication for facts in given] == ["covered", "excluded", "conditional"]
    assert ask(injured).question_facts == ("accidental_injury",)


def test_a_correction_for_one_network_leaves_the_other():
    outside = rule("excluded", network="out_of_network")
    assert ask(outside, finding=COVERED, network="in_network").indication == "covered"
    assert ask(outside, finding=COVERED, network="out_of_network").indication == "excluded"
    unnamed = ask(outside, finding=COVERED)
    assert (unnamed.indication, unnamed.out_of_network) == ("covered", "excluded")


def test_a_correction_for_either_network_leaves_the_plans_own_bar_outside_it():
    assert ask(rule(), finding=replace(COVERED, out_of_network="excluded")).out_of_network == "excluded"
    barred = replace(EXCLUDED, policy="network_decides")
    assert ask(rule(), finding=barred, network="out_of_network").indication == "excluded"
    assert ask(rule(network="out_of_network"), finding=barred, network="out_of_network").indication == "covered"


def test_a_reviewers_question_can_be_answered():
    asking = replace(rule("conditional"), question="Is the loss over 40 dB?")
    assert (ask(asking).questions, ask(asking).question_facts) == (("Is the loss over 40 dB?",), (QUESTION_FACT,))
    assert [ask(asking, facts={QUESTION_FACT: said}).indication for said in (True, False)] == ["covered", "excluded"]


def test_the_limit_and_the_authorization_are_corrected_apart_from_the_indication():
    limit = Quote(provision_id="aids", text="One for each ear.")
    terms = ReviewedRule(reach=rule().reach, authorization="not_required", limits=(limit,))
    found = ask(terms, finding=COVERED)
    assert (found.citations, found.prior_auth, found.limits[0].text) == (COVERED.citations, False, limit.text)
    (both,) = joined(Reviewed(rules=(rule(),)), Reviewed(rules=(terms,))).rules
    assert (both.indication, both.authorization) == ("covered", "not_required")


def test_a_corrected_limit_brings_its_own_amounts():
    capped = replace(COVERED, limit_amounts=tuple(amounts_in("20 visits a year")))
    assert ask(rule(), finding=capped).limit_amounts == capped.limit_amounts
    assert ask(ReviewedRule(reach=rule().reach, limits=()), finding=capped).limit_amounts == ()


def test_a_lapsed_correction_and_a_mismatched_description_change_nothing():
    assert ask(replace(rule(), lapsed=True)) is EXCLUDED
    mismatch = Finding(indication="escalated", reason="description_mismatch", summary="")
    assert ask(rule(), finding=mismatch) is mismatch


def test_only_the_answer_that_was_seen_is_signed_off():
    rows = (
        SignedRow(
            service="hearing_care", seen=(answer_digest(kind("V5261"), None, EXCLUDED),), signature=ANN, plan_id="gold"
        ),
    )
    moved = replace(EXCLUDED, citations=(cite(replace(NO_AIDS, text="7. Hearing aids.", page=9, last_page=9)),))
    assert [ask(finding=each, rows=rows).signed_off for each in (EXCLUDED, moved, COVERED)] == [ANN, ANN, None]
    assert ask(rows=rows, code="V5266").signed_off is None
    assert ask(rows=rows, network="out_of_network").signed_off is None


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (replace(rule(), quote=Quote(provision_id="aids", text="We cover wigs.")), "must name a provision"),
        (replace(rule(), quote=None), "must name a provision"),
        (rule(min_age=30, max_age=20), "youngest age"),
        (ReviewedRule(reach=rule().reach), "must change"),
        (replace(rule(), reach=Reach(service="nothing")), "a service of the grid"),
    ],
)
def test_a_correction_that_cannot_hold_is_refused(bad, message):
    with pytest.raises(InputError, match=message):
        check_rule(bad, PLAN)


def test_the_first_releases_review_rules_still_apply_and_are_still_listed():
    when = (Condition(codes=CodeRange(first="V5261", last="V5261"), prominence="title"),)
    stored = Rule(
        id="x", name="reviewed_V5261", effect="cover", provision_id="aids", start=0, end=9, when=when, origin="review"
    )
    for old, indication in ((stored, "covered"), (replace(stored, only_if=(Proviso(text="so"),)), "conditional")):
        rule_set = seal(PLAN, [old], "words", "local", "")
        assert ask(*reviewed_in(rule_set).rules).indication == indication
        resealed = with_reviewed(rule_set, PLAN, reviewed_in(rule_set))
        assert [(each.name, each.effect) for each in listed_rules(resealed, PLAN).rules] == [
            ("reviewed_V5261", "cover")
        ]
