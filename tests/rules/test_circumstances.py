"""How a request's network, place, age, diagnoses and facts change its answer."""

from itertools import product

import pytest

from covertrace.schemas.requests import Request
from tests.rules.typed import TypedPlan

PLAN = """
## Schedule
| Service | In network | Out of network |
|---|---|---|
| Office visits {G office_visit} | $25 copay {$} | 40% of the bill {$} |
| MRI scans {G mri} | 20% of the bill {$} | Not covered {X} |
| Routine physical {G routine_physical} | No charge {$} | Not covered {X} |
| Hospital stays {G inpatient_hospital_care surgery ?inpatient} | $500 {$} | $900 {$} |
| Day surgery {G surgery ?outpatient} | $100 {$} | $300 {$} |

## Benefits
### Hearing
We cover hearing aids for members under age 19. {GC hearing_aid ?child}
### Screening
We cover a screening colonoscopy for members aged 45 and over. {GC screening_colonoscopy}
### Wigs
We cover a wig for a member under age 19 with cancer. {GC wig ?child ?cancer}
### Reconstruction
We cover surgery that restores a function. {G reconstructive_surgery}
### Maternity
We cover childbirth. {G maternity_care}

## Approval
Every admission needs approval. {A inpatient_hospital_care ?inpatient}

## Exclusions
- Cosmetic surgery. {X cosmetic}
- Routine foot care, unless you have diabetes. {XE routine_foot_care ^diabetes}
- Exams for sports or work. {X third_party_exam ~routine_physical ?third_party_required}
- Infertility treatment. {X infertility}
- Vision therapy, except for convergence insufficiency. {XE vision_therapy}
"""


@pytest.fixture(scope="module")
def plan():
    return TypedPlan(PLAN)


def test_the_network_column_decides_and_prices(plan):
    mri, visit = plan.ranking("covered", "MRI"), plan.ranking("covered", "Office visits")
    outside = plan.ask("72148", mri, network="out_of_network")
    assert (outside.indication, outside.policy) == ("excluded", "network_decides")
    assert outside.citations[0].text == "MRI scans 20% of the bill Not covered"
    costs = [plan.ask("99213", visit, network=each).cost[0].text for each in (None, "in_network", "out_of_network")]
    assert costs == ["$25 copay", "$25 copay", "40% of the bill"]
    assert plan.ask("99213", visit, network="out_of_network").indication == "covered"


def test_with_no_network_the_answer_is_for_in_network_and_says_where_the_other_differs(plan):
    mri, visit = plan.ask("72148", plan.ranking("covered", "MRI")), plan.ask("99213", plan.ranking("covered", "Office"))
    assert (mri.indication, mri.out_of_network, visit.out_of_network) == ("covered", "excluded", None)
    assert "Out of network it is excluded" in mri.summary


def test_a_plan_that_pays_nothing_out_of_network_puts_such_a_line_in_doubt():
    plan = TypedPlan("## Care\nWe cover surgery. {G surgery}\n## Network\nWe pay no other doctors. {X @out}")
    finding = plan.ask("27447", plan.ranking("covered", "surgery"), network="out_of_network")
    assert (finding.indication, finding.question_facts) == ("conditional", ("conditions_met",))


def test_a_benefit_for_hospital_stays_gives_way_to_an_outpatients():
    plan = TypedPlan("## Stays\nWe cover stays. {G inpatient_hospital_care surgery}\n## Day\nSo is this. {G surgery}")
    finding = plan.ask("27447", plan.ranking("covered", "We cover stays", "So is this"), place_of_service="24")
    assert (finding.policy, finding.citations[0].heading) == ("place_decides", ("Day",))


def test_an_exam_for_sport_is_in_doubt_under_an_exclusion_of_such_exams():
    plan = TypedPlan("## Care\nWe cover physicals. {G routine_physical}\n## Not\nNo sports exams. {X third_party_exam}")
    ranking = plan.ranking("covered", "physicals")
    assert plan.ask("99395", ranking, diagnoses=("Z02.5",)).question_facts == ("third_party_required",)
    replies = [{"third_party_required": holds} for holds in (True, False)]
    stated = [plan.ask("99395", ranking, diagnoses=("Z02.5",), facts=facts) for facts in replies]
    assert [each.indication for each in stated] == ["excluded", "covered"]


