"""Which policy decides, and what the answer says of it."""

import pytest
from msgspec.structs import replace

from covertrace.schemas.plans import Note
from covertrace.schemas.requests import Outcome
from tests.rules.typed import TypedPlan

PLAN = """
## Benefits
### Surgery
We cover surgery. {G surgery}
### Insemination
We cover artificial insemination. {G artificial_insemination}
### Acupuncture
We cover acupuncture. {G acupuncture}
### Chiropractic
We cover chiropractic care. {G chiropractic_care} It needs our approval in advance. {A chiropractic_care}
You get 20 visits a year. {L chiropractic_care} You must have a proven subluxation. {C chiropractic_care}

## Exclusions
- Infertility treatment. {X infertility}
- Acupuncture, except as described above. {XY acupuncture}
- Dizziness therapy, dermabrasion and wigs. {X vestibular_rehabilitation dermabrasion wig}
- Services billed under codes 10000-14999 or 97110-97140. {X}
- Write to 400 Mill Road, Sterling, VA 20205, or PO Box 27447. {X}
"""


@pytest.fixture(scope="module")
def plan():
    return TypedPlan(PLAN)


def test_a_service_that_is_not_named_falls_back_to_its_class(plan):
    finding = plan.ask("27130", plan.ranking("covered", "We cover surgery"))
    assert (finding.rule, finding.policy, finding.confidence) == ("surgery_benefit", "benefit_applies", 0.9)
    assert finding.attributes == {"is_hip_replacement": True, "is_surgery": True}
    assert finding.summary == "The plan has a benefit for surgery, which takes in hip replacement."


@pytest.mark.parametrize(
    ("code", "benefit", "exclusion", "policy"),
    [
        ("58322", "artificial insemination", "Infertility", "specific_beats_general"),
        ("97810", "We cover acupuncture", "except as described", "exception_lifts_exclusion"),
    ],
)
def test_an_exclusion_that_is_set_aside_is_named_and_quoted(plan, code, benefit, exclusion, policy):
    finding = plan.ask(code, plan.ranking("covered", benefit, exclusion))
    assert (finding.policy, len(finding.overrode)) == (policy, 1)
    assert [citation.kind for citation in finding.citations] == ["benefit", "exclusion"]


def test_a_rule_about_several_services_is_named_after_this_one(plan):
    finding = plan.ask("15780", plan.ranking("excluded", "dermabrasion"))
    assert (finding.rule, finding.citations[0].focus) == ("dermabrasion_exclusion", "dermabrasion")


def test_a_listed_code_beats_the_ranking(plan):
    ranking = plan.ranking("covered", "We cover surgery")
    finding = plan.ask("97112", ranking)
    assert (finding.indication, finding.policy, finding.citations[0].focus) == ("excluded", "listed_code", "97110")


@pytest.mark.parametrize("code", ["1036F", "20205", "27447"])
def test_a_range_holds_no_code_with_a_letter_and_an_address_holds_none(plan, code):
    assert plan.ask(code, plan.ranking("covered", "We cover surgery")).policy != "listed_code"


def test_two_likely_poles_escalate_with_both_passages(plan):
    ranking = plan.ranking("covered", "We cover acupuncture", "Acupuncture, except", confidence=0.5)
    rival = Outcome(indication="excluded", passage=1, confidence=0.45)
    finding = plan.ask("97810", replace(ranking, outcomes=(*ranking.outcomes, rival)))
    assert (finding.reason, finding.policy) == ("rules_conflict", "both_answers_likely")
    assert [citation.kind for citation in finding.citations] == ["benefit", "exclusion"]


def test_a_clause_of_unknown_stance_never_grants_and_is_quoted():
    plan = TypedPlan("## Care\nWigs are another matter. {G wig}")
    (provision,) = plan.plan.provisions
    unknown = tuple(replace(clause, stance="unknown") if clause.topics else clause for clause in provision.clauses)
    plan.plan = replace(plan.plan, provisions=(replace(provision, clauses=unknown),))
    finding = plan.ask("A9282", plan.ranking("covered", "Wigs"))
    assert (finding.indication, finding.reason) == ("escalated", "unclear_clause")
    assert "another matter" in finding.citations[0].text


