"""Which of several benefits, limits, criteria and prices is quoted for one request."""

from itertools import product

import pytest
from msgspec.structs import replace

from covertrace.schemas.requests import Request
from tests.rules.typed import TypedPlan

PLAN = """
## Schedule
| Service | In network | Out of network |
|---|---|---|
| Lab work {G laboratory} | $10 a test {$} | Not covered {X} |
| Wellness {G preventive_care} | No charge {$} | $90 {$} |
| Acupuncture {G acupuncture} | See needles below {P} | See needles below {P} |

## Benefits
### Preventive Care
We cover these checks. {G preventive_care}

- One adult physical each year. {GL routine_physical}
- Well-child visits. {G well_child_care}
- A cholesterol check, once every 5 years. {GL cholesterol_test}
- A colonoscopy, once every 10 years. {GL screening_colonoscopy}
### Tests
We cover laboratory work that a doctor orders. {G laboratory}
### Outpatient Hospital Services
We cover operations in a hospital's day unit. {G surgery}
### Minor Procedures
We cover operations by your own doctor. {G surgery}
### Video Care
We cover visits by video. {G telehealth}
### Doctors
We cover visits to a doctor. {G office_visit}
### Further Care
We cover acupuncture by a licensed person. {G acupuncture}
### Hearing
We cover hearing aids. {G hearing_aid}
Members under age 19 get one aid every 2 years. {L hearing_aid ?child}
Members aged 19 and over get one aid every 5 years. {L hearing_aid}
Hearing aids must be fitted by an audiologist. {C hearing_aid}
### Reminders
You may have one hearing aid every 5 years. {L hearing_aid}
Hearing aids must be fitted by an audiologist. {C hearing_aid} Keep your receipt. {L}
### Transplants
A transplant must be done at a listed center. {GC transplant}

## Approval
- Sleep studies need approval first. {A sleep_study}
- Blood work in a hospital stay needs approval first. {A laboratory ?inpatient}
"""


@pytest.fixture(scope="module")
def plan():
    return governing(TypedPlan(PLAN))


def governing(typed):
    """Labels give no chance that a clause governs. Here every grant does."""

    def marked(clause):
        return replace(clause, chances=clause.chances | {"governs": clause.chances.get("grants", 0)})

    provisions = (replace(each, clauses=tuple(map(marked, each.clauses))) for each in typed.plan.provisions)
    typed.plan = replace(typed.plan, provisions=tuple(provisions))
    return typed


def texts(citations):
    return [citation.text for citation in citations]


def test_a_test_for_an_illness_is_not_quoted_as_a_screening_nor_given_its_limit(plan):
    ranking = plan.ranking("covered", "cholesterol check", limits=["cholesterol check"])
    screening, illness = (plan.ask("80061", ranking, diagnoses=(each,)) for each in ("Z13.220", "E78.5"))
    assert (screening.citations[0].heading[-1], len(screening.limits)) == ("Preventive Care", 1)
    assert illness.citations[0].heading[-1] in ("Tests", "Schedule")
    assert (illness.limits, texts(illness.cost)) == ((), ["$10 a test"])


def test_preventive_care_stays_so_whatever_the_diagnosis(plan):
    finding = plan.ask("99396", plan.ranking("covered", "adult physical"), diagnoses=("I10",))
    assert finding.citations[0].heading[-1] == "Preventive Care"


def test_a_line_in_the_office_does_not_quote_the_hospitals_benefit(plan):
    ranking = plan.ranking("covered", "day unit")
    quoted = [plan.ask("11102", ranking, place_of_service=place).citations[0].heading[-1] for place in ("22", "11")]
    assert quoted == ["Outpatient Hospital Services", "Minor Procedures"]


def test_a_visit_by_video_and_one_in_person_each_quote_their_own_benefit(plan):
    ranking = plan.ranking("covered", "visits by video", "visits to a doctor")
    quoted = [plan.ask("99213", ranking, place_of_service=place).citations[0].heading[-1] for place in ("10", "11")]
    assert quoted == ["Video Care", "Doctors"]