def test_a_benefit_that_asks_for_authorization_itself_is_believed_though_the_ranker_missed_it():
    plan = TypedPlan("## Scans\nWe cover scans. {G mri} They need our approval. {A mri}")
    finding = plan.ask("72148", plan.ranking("covered", "We cover scans"))
    assert (finding.prior_auth, finding.prior_auth_citation.heading) == (True, ("Scans",))


def test_a_stated_purpose_settles_a_service_whose_kind_the_exclusion_spares():
    plan = TypedPlan(
        "## Repair\nWe cover repairs. {G reconstructive_surgery}\n"
        "## Not\nNothing cosmetic, except repairs. {XE cosmetic ^reconstructive_surgery}"
    )
    ranking = plan.ranking("conditional", "Nothing cosmetic", "We cover repairs")
    answers = [plan.ask("15823", ranking, facts={"cosmetic": holds}) for holds in (True, False)]
    assert [each.indication for each in answers] == ["excluded", "covered"]


def test_emergency_care_needs_no_authorization():
    plan = TypedPlan("## Rides\nWe cover ambulances. {G ambulance} Booked rides need approval. {A ambulance}")
    ranking = plan.ranking("covered", "We cover ambulances", authorization=["Booked rides"])
    assert [plan.ask(code, ranking).prior_auth for code in ("A0427", "A0428")] == [None, True]


def test_the_place_chooses_the_row_and_the_authorization(plan):
    ranking = plan.ranking("covered", "Hospital stays", "Day surgery", authorization=["Every admission"])
    stay, day = (plan.ask("27447", ranking, place_of_service=place) for place in ("21", "24"))
    assert (stay.citations[0].text, stay.prior_auth) == ("Hospital stays $500 $900", True)
    assert (day.citations[0].text, day.prior_auth, day.cost[0].text) == ("Day surgery $100 $300", None, "$100")


def test_an_admission_needs_authorization_though_the_service_does_not_unless_it_is_childbirth(plan):
    knee, birth = plan.ranking("covered", "Day surgery"), plan.ranking("covered", "childbirth")
    admitted = plan.ask("27447", knee, place_of_service="21")
    assert (admitted.prior_auth, admitted.citations[0].text) == (True, "Hospital stays $500 $900")
    assert plan.ask("59400", birth, place_of_service="21").prior_auth is None


@pytest.mark.parametrize("ranked", ["covered", "conditional"])
def test_age_settles_a_benefit_for_children(plan, ranked):
    ranking = plan.ranking(ranked, "hearing aids")
    asked = plan.ask("V5261", ranking)
    assert (asked.questions, asked.question_facts) == (("Is the member under 19?",), ("age_in_range",))
    assert [plan.ask("V5261", ranking, age=age).indication for age in (0, 18, 19)] == ["covered", "covered", "excluded"]
    answered = [plan.ask("V5261", ranking, facts={"age_in_range": holds}).indication for holds in (True, False)]
    assert answered == ["covered", "excluded"]


def test_the_age_for_a_screening_is_assumed_until_the_request_contradicts_it(plan):
    ranking = plan.ranking("covered", "screening colonoscopy")
    said = [plan.ask("G0121", ranking, age=age).indication for age in (None, 52, 30)]
    assert said == ["covered", "covered", "conditional"]


def test_an_age_and_a_diagnosis_must_both_hold(plan):
    asked = [{"age": 9}, {"age": 9, "diagnoses": ("C91.00",)}, {"age": 40, "diagnoses": ("C91.00",)}]
    said = [plan.ask("A9282", plan.ranking("conditional", "a wig"), **fields).indication for fields in asked]
    assert said == ["conditional", "covered", "excluded"]


