from datetime import UTC, date, datetime

import pytest

from covertrace.models.attributes.codes import in_range
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.claims.whole_claims import read_together
from covertrace.schemas.answers import Citation, Finding, Rationale, Signature, Versions, answer
from covertrace.schemas.requests import Request


def line(code, indication="covered", claim="A", day=None, plan_id="gold", **found):
    quoted = Citation(text=f"Of {code}", page=1, last_page=1, heading=(), kind="benefit", provision_id=code)
    request = Request(request_id=code, plan_id=plan_id, code=code, claim=claim, service_date=day and date(2026, 3, day))
    finding = Finding(indication=indication, summary="", citations=(quoted,), **found)
    return answer(request, Versions(), finding, datetime.now(UTC))


def indications(*lines):
    return [each.finding.indication for each in read_together(lines)]


@pytest.mark.parametrize("code", ["00402", "88305", "REV0360", "REV0120", "REV0250", "DRG585"])
def test_what_serves_an_excluded_operation_says_so(code):
    served, _ = read_together([line(code, prior_auth=True), line("19325", "excluded")])
    assert (served.finding.indication, served.finding.prior_auth) == ("excluded", None)
    assert [citation.text for citation in served.finding.citations] == ["Of 19325", f"Of {code}"]
    assert "goes with 19325" in served.finding.summary


@pytest.mark.parametrize(
    "other",
    [
        line("99213"),
        line("REV0450"),
        line("00402", claim="B"),
        line("00402", plan_id="silver"),
        line("00402", day=9),
        line("00402", "escalated", reason="rules_not_ready"),
    ],
)
def test_other_lines_keep_their_answers(other):
    assert list(read_together([line("19325", "excluded", day=2), other]))[1] is other


def test_lines_with_no_claim_are_not_one_claim():
    assert indications(line("19325", "excluded", claim=None), line("00402", claim=None)) == ["excluded", "covered"]


def test_a_claims_lines_need_not_be_neighbours():
    assert indications(line("00402"), line("99213", claim="B"), line("19325", "excluded"))[0] == "excluded"


def test_an_open_question_passes_to_the_anesthesia():
    asked = {"questions": ("Is it cosmetic?",), "question_facts": ("cosmetic",)}
    _, served = read_together([line("15823", "conditional", **asked), line("00103", "escalated", reason="plan_silent")])
    assert (type(served), served.finding.indication, served.finding.question_facts) == (
        Rationale,
        "conditional",
        ("cosmetic",),
    )


def test_a_changed_answer_is_no_longer_the_one_that_was_signed_off():
    signed = line("00103", signed_off=Signature(by="ana", at=datetime.now(UTC)))
    _, served = read_together([line("15823", "conditional"), signed])
    assert (served.finding.indication, served.finding.signed_off) == ("conditional", None)


def test_a_line_that_reviewers_settled_only_gains_a_note():
    _, served = read_together([line("19325", "excluded"), line("00402")], settled=lambda _: True)
    assert (served.finding.indication, "also has 19325" in served.finding.summary) == ("covered", True)


def test_with_a_covered_operation_too_it_only_warns():
    *_, served = read_together([line("30520"), line("30400", "excluded"), line("00160")])
    assert (served.finding.indication, "also has 30400" in served.finding.summary) == ("covered", True)


@pytest.mark.parametrize("reason", ["DRG193", "99213", "REV0450"])
def test_a_stay_that_has_another_reason_is_not_lost_with_a_minor_operation(reason):
    lines = line("11200", "excluded"), line(reason), line("REV0120"), line("REV0360")
    assert indications(*lines) == ["excluded", "covered", "covered", "excluded"]


def test_a_drg_stands_for_an_operation_that_has_no_code():
    assert indications(line("REV0120"), line("DRG621", "excluded")) == ["excluded", "excluded"]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("REV0121", "is_inpatient_hospital_care"),
        ("REV0424", "is_physical_therapy"),
        ("REV0456", "is_urgent_care"),
        ("DRG470", "is_joint_replacement"),
        ("DRG871", "is_inpatient_hospital_care"),
        ("PCS0SRD0JZ", "is_knee_replacement"),
        ("PCS0HTU0ZZ", "is_mastectomy"),
        ("PCS0H0V0JZ", "is_cosmetic"),
    ],
)
def test_a_facilitys_code_has_a_kind_of_service_and_is_in_no_range_of_hcpcs(code, kind):
    assert kind in load_vocabulary().profile(code).true
    assert not in_range(code, "A0000", "V9999")


@pytest.mark.parametrize(
    ("words", "stated"),
    [
        ("Eyelid lift. Cosmetic: no", False),
        ("Eyelid lift, cosmetic = N", False),
        ("Eyelid lift; cosmetic purpose: none", False),
        ("Eyelid lift, cosmetic (no)", False),
        ("Eyelid lift. Cosmetic:", False),
        ("Non-cosmetic eyelid lift", False),
        ("Eyelid lift. Cosmetic: yes", True),
        ("Cosmetic eyelid lift, no complications", True),
    ],
)
def test_a_word_that_a_form_answers_no_is_not_stated(words, stated):
    assert ("is_cosmetic" in load_vocabulary().profile("15823", words).true) == stated


def test_a_claim_is_found_in_a_long_file_that_is_sorted_by_code():
    between = [line("11200", claim="B")] * 20_000
    assert indications(line("00402"), *between, line("19325", "excluded"))[0] == "excluded"