def test_a_service_named_in_unread_text_escalates():
    plan = TypedPlan(PLAN, unread=(Note(role="sentence", text="Knee replacement not cov", page=3),))
    ranking = plan.ranking("covered", "We cover surgery")
    assert [plan.ask(code, ranking).reason for code in ("27447", "27130")] == ["unread_text", None]


@pytest.mark.parametrize("mark", [{"document": 1}, {"amends": True}])
def test_a_rider_takes_precedence_either_way_given_apart_or_bound_in(mark):
    plan = TypedPlan(
        PLAN + "## Later\n### A\nWigs are now paid. {G wig}\n### B\nChiropractic ends. {X chiropractic_care}"
    )
    provisions = (replace(each, **mark) if "Later" in each.heading else each for each in plan.plan.provisions)
    plan.plan = replace(plan.plan, provisions=tuple(provisions))
    wig = plan.ask("A9282", plan.ranking("excluded", "dermabrasion"))
    spine = plan.ask("98941", plan.ranking("covered", "We cover chiropractic"))
    assert [(each.indication, each.policy) for each in (wig, spine)] == [
        ("covered", "rider_beats_plan"),
        ("excluded", "rider_beats_plan"),
    ]


def test_an_option_that_refuses_the_service_makes_it_conditional():
    plan = TypedPlan(
        """## Schedule
        | Service | High Option | Standard Option |
        |---|---|---|
        | Acupuncture {G acupuncture} | 20% {$} | All charges {X} |
        | Surgery {G surgery} | 10% {$} | 30% {$} |"""
    )
    finding = plan.ask("97810", plan.ranking("covered", "Acupuncture"))
    assert finding.questions == ("Does the member have an option other than Standard?",)
    assert plan.ask("27447", plan.ranking("covered", "Surgery")).indication == "covered"


def test_silence_shows_the_nearest_passages(plan):
    finding = plan.ask("V5261", plan.ranking("escalated", "We cover surgery"))
    assert (finding.reason, finding.citations[0].heading[-1]) == ("plan_silent", "Surgery")


def test_a_code_that_says_nothing_escalates(plan):
    ranking = plan.ranking("covered", "We cover surgery")
    assert plan.ask("E1399", ranking).reason == "unknown_code"
    assert plan.ask("27447", ranking, description="hearing aid").reason == "description_mismatch"


def test_authorization_limits_and_criteria_come_with_their_own_words(plan):
    details = {"authorization": ["approval"], "limits": ["20 visits"], "criteria": ["subluxation"]}
    ranking = plan.ranking("covered", "We cover chiropractic", **details)
    finding = plan.ask("98941", ranking)
    assert (finding.prior_auth_in_words, finding.prior_auth_citation.text) == (
        "required",
        "It needs our approval in advance.",
    )
    assert [each.text for each in (*finding.limits, *finding.criteria)] == [
        "You get 20 visits a year.",
        "You must have a proven subluxation.",
    ]
    assert plan.ask("98941", ranking, facts={"criteria_met": False}).indication == "excluded"


def test_unmet_criteria_that_the_plan_does_not_state_go_to_a_person(plan):
    finding = plan.ask("27130", plan.ranking("covered", "We cover surgery"), facts={"criteria_met": False})
    assert (finding.indication, finding.reason) == ("escalated", "criteria_unmet")
    assert finding.citations[0].text.endswith("We cover surgery.")


@pytest.mark.parametrize(("letter", "words"), [("A", "required"), ("M", "may be required"), ("W", "not required")])
def test_may_require_is_told_apart_from_requires(letter, words):
    plan = TypedPlan(f"## Care\nWe cover acupuncture. {{G acupuncture}} As to approval. {{{letter} acupuncture}}")
    ranking = plan.ranking("covered", "We cover", authorization=["approval"])
    assert plan.ask("97810", ranking).prior_auth_in_words == words
