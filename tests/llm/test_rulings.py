"""What a reviewer is shown for each kind of ruling."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.rules.assessor import Assessor
from covertrace.schemas import codec
from covertrace.schemas.plans import Note, Plan
from covertrace.schemas.requests import Request
from covertrace.schemas.rules import RuleSet
from tests.llm.mock import LOOKS, NEEDLES, SURGERY, TEXTS, make_plan, ruling

PLAN = make_plan()
STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def retriever():
    return Retriever(load_vocabulary())


@pytest.fixture
def asking(vocabulary, retriever):
    def asking(plan, rule_set=None):
        assessor = Assessor(plan, rule_set or build_rules(plan, vocabulary, "llm"), vocabulary)

        def ask(code, **fields):
            (ranking,) = retriever.rank(plan, [(code, None)])
            return assessor.assess(Request(request_id="r", plan_id="p", code=code, **fields), ranking)

        return ask

    return asking


def said(finding):
    return finding.indication, finding.citations[0].text


def test_rulings_decide_and_quote_the_plan(asking):
    ask = asking(PLAN)
    found = [ask(code) for code in ("27447", "97810", "15823")]
    assert list(map(said, found)) == [("covered", SURGERY), ("excluded", NEEDLES), ("conditional", LOOKS)]
    assert {each.policy for each in found} == {"llm_ruling"}
    assert ask("44950").reason == "plan_silent"


def test_a_fact_settles_a_conditional_exclusion(asking):
    ask = asking(PLAN)
    assert ask("15823").question_facts == ("cosmetic",)
    assert said(ask("15823", facts={"cosmetic": True})) == ("excluded", LOOKS)
    assert said(ask("15823", facts={"cosmetic": False})) == ("covered", LOOKS)


@pytest.mark.parametrize("outcome", ["covered_if", "excluded_unless"])
def test_an_age_settles_a_ruling(asking, server, outcome):
    text = "Hearing aids are paid for only for those aged 21 or less."
    server.usual = ruling(hearing_aid=(outcome, "Hearing", {"ages": [0, 21]}))
    ask = asking(make_plan([*TEXTS, ("benefit", text)]))
    assert said(ask("V5261")) == ("conditional", text)
    assert ask("V5261").question_facts == ("age_in_range",)
    assert [ask("V5261", age=age).indication for age in (21, 22)] == ["covered", "excluded"]


@pytest.mark.parametrize("outcome", ["covered_if", "excluded_if", "excluded_unless"])
@pytest.mark.parametrize("proviso", [None, {}, {"facts": ["made_up"]}, {"facts": ["acupuncture"]}])
def test_a_circumstance_that_no_fact_names_is_asked_in_the_plans_words(asking, server, outcome, proviso):
    server.usual = ruling(acupuncture=(outcome, "Acupuncture", proviso))
    ask = asking(PLAN)
    assert ask("97810").question_facts == ("conditions_met",)
    assert NEEDLES.rstrip(".") in ask("97810").questions[0]
    assert [ask("97810", facts={"conditions_met": met}).indication for met in (True, False)] == ["covered", "excluded"]


def test_a_provision_that_the_clause_model_left_untyped_is_quoted_by_its_sentence(asking, server):
    filler = "Write to us at the address on your card whenever you move to another town or change your name. " * 3
    sentence = "Acupuncture is among the things for which members pay the whole bill out of their own pockets."
    plan = make_plan([*TEXTS[:1], ("other", f"{filler}{sentence} {filler}".strip()), ("other", "Appeal in a month.")])
    indication, quoted = said(asking(plan)("97810"))
    assert (indication, quoted.startswith(sentence), filler in quoted) == ("excluded", True, False)
    assert "Appeal" not in server.prompts()[0]


def test_a_ruling_overrules_the_clause_model(asking, server):
    server.usual = ruling(acupuncture=("covered", "Acupuncture", None))
    assert said(asking(PLAN)("97810")) == ("covered", NEEDLES)


def test_a_cell_is_shown_with_its_column_and_quoted_with_its_row(asking, server):
    cell = Note(role="cost", text="Not covered", page=1, header="You pay")
    row = replace(PLAN.provisions[1], text="Acupuncture Not covered", own_end=11, notes=(cell,), clauses=())
    server.usual = ruling(acupuncture=("excluded", r"\(You pay\) Not covered", None))
    assert said(asking(replace(PLAN, version="row", provisions=(row,)))("97810")) == ("excluded", row.text)


def test_a_rule_set_that_the_first_release_stored_still_answers(asking, server):
    plan = codec.decode((STORED / "plan-0.1.0.avro").read_bytes(), Plan)
    ask = asking(plan, codec.decode((STORED / "rules-0.1.0.avro").read_bytes(), RuleSet))
    found = [said(ask(code)) for code in ("27447", "97810", "15823")]
    assert found == [("covered", SURGERY), ("excluded", NEEDLES), ("conditional", LOOKS)]
    assert [ask("15823", facts={"cosmetic": it}).indication for it in (True, False)] == ["excluded", "covered"]
    assert not server.bodies