def test_a_row_that_only_points_elsewhere_gives_way_to_the_benefit(plan):
    finding = plan.ask("97810", plan.ranking("covered", "Acupuncture", "licensed person"))
    assert (finding.citations[0].heading[-1], finding.cost) == ("Further Care", ())


def test_a_price_is_quoted_with_its_rows_name(plan):
    finding = plan.ask("85025", plan.ranking("covered", "$10 a test"))
    assert finding.citations[0].text == "Lab work $10 a test Not covered"


def test_a_limit_is_shown_once_and_only_for_the_members_age(plan):
    limits = ["under age 19", "aged 19 and over", "You may have one", "Keep your receipt"]
    ranking = plan.ranking("covered", "We cover hearing aids", limits=limits)
    assert texts(plan.ask("V5261", ranking, age=40).limits) == ["Members aged 19 and over get one aid every 5 years."]
    assert "under age 19" in plan.ask("V5261", ranking, age=9).limits[0].text


def test_a_service_does_not_get_the_limit_of_its_neighbour_in_a_list(plan):
    ranking = plan.ranking("covered", "Well-child", limits=["Well-child", "adult physical", "colonoscopy"])
    assert plan.ask("99392", ranking, age=3).limits == ()


def test_criteria_leave_out_another_services_and_are_not_repeated(plan):
    ranking = plan.ranking("covered", "We cover hearing aids", criteria=["audiologist", "listed center"])
    again = replace(ranking.criteria[0], provision_id=plan.passage("You may have one").provision_id)
    reminder = next(each for each in plan.plan.provisions if each.id == again.provision_id)
    at, clause = next(pair for pair in enumerate(reminder.clauses) if pair[1].stance == "sets_criteria")
    again = replace(again, clause=at, start=clause.start, end=clause.end)
    finding = plan.ask("V5261", replace(ranking, criteria=(*ranking.criteria, again)))
    assert texts(finding.criteria) == ["Hearing aids must be fitted by an audiologist."]


def test_authorization_is_not_taken_from_another_services_item(plan):
    asked = [
        plan.ask(code, plan.ranking("covered", "laboratory work", authorization=["Sleep studies"])).prior_auth
        for code in ("85025", "95810")
    ]
    assert asked == [None, True]


def test_the_schedules_row_refuses_out_of_network_though_only_the_prose_was_ranked(plan):
    finding = plan.ask("85025", plan.ranking("covered", "laboratory work"), network="out_of_network")
    assert (finding.indication, finding.citations[0].text) == ("excluded", "Lab work $10 a test Not covered")


def test_remembered_findings_are_those_that_a_fresh_look_gives(plan):
    rankings = {
        "80061": plan.ranking("covered", "cholesterol check", limits=["cholesterol check"]),
        "11102": plan.ranking("covered", "day unit"),
        "V5261": plan.ranking("covered", "We cover hearing aids", limits=["under age 19", "aged 19 and over"]),
    }
    remembering = plan.assessor()
    for code, age, diagnoses, place in product(rankings, [None, 18, 19], [(), ("E78.5",)], [None, "11", "22"]):
        fields = {"age": age, "diagnoses": diagnoses, "place_of_service": place}
        finding = remembering.assess(Request(request_id="r", plan_id="p", code=code, **fields), rankings[code])
        assert finding == plan.ask(code, rankings[code], **fields)


def test_a_refusal_out_of_network_under_one_benefit_does_not_reach_the_others():
    plan = TypedPlan(
        "## Visits\nWe cover visits. {G office_visit}\n"
        "## Bariatric Surgery\nWe cover it. {G bariatric_surgery} We pay no outside doctor. {X @out}"
    )
    asked = [("99213", "We cover visits"), ("43775", "We cover it")]
    said = [plan.ask(code, plan.ranking("covered", words), network="out_of_network") for code, words in asked]
    assert [each.indication for each in said] == ["covered", "excluded"]


