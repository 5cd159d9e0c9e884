"""How the shipped models read the constructions that issuers use.

Any one answer may turn when the models are trained again, so the tests are on the share. To list the misses:

pytest tests/rules/test_wordings.py -s
"""

import tomllib
from pathlib import Path

import pytest

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.clauses.reader import read_plan
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.rules.assessor import Assessor
from covertrace.schemas.requests import Request

WORDINGS = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))["wording"]
LEAST_RIGHT, MOST_REVERSED = 0.62, 0.09


@pytest.fixture(scope="module")
def answers(plan_file):
    """Each wording, with what is wanted of it and what was found."""
    vocabulary = load_vocabulary()
    retriever, found = Retriever(vocabulary), []
    for wording in WORDINGS:
        exclusions = [wording["exclusion"]] if "exclusion" in wording else []
        plan = read_plan(plan_file(wording.get("benefits", ""), exclusions, wording.get("more", "")))
        assessor = Assessor(plan, build_rules(plan, vocabulary), vocabulary)
        for wanted in wording["answers"]:
            (ranking,) = retriever.rank(plan, [(wanted["code"], None)])
            request = Request(request_id="r", plan_id=plan.plan_id, code=wanted["code"], age=wanted.get("age"))
            found.append((wording, wanted, assessor.assess(request, ranking)))
    return found


def is_right(wanted, finding):
    quote = finding.citations[0].text if finding.citations else ""
    terms = " ".join(each.text for each in (*finding.limits, *finding.criteria))
    return (
        finding.indication in wanted.get("indication", finding.indication).split("|")
        and wanted.get("quote", "") in quote
        and wanted.get("authorization", finding.prior_auth_in_words) == finding.prior_auth_in_words
        and ("terms" not in wanted or (wanted["terms"] in terms if wanted["terms"] else not terms))
    )


def test_most_wordings_are_read_as_a_careful_reader_would(answers):
    misses = [(wording, wanted, finding) for wording, wanted, finding in answers if not is_right(wanted, finding)]
    for wording, wanted, finding in misses:
        words = [text for part, text in wording.items() if part != "answers"]
        print(words, wanted, "got", finding.indication, finding.confidence, finding.prior_auth_in_words)
    print(f"{len(answers) - len(misses)} of {len(answers)} are right")
    assert 1 - len(misses) / len(answers) >= LEAST_RIGHT


def test_few_get_the_opposite_pole(answers):
    reversed_ = [
        (wanted, finding.confidence)
        for _, wanted, finding in answers
        if {wanted.get("indication"), finding.indication} == {"covered", "excluded"}
    ]
    assert len(reversed_) / len(answers) <= MOST_REVERSED, reversed_
