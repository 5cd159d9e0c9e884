"""Answers in the form of the coverage-information extension of HL7 Da Vinci CRD 2.2."""

from datetime import date
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from covertrace.intake.fhir.resources import Resource, each, text
from covertrace.results.columns import questions, source_of
from covertrace.schemas.answers import Answer, Citation, Finding

URL = "http://hl7.org/fhir/us/davinci-crd/StructureDefinition/ext-coverage-information"
CODES = "http://hl7.org/fhir/us/davinci-crd/CodeSystem/temp"
NO_COVERAGE = {"display": "No single Coverage was sent"}  # The extension must refer to something.
_PRIOR_AUTH = {True: "auth-needed", False: "no-auth", None: "conditional"}
_NEEDS_REVIEW = "Needs review: a person at the plan has yet to settle this."
_SILENT_ON_AUTH = "The plan document does not say whether prior authorization is needed."

Cause = Literal["coverage-not-found", "no-active-coverage", "technical"]


class Detail(NamedTuple):
    """A limitation narrows what is asserted. A decisional detail only bears on what to do."""

    category: Literal["cat-limitation", "cat-decisional"]
    text: str


class Assertion(msgspec.Struct, frozen=True, kw_only=True):
    """A coverage assertion for one code of an order. It always has a reason, as CRD often demands one.

    `cause` is CRD's code for the first reason. `needs` are the questions and criteria that a clinician can document.
    """

    assertion_id: str
    reasons: list[str]
    cause: Cause | None = None
    covered: Literal["covered", "not-covered", "conditional", "indeterminate"] = "conditional"
    pa_needed: str | None = "conditional"
    info_needed: Literal["OTH", "detail-code"] = "OTH"
    needs: tuple[str, ...] = ()
    details: tuple[Detail, ...] = ()
    coding: Resource | None = None


def unanswered(assertion_id: str, cause: Cause, reason: str) -> Assertion:
    """What CRD has a service say when it has no coverage to go by, or has failed."""
    assertion = Assertion(assertion_id=assertion_id, reasons=[reason], cause=cause)
    if cause == "technical":
        return replace(assertion, covered="indeterminate", pa_needed="indeterminate")
    return replace(assertion, covered="not-covered", pa_needed=None)


def assertion_of(answer: Answer, *, reviewed: bool) -> Assertion:
    """Only an exclusion that reviewers have settled on goes out as not covered."""
    finding = answer.finding
    reasons = [finding.summary, *finding.questions]
    if finding.indication != "escalated":
        reasons += (f"The plan says, {_quoted(citation)}" for citation in finding.citations[:1])
    assertion = Assertion(assertion_id=answer.answer_id, reasons=reasons)
    if finding.indication == "excluded" and reviewed:
        return replace(assertion, covered="not-covered", pa_needed=None)
    if finding.indication in ("excluded", "escalated"):
        reasons.insert(0, _NEEDS_REVIEW)
    if finding.prior_auth_citation:
        reasons.append(f"Of prior authorization, the plan says, {_quoted(finding.prior_auth_citation)}")
    elif finding.prior_auth is None and finding.indication != "escalated":
        reasons.append(_SILENT_ON_AUTH)
    return replace(
        assertion,
        covered="covered" if finding.indication == "covered" else "conditional",
        pa_needed=_PRIOR_AUTH[None if finding.prior_auth_tentative else finding.prior_auth],
        needs=(*questions(finding), *(f"The plan's criteria, {_quoted(each)}" for each in finding.criteria)),
        details=_details(finding),
    )


def _details(finding: Finding) -> tuple[Detail, ...]:
    details = [Detail("cat-limitation", f"The plan's limit, {_quoted(limit)}") for limit in finding.limits]
    if finding.out_of_network:
        words = f"This holds in network. Out of network, the indication is {finding.out_of_network}."
        details.append(Detail("cat-limitation", words))
    return (*details, *(Detail("cat-decisional", f"The member's cost, {_quoted(cost)}") for cost in finding.cost))


def _quoted(citation: Citation) -> str:
    words = " … ".join(filter(None, (citation.lead_in, citation.text)))
    source = f"in {name}, " if (name := source_of(citation)) else ""
    printed = f" (printed {citation.printed_page})" if citation.printed_page not in ("", str(citation.page)) else ""
    return f'{source}on page {citation.page}{printed}: "{words}"'


def _extension(assertion: Assertion, coverage: Resource) -> Resource:
    parts: list[Resource] = [
        {"url": "coverage", "valueReference": coverage},
        {"url": "covered", "valueCode": assertion.covered},
    ]
    details = [*(Detail("cat-decisional", need) for need in assertion.needs), *assertion.details]
    if assertion.pa_needed:
        parts.append({"url": "pa-needed", "valueCode": assertion.pa_needed})
    if assertion.needs:
        parts.append({"url": "doc-needed", "valueCode": "clinical"})
    if "conditional" in (assertion.covered, assertion.pa_needed):
        parts.append({"url": "info-needed", "valueCode": assertion.info_needed})
        if assertion.info_needed == "OTH" and not assertion.needs:  # CRD wants a detail that says what is needed.
            details.insert(0, Detail("cat-decisional", "Ask the plan: the reasons give what is still open."))
    if assertion.coding:
        parts.append({"url": "billingCode", "valueCoding": assertion.coding})
    reasons: list[Resource] = [{"text": reason} for reason in assertion.reasons if reason]
    if assertion.cause:
        reasons[0] |= _concept(assertion.cause)
    parts += ({"url": "reason", "valueCodeableConcept": reason} for reason in reasons)
    parts += map(_detail, details)
    parts.append({"url": "date", "valueDate": date.today().isoformat()})
    parts.append({"url": "coverage-assertion-id", "valueString": assertion.assertion_id})
    return {"url": URL, "extension": parts}


def _concept(code: str) -> Resource:
    return {"coding": [{"system": CODES, "code": code}]}


def _detail(detail: Detail) -> Resource:
    parts = [
        {"url": "category", "valueCode": detail.category},
        {"url": "code", "valueCodeableConcept": _concept("instructions")},
        {"url": "value", "valueString": detail.text},
    ]
    return {"url": "detail", "extension": parts}


def _without_dates(extensions: list[Resource]) -> list[list[Resource]]:
    return [[part for part in each(extension, "extension") if text(part, "url") != "date"] for extension in extensions]


def update_action(order: Resource, coverage: Resource, assertions: list[Assertion]) -> Resource | None:
    """The system action that puts assertions on an order and changes nothing else; None if they are not new."""
    earlier: list[Resource] = []
    others: list[Resource] = []
    replaced = {text(reference, "reference display") for reference in (coverage, NO_COVERAGE)}
    for extension in each(order, "extension"):
        named = [text(reference, "reference display") for reference in each(extension, "extension.valueReference")]
        ours = text(extension, "url") == URL and not replaced.isdisjoint(named)
        (earlier if ours else others).append(extension)
    fresh = [_extension(assertion, coverage) for assertion in assertions]
    if _without_dates(fresh) == _without_dates(earlier):
        return None
    resource = {**order, "extension": others + fresh}
    return {"type": "update", "description": "Add coverage information to the order", "resource": resource}