def test_an_unknown_purpose_is_a_question_that_a_fact_or_a_diagnosis_answers(plan):
    ranking = plan.ranking("conditional", "restores", "Cosmetic")
    finding = plan.ask("15823", ranking)
    assert (finding.question_facts, finding.attributes["is_cosmetic"]) == (("cosmetic",), None)
    assert [citation.kind for citation in finding.citations] == ["exclusion", "benefit"]
    for fields, indication in [
        ({"facts": {"cosmetic": True}}, "excluded"),
        ({"facts": {"cosmetic": False}}, "covered"),
        ({"diagnoses": ("Z41.1",)}, "excluded"),
        ({"diagnoses": ("H53.40",)}, "covered"),
    ]:
        settled = plan.ask("15823", ranking, **fields)
        assert (settled.indication, settled.citations[0].kind == "exclusion") == (indication, indication == "excluded")


@pytest.mark.parametrize("ranked", ["excluded", "conditional"])
def test_a_diagnosis_meets_an_exception(plan, ranked):
    settled = plan.ask("11055", plan.ranking(ranked, "foot care"), diagnoses=("E11.9",))
    assert (settled.indication, settled.policy) == ("covered", "exception_lifts_exclusion")
    assert settled.attributes["is_diabetes"] is True


def test_an_absent_diagnosis_settles_nothing_and_a_denied_fact_does(plan):
    ranking = plan.ranking("conditional", "foot care")
    assert plan.ask("11055", ranking, diagnoses=("I10",)).questions == ("Does the member have diabetes?",)
    assert plan.ask("11055", ranking, facts={"diabetes": False}).indication == "excluded"


@pytest.mark.parametrize(
    ("code", "words", "diagnosis", "fact"),
    [("99395", "Routine physical", "Z02.5", "third_party_required"), ("99213", "Office", "N97.9", "infertility")],
)
def test_a_diagnosis_only_hints_at_the_purpose_of_an_ordinary_line(plan, code, words, diagnosis, fact):
    ranking = plan.ranking("covered", words)
    hinted = plan.ask(code, ranking, diagnoses=(diagnosis,))
    assert (hinted.indication, hinted.question_facts, hinted.citations[0].kind) == ("conditional", (fact,), "exclusion")
    answers = [plan.ask(code, ranking, diagnoses=(diagnosis,), facts={fact: holds}) for holds in (True, False)]
    assert [each.indication for each in answers] == ["excluded", "covered"]


def test_an_exception_that_no_attribute_knows_is_asked_in_the_plans_words_and_can_be_answered(plan):
    ranking = plan.ranking("conditional", "Vision therapy")
    finding = plan.ask("92065", ranking)
    assert "convergence insufficiency" in finding.questions[0]
    answers = [plan.ask("92065", ranking, facts={finding.question_facts[0]: holds}) for holds in (True, False)]
    assert [each.indication for each in answers] == ["covered", "excluded"]


def test_an_answer_that_a_circumstance_changed_is_never_called_sure(plan):
    ranking = plan.ranking("covered", "MRI", confidence=0.99)
    assert [plan.ask("72148", ranking, network=each).confidence for each in (None, "out_of_network")] == [0.99, 0.85]


def test_remembered_findings_are_those_that_a_fresh_look_gives(plan):
    rankings = {
        "V5261": plan.ranking("conditional", "hearing aids"),
        "G0121": plan.ranking("covered", "screening colonoscopy"),
        "11055": plan.ranking("conditional", "foot care"),
        "27447": plan.ranking("covered", "Hospital stays", "Day surgery"),
    }
    remembering, seen = plan.assessor(), set()
    for code, age, diagnoses, place in product(
        rankings, [None, 5, 18, 19, 44, 45], [(), ("E11.9",)], [None, "21", "24"]
    ):
        fields = {"age": age, "diagnoses": diagnoses, "place_of_service": place}
        finding = remembering.assess(Request(request_id="r", plan_id="p", code=code, **fields), rankings[code])
        assert finding == plan.ask(code, rankings[code], **fields)
        seen.add((code, finding.indication))
    assert len(seen) == 8
