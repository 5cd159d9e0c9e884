from datetime import date

import pytest
from msgspec.structs import replace

from covertrace.assessment import open_plan
from covertrace.cli.demo import SAMPLE, SAMPLE_DOCUMENTS
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.payer.apply.lookup import DatedVersion, IndexedDocument, PayerDocuments
from covertrace.models.payer.apply.overlay import DocumentOverlay
from covertrace.schemas.answers import Finding
from covertrace.schemas.requests import Request
from tests.payer.test_policies import POLICY

COVERED = Finding(indication="covered", summary="A benefit.", confidence=0.99)


@pytest.fixture(scope="module")
def sample():
    return open_plan(SAMPLE / "plan.pdf", **vars(SAMPLE_DOCUMENTS))


@pytest.fixture
def applied(sample, read):
    """Lays one document over a finding under the sample plan."""

    def applied(content, role, code, finding=COVERED, plan=sample.plan, corrected=(), **fields):
        document = read("policy.md" if role == "policy" else "list.csv", content, role)
        documents = PayerDocuments([DatedVersion(IndexedDocument("list", document), document.stated_date)])
        request = Request(request_id="1", plan_id="plan", code=code, **fields)
        return DocumentOverlay(plan, load_vocabulary(), corrected)(request, finding, documents)

    return applied


def ask(sample, code, **fields):
    return sample.assess([Request(request_id="1", plan_id=sample.plan.plan_id, code=code, **fields)])[0].finding


def test_an_exclusion_list_is_cited_with_the_clause_that_gives_it_force(applied):
    row, clause = (finding := applied("Code,Name\n0232T,Plasma\n", "exclusion_list", "0232T")).citations
    assert (finding.indication, finding.policy) == ("excluded", "document_excludes")
    assert (row.text, row.source.document_id, clause.source) == ("0232T Plasma", "list", None)
    assert "experimental or investigational" in clause.text


def test_a_list_with_no_such_clause_behind_it_goes_to_a_person(applied, sample):
    plan = replace(sample.plan, provisions=tuple(each for each in sample.plan.provisions if each.kind == "benefit"))
    finding = applied("0232T\n", "exclusion_list", "0232T", plan=plan)
    assert (finding.indication, finding.policy) == ("escalated", "document_lacks_force")


def test_lists_match_by_code_and_never_by_words(applied):
    assert (
        applied("Code,Name\n0232T,Knee replacement\n", "exclusion_list", "27447", description="Knee replacement")
        is COVERED
    )


@pytest.mark.parametrize(
    ("row", "fields", "indication"),
    [
        ("Investigational except with diagnosis F32.2 - F32.5", {}, "conditional"),
        ("Investigational except with diagnosis F32.2 - F32.5", {"diagnoses": ("F32.3",)}, "covered"),
        ("Investigational except with diagnosis F32.2 - F32.5", {"diagnoses": ("G43.7",)}, "excluded"),
        ("Investigational when billed with ICD-10 G43", {"diagnoses": ("G43.701",)}, "excluded"),
        ("Investigational when billed with ICD-10 G43", {"diagnoses": ("F32.3",)}, "covered"),
        ("Not covered in the office", {"place_of_service": "11"}, "excluded"),
        ("Not covered in the office", {"place_of_service": "22"}, "covered"),
        ("Not covered in the office", {}, "conditional"),
        ("Not covered for members under age 18", {"age": 30}, "covered"),
        ("Not covered for members under age 18", {"age": 12}, "excluded"),
        ("Medicare Advantage only", {"age": 70}, "conditional"),
        ("Investigational for migraine", {"diagnoses": ("G43.7",)}, "conditional"),
    ],
)
def test_a_qualifier_is_settled_by_the_request_or_asked(applied, row, fields, indication):
    finding = applied(f"Code,Name,Notes\n90867,Stimulation,{row}\n", "exclusion_list", "90867", **fields)
    assert finding.indication == indication
    assert len(finding.questions) == (indication == "conditional")


def test_a_test_named_under_an_unlisted_code_is_asked_about_once(applied):
    rows = "Code,Test name\n81479,GutScore\n81479,SkinScore\n81225,Drug response\n"
    asked = applied(rows, "exclusion_list", "81479", description="GutScore")
    (fact,), (question,) = asked.question_facts, asked.questions
    assert asked.indication == "conditional"
    assert "GutScore; SkinScore" in question
    assert applied(rows, "exclusion_list", "81479", facts={fact: True}).indication == "excluded"
    assert applied(rows, "exclusion_list", "81479", facts={fact: False}).indication == "covered"
    assert applied(rows, "exclusion_list", "81225").indication == "excluded"


def test_an_authorization_list_adds_to_the_plan_and_lifts_nothing_firm(applied):
    rows = "Code,Commercial,Medicare\n27447,Y,Y\n27130,N,Y\n"
    needed, maybe = applied(rows, "auth_list", "27447"), applied(rows, "auth_list", "27130")
    assert (needed.indication, needed.prior_auth_in_words, needed.prior_auth_citation.focus) == (
        "covered",
        "required",
        "27447",
    )
    assert (maybe.prior_auth_in_words, len(maybe.questions)) == ("may be required", 1)
    waiver = "Code,Authorization\n27447,No\n"
    assert applied(waiver, "auth_list", "27447").prior_auth is False
    assert applied(waiver, "auth_list", "27447", replace(COVERED, prior_auth=True)).prior_auth is True