def test_a_schedule_that_refuses_every_row_out_of_network_puts_a_service_with_no_row_in_doubt():
    names = ("mri", "ct_scan", "x_ray", "surgery", "laboratory")
    rows = "\n".join(f"| Care {name[:2]} {{G {name}}} | $5 {{$}} | Not covered {{X}} |" for name in names)
    plan = TypedPlan(
        f"## Schedule\n| Service | In network | Out of network |\n|---|---|---|\n{rows}\n\n"
        "## Needles\nWe cover needles. {G acupuncture}"
    )
    finding = plan.ask("97810", plan.ranking("covered", "needles"), network="out_of_network")
    assert (finding.indication, finding.citations[0].heading) == ("conditional", ("Needles",))
    assert "Not covered" in finding.citations[1].text


def test_the_ages_in_a_benefits_heading_hold_for_it():
    plan = TypedPlan("## Hearing aids for members under age 22\nWe cover one for each ear. {G hearing_aid}")
    said = [plan.ask("V5261", plan.ranking("covered", "each ear"), age=age).indication for age in (21, 22)]
    assert said == ["covered", "excluded"]


def test_the_ages_in_a_lists_item_hold_for_the_sentences_that_go_on_from_it():
    item = "- Hearing aids for members age 21 and younger. {G hearing_aid} We pay for one for each ear. {G hearing_aid}"
    plan = TypedPlan(f"## Hearing\nWe cover these. {{G hearing_care}}\n\n{item}")
    said = [plan.ask("V5261", plan.ranking("covered", "each ear"), age=age).indication for age in (21, 58)]
    assert said == ["covered", "excluded"]


def test_the_ages_that_open_a_list_outweigh_a_guess_that_its_item_is_for_children():
    opener = "Members age 21 and over get these: {G dental_care}"
    plan = TypedPlan(f"## Teeth\n{opener}\n\n- Cleanings. {{G dental_cleaning ?child}}")
    assert plan.ask("D1110", plan.ranking("covered", "Cleanings"), age=36).indication == "covered"


def test_a_test_ordered_as_a_screening_quotes_the_preventive_benefit(plan):
    ranking = plan.ranking("covered", "laboratory work", "cholesterol check")
    assert plan.ask("80061", ranking, diagnoses=("Z13.220",)).citations[0].heading[-1] == "Preventive Care"


def test_of_two_items_that_need_approval_the_one_that_names_the_service_is_quoted():
    plan = TypedPlan(
        "## Scans\nWe cover scans. {G mri}\n## Approval\n"
        "- Pictures of the blood vessels need approval. {A mri}\n- An MRI needs our approval first. {A mri}"
    )
    finding = plan.ask("72148", plan.ranking("covered", "We cover scans", authorization=["Pictures", "An MRI"]))
    assert "An MRI" in finding.prior_auth_citation.text
    assert "Pictures" not in finding.prior_auth_citation.text


def test_several_prices_for_one_network_are_told_apart_by_their_headers():
    plan = TypedPlan(
        "## Schedule\n| Service | Tier 1 you pay | Tier 2 you pay |\n|---|---|---|\n"
        "| Scans {G mri} | $50 copay {$} | $90 copay {$} |"
    )
    costs = plan.ask("72148", plan.ranking("covered", "Scans")).cost
    assert [(each.lead_in, each.text) for each in costs] == [
        ("Tier 1 you pay", "$50 copay"),
        ("Tier 2 you pay", "$90 copay"),
    ]


def test_a_clause_that_can_only_be_a_grant_does_not_escalate_everyday_care():
    plan = TypedPlan(
        "## Gear\nRenting is an eligible expense. {G durable_medical_equipment}\n"
        "## Chart\nWe cover gear. {G durable_medical_equipment}"
    )
    first, *rest = plan.plan.provisions
    ranking = plan.ranking("covered", "Renting", "We cover gear", confidence=0.8)
    ranking = replace(ranking, outcomes=(replace(ranking.outcomes[0], passage=1),))
    said = []
    for chances in ({"grants": 0.4}, {"grants": 0.4, "excludes": 0.4}):
        clauses = tuple(replace(each, stance="unknown", chances=chances) for each in first.clauses)
        plan.plan = replace(plan.plan, provisions=(replace(first, clauses=clauses), *rest))
        said.append(plan.ask("K0001", ranking).indication)
    assert said == ["covered", "escalated"]
