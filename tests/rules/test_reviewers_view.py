"""What a reviewer reads besides the indication: the quotation, the words picked out in it, and the questions."""

from datetime import UTC, datetime

import pytest

from covertrace.cli.answers import print_answers
from covertrace.cli.output import Format
from covertrace.schemas.answers import Versions, answer
from covertrace.schemas.requests import Request
from tests.rules.typed import TypedPlan

FILLER = " ".join(["Each request is reviewed against the standards that we publish every year."] * 9)


def under_exclusion(item, code, indication="excluded"):
    plan = TypedPlan(f"## Exclusions\nWe do not cover the following:\n\n- {item}")
    return plan.ask(code, plan.ranking(indication, item[:8]))


def under_benefit(text, words, code, indication="covered", **fields):
    plan = TypedPlan(f"## Benefits\n### Care\n{text}")
    return plan.ask(code, plan.ranking(indication, words), **fields)


def test_the_word_that_names_the_service_is_picked_out_under_its_lead_in():
    (cited,) = under_exclusion("Hypnosis, needle acupuncture, and rolfing. {X acupuncture}", "97810").citations
    assert (cited.focus, cited.lead_in) == ("acupuncture", "We do not cover the following:")


def test_a_listed_code_is_picked_out():
    finding = under_exclusion("Procedure codes 97810 needling, 90880 hypnosis and 97124 rubbing. {X}", "90880")
    assert finding.citations[0].focus == "90880"


def test_one_of_several_joined_names_is_picked_out_whole():
    finding = under_benefit("We cover physical or speech therapy at a clinic. {G physical_therapy}", "clinic", "97110")
    assert finding.citations[0].focus == "physical or speech therapy"


def test_an_item_of_a_long_benefit_is_quoted_with_its_opening_and_no_more_than_it_needs():
    items = "- Allergy testing {G allergy_testing}\n- Dialysis at a center {G dialysis}"
    text = (
        under_benefit(f"{FILLER}\n\nWe also pay for: {{G}}\n\n{items}\n\n{FILLER}", "Dialysis", "90935")
        .citations[0]
        .text
    )
    assert text.startswith("We also pay for:")
    assert "Dialysis at a center" in text
    assert len(text.split()) < 50


def test_the_deciding_sentence_of_a_long_benefit_is_quoted_and_not_its_opening():
    text = f"We cover oral surgery. {{G oral_surgery}} {FILLER} Treatment of TMJ counts too. {{G tmj_treatment}}"
    quoted = under_benefit(text, "TMJ", "21240").citations[0].text
    assert "Treatment of TMJ" in quoted
    assert "oral surgery" not in quoted


def test_the_table_shows_the_deciding_words_of_a_long_quotation(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "2000")
    item = f"Unusual methods of every kind, {'whoever may have ordered them, ' * 11}and acupuncture. {{X acupuncture}}"
    request = Request(request_id="r", plan_id="p", code="97810")
    print_answers([answer(request, Versions(), under_exclusion(item, "97810"), datetime.now(UTC))], Format.table)
    assert "and acupuncture" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("exclusion", "code", "question"),
    [
        (
            "Chelation, except for lead poisoning. {XE chelation_therapy}",
            "M0300",
            "Does this chelation therapy fall under the exception: “Chelation, except for lead poisoning”?",
        ),
        (
            "Abortion, unless the pregnancy results from rape or incest. {XE abortion ^rape_or_incest}",
            "59840",
            "Does the pregnancy come from rape or incest?",
        ),
        (
            "Tonsillectomy for snoring alone. {X ~tonsillectomy}",
            "42826",
            "Is this tonsillectomy outside what page 1 excludes: “Tonsillectomy for snoring alone”?",
        ),
    ],
)
def test_a_question_asks_only_what_tells_the_cases_apart(exclusion, code, question):
    assert under_exclusion(exclusion, code, "conditional").questions == (question,)


def test_an_exclusion_of_some_cases_is_said_to_be_so():
    finding = under_exclusion("Tonsillectomy for snoring alone. {X ~tonsillectomy}", "42826", "conditional")
    assert finding.summary.startswith("The plan has an exclusion for some cases of tonsillectomy")


def test_failing_an_age_does_not_fail_a_condition_with_another_way_to_meet_it():
    text = "We cover it for a member under age seven or whose disability requires it. {GC dental_anesthesia ?child}"
    young, grown = (under_benefit(text, "seven", "D9222", "conditional", age=age) for age in (5, 40))
    assert (young.indication, grown.indication) == ("covered", "conditional")
    assert "whose disability" in grown.questions[0]


@pytest.mark.parametrize("label", ["?child", "@child_dental"])
def test_a_childrens_benefit_does_not_take_in_adults(label):
    text = f"We cover periodontal scaling for children. {{G periodontal_care {label}}}"
    young, grown = (under_benefit(text, "We cover", "D4341", age=age) for age in (15, 45))
    assert young.indication == "covered" != grown.indication