def test_a_policy_never_covers_what_the_plan_excludes_or_leaves_open(applied):
    met = {"facts": {"criteria_met": True}}
    for finding in (
        replace(COVERED, indication="excluded"),
        replace(COVERED, indication="escalated", reason="plan_silent"),
    ):
        assert applied(POLICY, "policy", "42145", finding, **met).indication == finding.indication
        assert applied(POLICY, "policy", "42145", finding).indication == finding.indication


def test_age_and_diagnoses_settle_what_they_can_and_facts_the_rest(applied):
    given = {"age": 40, "diagnoses": ("G47.33", "I10")}
    asked = applied(POLICY, "policy", "42145", **given)
    sleepy, _, narrow = asked.question_facts
    assert (asked.indication, asked.policy) == ("conditional", "policy_sets_criteria")
    assert [each.met for each in asked.checklist] == [None, True, None, True, None, None, None, True]
    assert applied(POLICY, "policy", "42145", **given, facts={sleepy: True}).question_facts == (narrow,)
    assert applied(POLICY, "policy", "42145", **given, facts={sleepy: True, narrow: True}).indication == "covered"


@pytest.mark.parametrize(("fields", "words"), [({"age": 12}, "18 years"), ({"diagnoses": ("R06.83",)}, "Snoring")])
def test_unmet_criteria_are_shown_to_a_person_and_are_no_exclusion(applied, fields, words):
    finding = applied(POLICY, "policy", "42145", **fields)
    assert (finding.indication, finding.reason, finding.questions) == ("escalated", "criteria_unmet", ())
    assert words in finding.citations[0].text


def test_a_no_to_all_of_a_policys_criteria_is_no_exclusion_either(sample):
    finding = ask(sample, "43644", age=40, facts={"criteria_met": False})
    assert (finding.indication, finding.reason) == ("escalated", "criteria_unmet")


def test_a_contraindication_must_be_absent(applied):
    policy = POLICY.replace("At least two of the following", "None of the following")
    barred = applied(policy, "policy", "42145", age=40, diagnoses=("G47.33", "I10"))
    assert barred.reason == "criteria_unmet"
    assert [each.text for each in barred.citations[:2]] == ["2. None of the following:", "• Hypertension"]
    given = {"age": 40, "diagnoses": ("G47.33",)}
    *absent, narrow = applied(policy, "policy", "42145", **given).question_facts
    facts = dict.fromkeys(absent, False) | {narrow: True}
    assert applied(policy, "policy", "42145", **given, facts=facts).indication == "covered"


def test_requests_share_a_finding_only_if_no_row_tells_them_apart(sample):
    cases = [(), ("F32.2",), ("G43.7",), ("F32.2",)]
    found = [ask(sample, "90867", diagnoses=diagnoses) for diagnoses in cases]
    assert [each.policy for each in found[::2]] == ["document_may_exclude", "document_excludes"]
    assert found[1] == found[3] != found[2]


def test_a_reviewers_correction_of_one_code_stands(applied):
    finding = applied("0232T\n", "exclusion_list", "0232T", corrected={"0232T"})
    assert (finding.indication, finding.citations[0].text) == ("covered", "0232T")


def test_the_version_in_force_on_the_day_of_service_answers(sample, read):
    old, new = (IndexedDocument("list", read("list.csv", rows, "exclusion_list")) for rows in ("0232T\n", "S9090\n"))
    documents = PayerDocuments([DatedVersion(old, date(2024, 1, 1)), DatedVersion(new, date(2025, 1, 1))])
    step = DocumentOverlay(sample.plan, load_vocabulary())
    days = date(2023, 6, 1), date(2024, 6, 1), date(2025, 6, 1)
    found = [
        step(Request(request_id="1", plan_id="p", code="0232T", service_date=day), COVERED, documents) for day in days
    ]
    assert [each.indication for each in found] == ["covered", "excluded", "covered"]
    assert "no version of it is in force" in found[0].summary


def test_the_sample_documents_bear_on_the_sample_plan(sample):
    assert ask(sample, "27447").prior_auth_citation.source.role == "auth_list"
    assert ask(sample, "S9090").indication == "excluded"
    bypass = ask(sample, "43644", age=45, diagnoses=("E66.01", "Z68.37", "E11.9"))
    assert bypass.indication == "conditional"
    assert [each.citation.text[:20] for each in bypass.checklist if each.met is None][-1] == "2. The member has fi"
    assert sample.versions.documents


def test_a_statement_for_adults_is_not_met_while_the_age_is_unknown(applied):
    policy, diagnoses = (SAMPLE / "bariatric-policy.md").read_text(), ("Z68.41",)
    (care,) = applied(policy, "policy", "43644", age=45, diagnoses=diagnoses).question_facts
    assert applied(policy, "policy", "43644", age=45, diagnoses=diagnoses, facts={care: True}).indication == "covered"
    (question,) = applied(policy, "policy", "43644", diagnoses=diagnoses, facts={care: True}).questions
    assert "age 18 or older" in question
