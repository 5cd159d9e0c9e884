"""Answers in the form of the coverage-information extension of HL7 Da Vinci CRD 2.2."""

from datetime import date
from typing import Literal

import msgspec

from covertrace.intake.fhir.codes import CPT, HCPCS
from covertrace.intake.fhir.resources import Resource, each, text
from covertrace.schemas.answers import Answer, Citation

URL = "http://hl7.org/fhir/us/davinci-crd/StructureDefinition/ext-coverage-information"
_CDT = "http://www.ada.org/cdt"
_PRIOR_AUTH = {True: "auth-needed", False: "no-auth", None: "conditional"}


class Assertion(msgspec.Struct, frozen=True, kw_only=True):
    """What is said of one code of an order. Every one has a reason, which three of CRD's invariants can call for."""

    assertion_id: str
    reasons: list[str]
    covered: Literal["covered", "not-covered", "conditional", "indeterminate"] = "conditional"
    pa_needed: str | None = "conditional"
    info_needed: Literal["OTH", "detail-code"] = "OTH"
    code: str | None = None


def assertion_of(answer: Answer, *, reviewed: bool) -> Assertion:
    """Only an exclusion that a reviewer has agreed with goes out as not covered."""
    finding = answer.finding
    reasons = [finding.summary, *finding.questions]
    if finding.indication != "escalated":
        reasons += (f"The plan says, {_quoted(citation)}" for citation in finding.citations[:1])
    said = Assertion(assertion_id=answer.answer_id, code=answer.request.code, reasons=reasons)
    if finding.indication == "excluded" and reviewed:
        return msgspec.structs.replace(said, covered="not-covered", pa_needed=None)
    if finding.indication in ("excluded", "escalated"):
        reasons.insert(0, "Needs review: a person at the plan has yet to settle this.")
    if finding.prior_auth_citation:
        reasons.append(f"Of prior authorization, the plan says, {_quoted(finding.prior_auth_citation)}")
    elif finding.prior_auth is None and finding.indication != "escalated":
        reasons.append("The plan document does not say whether prior authorization is needed.")
    covered: Literal["covered", "conditional"] = "covered" if finding.indication == "covered" else "conditional"
    needed = _PRIOR_AUTH[None if finding.prior_auth_tentative else finding.prior_auth]
    return msgspec.structs.replace(said, covered=covered, pa_needed=needed)


def _quoted(citation: Citation) -> str:
    words = " … ".join(filter(None, (citation.lead_in, citation.text)))
    return f'on page {citation.page}: "{words}"'


def _system(code: str) -> str:
    return CPT if code[0].isdigit() else _CDT if code[0] == "D" else HCPCS


def _extension(assertion: Assertion, coverage: str) -> Resource:
    parts: list[Resource] = [
        {"url": "coverage", "valueReference": {"reference": coverage}},
        {"url": "covered", "valueCode": assertion.covered},
    ]
    if assertion.pa_needed:
        parts.append({"url": "pa-needed", "valueCode": assertion.pa_needed})
    if "conditional" in (assertion.covered, assertion.pa_needed):
        parts.append({"url": "info-needed", "valueCode": assertion.info_needed})
    if assertion.code:
        parts.append({"url": "billingCode", "valueCoding": {"system": _system(assertion.code), "code": assertion.code}})
    parts += ({"url": "reason", "valueCodeableConcept": {"text": reason}} for reason in assertion.reasons if reason)
    parts.append({"url": "date", "valueDate": date.today().isoformat()})
    parts.append({"url": "coverage-assertion-id", "valueString": assertion.assertion_id})
    return {"url": URL, "extension": parts}


def _substance(extensions: list[Resource]) -> list[list[Resource]]:
    return [[part for part in each(extension, "extension") if text(part, "url") != "date"] for extension in extensions]


def update_action(order: Resource, coverage: str, assertions: list[Assertion]) -> Resource | None:
    """The system action that puts assertions on an order and changes nothing else; None if they are not new."""
    earlier: list[Resource] = []
    others: list[Resource] = []
    for extension in each(order, "extension"):
        ours = text(extension, "url") == URL and coverage in each(extension, "extension.valueReference.reference")
        (earlier if ours else others).append(extension)
    fresh = [_extension(assertion, coverage) for assertion in assertions]
    if _substance(fresh) == _substance(earlier):
        return None
    resource = {**order, "extension": others + fresh}
    return {"type": "update", "description": "Add coverage information to the order", "resource": resource}
